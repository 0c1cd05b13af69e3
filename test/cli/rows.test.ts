import { expect, test } from 'vitest';
import { rowPrinter } from '../../src/cli/terminal/rows.ts';
import { declare } from '../engine/load/files.ts';

const COLUMNS = declare({ note: 'varchar', id: 'bigint' });

function print(format, rows, columns = COLUMNS) {
  const printer = rowPrinter(format, columns);
  return rows.map((row) => printer.add([row])).join('') + printer.end();
}

test('a table lines up wide letters, numbers and line breaks', () => {
  expect(
    print('table', [
      ['日本語', 9007199254740993n],
      ['a\nb', null],
    ]).split('\n'),
  ).toEqual([
    'note   │               id',
    '───────┼─────────────────',
    '日本語 │ 9007199254740993',
    'a      │             NULL',
    'b      │',
    '(2 rows)',
    '',
  ]);
});

test('control characters are spelled out, in names too, and JSON still reads back', () => {
  const text = '\u001b[2J\r\u009b\u202e\0';
  const spelled = String.raw`\u001b[2J\r\u009b\u202e\u0000`;
  const columns = declare({ [text]: 'varchar' });
  expect(print('table', [[text]], columns).split(spelled)).toHaveLength(3);
  expect(print('json', [[text]], columns).split(spelled)).toHaveLength(3);
  expect(JSON.parse(print('json', [[text]], columns))).toEqual([{ [text]: text }]);
});

test("CSV tells NULL from ''", () => {
  expect(
    print('csv', [
      ['', null],
      ['a,"b"', [1n]],
    ]),
  ).toBe('note,id\n"",\n"a,""b""",[1]\n');
});

test('JSON keeps big integers, and every column of a repeated name', () => {
  const columns = ['a', 'a', 'a_2'].map((name) => ({ name, type: 'bigint' }));
  expect(print('json', [[9007199254740993n, null, 3n]], columns)).toBe(
    '[\n  {"a":9007199254740993,"a_3":null,"a_2":3}\n]\n',
  );
});

test('an empty result still shows its columns', () => {
  expect(['table', 'csv', 'json'].map((format) => print(format, []))).toEqual([
    'note │ id\n─────┼───\n(0 rows)\n',
    'note,id\n',
    '[]\n',
  ]);
});

test('a long table is printed as it arrives', () => {
  const printer = rowPrinter('table', COLUMNS);
  expect(printer.add(Array(1000).fill(['a', 1n])).split('\n')).toHaveLength(1003);
  expect(printer.add([['b', 2n]])).toBe('b    │  2\n');
});
