import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readBatches } from '../../../src/engine/load/batches.ts';
import { rowsOfBlock } from '../../../src/engine/load/block.ts';
import { TypeInference } from '../../../src/engine/load/cells/inference.ts';
import { blockReader } from '../../../src/engine/load/csv/block-reader.ts';
import { RowParser } from '../../../src/engine/load/csv/row-parser.ts';
import { inferredFields } from '../../../src/engine/load/fields.ts';
import { ingestFields } from '../../../src/engine/load/ingest-fields.ts';
import { withInput } from '../../../src/engine/load/input.ts';
import { withNotations } from '../../../src/engine/load/notation/with-notations.ts';
import { pack } from '../../../src/engine/load/packed-column.ts';
import { LINE_END } from '../../../src/engine/load/text.ts';
import { RowsDigest } from '../../../src/engine/load/write/rows-digest.ts';
import { THOROUGH } from '../../support/thorough.ts';
import { folderWith } from './files.ts';

const day = (n) => new Date(Date.UTC(2024, 0, 1 + (n % 400))).toISOString().slice(0, 10);

/** A type, its usual cell in row `n`, and cells that come close to that. */
const COLUMNS = [
  ['bigint', (n) => n % 977, ['-0', '007', '1.0', '1.10', '1.234', '1,5', '9'.repeat(19), '1e+3', ' 1']],
  ['integer', (n) => -(n % 90) - 1, ['2147483648', '100', '+1', '-', '1.5']],
  ['decimal(6,2)', (n) => (n / 100).toFixed(2), ['1.001', '99999.5', '.5', '1.', '-0.00', '1.2.3']],
  ['double', (n) => (n % 64) / 8 - 2, ['1.50', '1.0', '0.1234567890123456789', 'NaN', '1e400', '10.5']],
  ['decimal(9,3)', (n) => `${(n % 9) + 1}.125`, ['0.125', '1.5', '1.234,5', '7']],
  ['real', (n) => `0.${n % 99}5`, ['16777217', '0.12345678', '1.5', '0.0']],
  ['boolean', (n) => n % 3 > 0, ['TRUE', 'tRue', 'yes', '1', 'truefalse']],
  ['date', day, ['2025-02-29', '2100-02-29', '2000-02-29', '2026-04-31', '0000-01-01', '2026-01-01 10:00']],
  ['date', (n) => day(n).split('-').reverse().join('/'), ['01/13/2026', '2026-01-01', '1/2/26']],
  [
    'timestamp(3)',
    (n) => `${day(n % 28)} 10:00:00.${n % 1000}`,
    ['2026-01-31 10:00:00.50', '2026-01-01 24:00:00', '2026-01-01T10:00:00Z', '2026-01-01 10:00:00.1234567'],
  ],
  [
    'timestamp(6) with time zone',
    (n) => `${day(n)}T10:00:00+02:00`,
    ['2026-01-01T10:00:00-00:30', '2026-01-01T10:00:00+14:30', '2026-01-01T10:00:00', '2025-02-29T10:00:00Z'],
  ],
  ['varchar', (n) => `it's é😀 ${n}`, ['\uFEFF', '1', '\0']],
  ['varchar(9)', (n) => `"a,""${n}"`, ['0123456789']],
  ['array(integer)', (n) => `[${n}]`, ['[x]', 'null']],
];
const ODD_CELLS = [
  '',
  '""',
  ' ',
  '~',
  '"~"',
  '~a',
  'a|b',
  '"a|b"',
  'a"b',
  ' "1"',
  '"1" ',
  '"1"',
  '"1"2',
  '"',
  'N/A',
];
const ODD_ENDS = ['\r', '\n\n', '\r\n', '\r\r\n', '', ',\n', '\n,\n', '\n,,\n', '\n"a\nb",1\n'];
const NAME = { catalog: 'c', schema: 's', table: 't' };

const files = fc.record({
  columns: fc.array(fc.constantFrom(...COLUMNS), { minLength: 2, maxLength: 4 }),
  changes: fc.array(fc.record({ kind: fc.nat(9), seed: fc.noBias(fc.nat()) }), { maxLength: 3 }),
  delimiter: fc.constantFrom(',', ',', ';', '|', '\t'),
  end: fc.constantFrom('\n', '\r\n'),
  footer: fc.constantFrom('', '', '', 'Total'),
  csv: fc.constantFrom({}, {}, {}, { skipFirst: 2, skipLast: 3 }, { skipFirst: 4500 }, { origin: 'seed' }),
  names: fc.constantFrom(['x.csv'], ['x.csv'], ['other.csv', 'x.csv']),
  table: fc.constantFrom('new', 'new', 'nullable', 'required'),
});

/** Long enough for a few blocks, with the changes past the first of them. */
function textOf({ columns, changes, delimiter, end, footer }) {
  const row = (n) => columns.map(([, cell]) => cell(n));
  const length = Math.ceil(170_000 / row(500).join().length);
  const rows = Array.from({ length }, (_, n) => ({ cells: row(n), end }));
  for (const { kind, seed } of changes) {
    const pick = (list, salt) => list[Math.floor(seed / salt) % list.length];
    const changed = pick(rows.slice(length / 2), 1);
    const index = pick([...columns.keys()], 7);
    if (kind === 0) changed.end = pick(ODD_ENDS, 101);
    else changed.cells[index] = pick(kind < 4 ? ODD_CELLS : columns[index][2], 101);
  }
  const header = columns.map((_, index) => `c${index}`).join(delimiter) + end;
  return header + rows.map(({ cells, end }) => cells.join(delimiter) + end).join('') + footer;
}

