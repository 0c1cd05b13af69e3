import { choose, type Functions, type SqlFunction, takes, takesMany } from './function.ts';
import { asText, constantOf, integer, listOf, text, textLiteral, truth, type Value } from './value.ts';

const plain = (name: string): SqlFunction => takes(['text'], (value) => text`${name}(${value})`);
const length = takes(['text'], (value) => integer`length(${value})`);
const bytes = takes(['text'], (value) => integer`length(to_utf8(${value}))`);
const substring = takes(['text', 'integer', 'integer?'], (value, start, size) =>
  size ? text`substr(${value}, ${start}, ${size})` : text`substr(${value}, ${start})`,
);
const locate = takes(['text', 'text', 'integer?'], (part, whole, start) => {
  if (!start) return integer`strpos(${whole}, ${part})`;
  const found = integer`strpos(substr(${whole}, ${start}), ${part})`;
  return integer`IF(${found} = 0 OR ${start} < 1, 0, ${found} + ${start} - 1)`;
});
const pad = (name: string): SqlFunction =>
  takes(
    ['text', 'integer', 'text'],
    (value, size, filler) => text`IF(${size} >= 0, ${name}(${value}, ${size}, ${filler}))`,
  );

/** MySQL removes repeats of the whole text, where Trino would remove any of its characters. */
function trim(side: Value, part: Value, value: Value): Value {
  const repeats = `(?:${constantOf(part, 'What TRIM removes').replace(/[^\p{L}\p{N}]/gu, '\\$&')})+`;
  const [start, end] = [`\\A${repeats}`, `${repeats}\\z`];
  const pattern = choose({ LEADING: start, TRAILING: end, BOTH: `${start}|${end}` }, side, 'side');
  return text`regexp_replace(${value}, ${textLiteral(pattern)})`;
}

const trimSpaces = (side: string): SqlFunction =>
  takes(['text'], (value) => trim(textLiteral(side), textLiteral(' '), value));

export const TEXT_FUNCTIONS: Functions = {
  CONCAT: takesMany((...parts) => text`concat('', ${listOf(parts.map(asText))})`),
  CONCAT_WS: takesMany((...parts) => text`concat_ws(${listOf(parts.map(asText))})`),
  LOWER: plain('lower'),
  LCASE: plain('lower'),
  UPPER: plain('upper'),
  UCASE: plain('upper'),
  REVERSE: plain('reverse'),
  CHAR_LENGTH: length,
  CHARACTER_LENGTH: length,
  LENGTH: bytes,
  OCTET_LENGTH: bytes,
  SUBSTRING: substring,
  SUBSTR: substring,
  MID: substring,
  LEFT: takes(['text', 'integer'], (value, size) => text`substr(${value}, 1, ${size})`),
  RIGHT: takes(['text', 'integer'], (value, size) => text`reverse(substr(reverse(${value}), 1, ${size}))`),
  SUBSTRING_INDEX: takes(['text', 'text', 'integer'], (value, separator, n) => {
    const parts = text`split(${value}, ${separator})`;
    const kept = integer`least(abs(${n}), cardinality(${parts}))`;
    return text`array_join(slice(${parts}, IF(${n} < 0, -${kept}, 1), ${kept}), ${separator})`;
  }),
  LOCATE: locate,
  POSITION: locate,
  INSTR: takes(['text', 'text'], (whole, part) => integer`strpos(${whole}, ${part})`),
  REPLACE: takes(
    ['text', 'text', 'text'],
    (value, from, to) => text`IF(${from} = '', ${value}, replace(${value}, ${from}, ${to}))`,
  ),
  TRIM: takes(['text', 'text', 'text'], trim),
  LTRIM: trimSpaces('LEADING'),
  RTRIM: trimSpaces('TRAILING'),
  LPAD: pad('lpad'),
  RPAD: pad('rpad'),
  REPEAT: takes(
    ['text', 'integer'],
    (value, n) =>
      text`IF(${value} IS NOT NULL, array_join(repeat(${value}, CAST(greatest(${n}, 0) AS integer)), ''))`,
  ),
  SPACE: takes(['integer'], (n) => text`rpad('', greatest(${n}, 0), ' ')`),
  MD5: takes(['text'], (value) => text`lower(to_hex(md5(to_utf8(${value}))))`),
  REGEXP_LIKE: takes(['text', 'text'], (value, pattern) => truth`regexp_like(${value}, ${pattern})`),
  REGEXP_SUBSTR: takes(['text', 'text'], (value, pattern) => text`regexp_extract(${value}, ${pattern})`),
  REGEXP_REPLACE: takes(
    ['text', 'text', 'text'],
    (value, from, to) => text`regexp_replace(${value}, ${from}, ${to})`,
  ),
};
