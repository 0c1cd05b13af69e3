import { expect, test } from 'vitest';
import { columnList, tableArgument } from '../../src/cli/options/table.ts';
import { progressTeller } from '../../src/cli/terminal/ingest-progress.ts';

test('progress shows rows a second, and a bar only for a terminal', () => {
  let time = 0;
  const tell = progressTeller(true, () => time);
  time = 5000;
  expect(tell({ phase: 'reading', rows: 0, share: 1 })).toBe(`${'█'.repeat(20)} 100%, finding the columns`);
  time = 7000;
  const loading = { phase: 'loading', rows: 50_000, share: 0.25 } as const;
  expect(tell(loading)).toBe(`${'█'.repeat(5)}${'░'.repeat(15)} 25%, 50,000 rows, 25,000 rows/s`);
  expect(progressTeller(false, () => (time += 1000))(loading)).toBe('25%, 50,000 rows, 50,000 rows/s');
});

test("a table's name is completed from the connection, or refused", () => {
  const full = { catalog: 'c', schema: 's', table: 'order' };
  expect(tableArgument('Order', { catalog: 'c', schema: 's' })).toEqual(full);
  expect(tableArgument('s."order"', { catalog: 'c', schema: 'other' })).toEqual(full);
  expect(() => tableArgument('order', { catalog: 'c' })).toThrow('with a schema');
  expect(() => tableArgument('s.order', {})).toThrow('names no catalog');
});

test('columns are listed with commas or by repeating the flag', () => {
  expect(columnList(['a, b', '"c,""d"'])).toEqual(['a', 'b', 'c,"d']);
});