/** All that a user or a later load could learn of reading this source. */
async function outcomeOf(source, { columns, csv, table }) {
  const stored = columns.map(([type], index) => ({
    name: `c${index}`,
    type,
    isNullable: table !== 'required',
  }));
  const target = { name: NAME, columns: table === 'new' ? undefined : stored };
  try {
    const choice = await ingestFields(source, target, [], csv, () => {});
    return await withNotations(source, choice.fields, csv, async (rows, settled) => {
      const fields = [...settled, { name: 'line', type: 'bigint', checkedAs: 'bigint', index: 'position' }];
      const digest = new RowsDigest(fields);
      for await (const batch of readBatches(rows, fields)) digest.add(batch);
      return { fields, digest: digest.value(), warnings: [...choice.warnings, ...rows.warnings()] };
    });
  } catch (error) {
    if (!error.fix) throw error;
    return { ...error, message: error.message };
  }
}

test('a file gives the same types, values, warnings and errors in blocks as in rows', async () => {
  const seen = { blocks: 0, loads: 0, refusals: 0 };
  const numRuns = THOROUGH ? 600 : 30;
  const property = fc.asyncProperty(files, (file) => {
    const { names, csv, delimiter, columns } = file;
    const other = file.table === 'new' ? `extra${delimiter}c1\n1${delimiter}` : 'c1\n';
    const dir = folderWith({ 'x.csv': textOf(file), 'other.csv': other + columns[1][1](7) });
    const input = { file: names, dir, csv: { ...csv, delimiter } };
    return withInput(input, undefined, async (source) => {
      async function* pieces() {
        for await (const piece of source.pieces()) {
          if (piece.block) seen.blocks += 1;
          yield piece;
        }
      }
      const inRows = await outcomeOf({ ...source, pieces: undefined }, file);
      expect(await outcomeOf({ ...source, pieces }, file)).toEqual(inRows);
      seen[inRows.digest ? 'loads' : 'refusals'] += 1;
    }).catch((error) => {
      // Opening reads past the rows that are skipped, and so may refuse the file before either reading.
      if (!(error.fix && csv.skipFirst)) throw error;
    });
  });
  await fc.assert(property, { seed: 21, numRuns, endOnFailure: true });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(numRuns / 5);
}, 300_000);

test('blocks fill each batch as far as rows do', () => {
  const lines = Array.from({ length: 30_000 }, (_, n) => `${n},${"it's ".repeat(n % 20)}\n`);
  const dir = folderWith({ 'x.csv': `n,text\n${lines.join('')}` });
  return withInput({ file: 'x.csv', dir }, undefined, async (source) => {
    const { fields } = await inferredFields(source, {});
    const sizesOf = async (read) =>
      (await Readable.from(readBatches(read, fields)).toArray()).map(({ rows }) => rows);
    const inRows = await sizesOf({ ...source, pieces: undefined });
    expect(inRows).toHaveLength(3);
    expect(await sizesOf(source)).toEqual(inRows);
  });
});

test('lines that make a block have the cells that the parser finds', () => {
  const marks = { delimiter: ',', quote: '"', escape: '"', skipInitialSpace: false };
  const readBlock = blockReader(marks, 2);
  const text = fc.string({ unit: fc.constantFrom(...'aaaaé😀 ~|,"\r\n'), maxLength: 3 });
  const cell = fc.oneof(
    text,
    text.map((inside) => `"${inside.replaceAll('"', '""')}"`),
  );
  const line = fc.tuple(cell, cell, fc.constantFrom('\n', '\r\n')).map(([a, b, end]) => `${a},${b}${end}`);
  let blocks = 0;
  const property = fc.property(fc.array(line, { minLength: 1, maxLength: 2 }), (lines) => {
    const block = readBlock(lines.join(''), 0);
    if (!block) return;
    blocks += 1;
    const parser = new RowParser('x.csv', marks);
    const rows = lines
      .join('')
      .split(LINE_END)
      .slice(0, -1)
      .map((each, at) => parser.add(each, at));
    expect(rowsOfBlock(block)).toEqual(rows.map(({ line, cells }) => ({ line, cells })));
    expect(rows.every(({ cells }) => cells.some((each) => each !== null))).toBe(true);
  });
  fc.assert(property, { seed: 21, numRuns: 3000 });
  expect(blocks).toBeGreaterThan(300);
});

test('a column that inference takes whole teaches it what its cells would', () => {
  const cellsLike = ([, usual, odd]) =>
    fc.array(
      fc.oneof(
        { weight: 4, arbitrary: fc.nat(2000).map((n) => String(usual(n))) },
        fc.constantFrom(null, '', ...odd),
      ),
      {
        minLength: 1,
        maxLength: 3,
      },
    );
  const runs = fc
    .constantFrom(...COLUMNS)
    .chain((column) => fc.tuple(...[1, 2, 3].map(() => cellsLike(column))));
  let taken = 0;
  const learn = (parts, takesWhole) => {
    const inference = new TypeInference(['values', 'times']);
    for (const cells of parts) {
      if (takesWhole && inference.addIfAlike(pack(cells), cells.length)) taken += 1;
      else for (const cell of cells) inference.add(cell, 1);
    }
    const { type, oddCell, firstText, mayBeThousands, lacksCenturies } = inference;
    return { type, oddCell, firstText, mayBeThousands, lacksCenturies };
  };
  const property = fc.property(runs, (parts) => {
    expect(learn(parts, true)).toEqual(learn(parts, false));
  });
  fc.assert(property, { seed: 21, numRuns: 3000 });
  expect(taken).toBeGreaterThan(300);
});
