import { expect, it } from 'vitest';
import { toParquet } from '../../src/serve/rest/parquet.ts';

it('converts one result at a time, and goes on after one that fails', async () => {
  const events: string[] = [];
  const convert = (day: string) =>
    toParquet({
      columns: [{ name: 'day', type: 'date' }],
      get rows() {
        events.push(`read ${day}`);
        return [[day]];
      },
    }).then(
      (bytes) => events.push(Buffer.from(bytes).toString('latin1', 0, 4)),
      (error) => events.push(error.message.split(':')[0]),
    );
  await Promise.all(['2026-01-01', 'never', '2026-01-03'].map(convert));
  expect(events).toEqual([
    'read 2026-01-01',
    'PAR1',
    'read never',
    'This result cannot be written as Parquet',
    'read 2026-01-03',
    'PAR1',
  ]);
});
