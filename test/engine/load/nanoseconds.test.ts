import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { failure, folderWith, read, writeParquet } from './files.ts';

/** DuckDB writes neither kind of timestamp, so another kind's label in the footer is changed. */
async function readRelabelled(query, ...changes) {
  const path = join(folderWith(), 'x.parquet');
  await writeParquet(path, query);
  let text = readFileSync(path, 'latin1');
  for (const [label, relabel] of changes) {
    expect(text).toContain(label);
    text = text.replaceAll(label, relabel);
  }
  return read(Buffer.from(text, 'latin1'), { path: 'x.parquet' });
}

const WITH_ZONE = ['\x8c\x12\x1c\x3c', '\x8c\x11\x1c\x3c'];
const WHOLE = "TIMESTAMP_NS '1969-12-31 23:59:59.123456'";
const FINER = "TIMESTAMP_NS '2026-01-31 23:59:59.000000001'";

test('nanosecond timestamps with a zone load if they hold whole microseconds', async () => {
  expect(await readRelabelled(`SELECT unnest([${WHOLE}, NULL]) AS t`, WITH_ZONE)).toMatchObject({
    types: { t: 'timestamp(6) with time zone' },
    rows: [['1969-12-31 23:59:59.123456 +00:00'], [null]],
  });
});

test.each(['t', '[NULL, t]', "{'a': 1, 'it''s': [[t]]}", "MAP {'k': t}", 'MAP {t: 1}'])(
  'a finer one in %s is refused with its row',
  async (cell) => {
    const query = `SELECT ${WHOLE} AS fine, ${cell} AS "at" FROM (VALUES (${WHOLE}), (${FINER})) v(t)`;
    expect((await failure(readRelabelled(query, WITH_ZONE))).message).toBe(
      'In row 2, column at holds a time that is finer than the microseconds that ldk loads.',
    );
  },
);

test('a row is counted from the start of the file, not of its row group', async () => {
  const query = `SELECT if(i = 130000, ${FINER}, ${WHOLE}) AS t FROM range(1, 130005) r(i)`;
  expect((await failure(readRelabelled(query, WITH_ZONE))).message).toMatch(/^In row 130000, column t /);
});

test('INT96 timestamps load if they hold whole microseconds, and are refused if not', async () => {
  // An INTERVAL also takes 12 bytes. Its months become the nanoseconds, and its milliseconds the Julian day.
  const int96 = (nanos) =>
    readRelabelled(
      `SELECT to_months(${nanos}) + to_milliseconds(2440588) AS t`,
      ['\x15\x0e\x15\x18\x15\x02\x18\x01t\x25\x2a', '\x15\x06\x15\x18\x15\x02\x18\x01t\x35\x00'],
      // The column's chunk names the type too.
      ['\x1c\x15\x0e\x19', '\x1c\x15\x06\x19'],
    );
  expect((await int96(1_234_567_000)).rows).toEqual([['1970-01-01 00:00:01.234567']]);
  expect((await failure(int96(1_234_567_001))).message).toMatch(
    /^In row 1, column t holds a time that is finer/,
  );
});
