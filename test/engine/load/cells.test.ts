import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shapeOf } from '../../../src/core/sql/types.ts';
import { cellConverter } from '../../../src/engine/load/cells/converter.ts';
import { TypeInference } from '../../../src/engine/load/cells/inference.ts';
import { read } from './files.ts';

function convert(type, text) {
  try {
    return cellConverter(shapeOf(type))(text);
  } catch (error) {
    return { problem: error.problem };
  }
}

function infer(cells, dates = false) {
  const inference = new TypeInference(dates ? ['values', 'times'] : ['values']);
  for (const cell of cells) inference.add(cell, 1);
  return inference.type;
}

test.each([
  ['bigint', '-9223372036854775808', '-9223372036854775808'],
  ['integer', ' +12.0 ', '12'],
  ['integer', '1.2e3', '1200'],
  ['integer', '', null],
  ['decimal(4,2)', '-.500', '-0.5'],
  ['decimal(2,2)', '5e-2', '0.05'],
  ['double', '0.10000000000000001', '0.10000000000000001'],
  ['real', '1.1e-09', '1.1e-09'],
  ['date', '2026-12-31', '2026-12-31'],
  ['timestamp(6) with time zone', '2026-01-02 03:04:10.500+00', '2026-01-02 03:04:10.5 +00:00'],
  ['timestamp(6) with time zone', '2026-01-02T03:04:10.000-03:30', '2026-01-02 03:04:10 -03:30'],
  ['double', '-inf', '-Infinity'],
  ['real', '2097152.2', '2097152.2'],
  ['real', '-1.2621775e-29', '-1.2621775e-29'],
  ['double', '5.684341886080802E-14', '5.684341886080802E-14'],
  ['boolean', 'Yes', 'true'],
  ['varchar(2)', '😀😀', '😀😀'],
  ['date', '2024/2/29', '2024-02-29'],
  ['date', '31 Jan 2026', '2026-01-31'],
  ['date', 'March 1, 2026', '2026-03-01'],
  ['date', '2026-01-31 00:00:00', '2026-01-31'],
  ['time(6)', '9:05', '09:05:00'],
  ['timestamp(3)', '2026-01-31T23:59:59.120000Z', '2026-01-31 23:59:59.12'],
  ['timestamp(6) with time zone', '2026-01-31T10:00-0530', '2026-01-31 10:00:00 -05:30'],
  ['timestamp(6) with time zone', '2026-01-31 10:00 Europe/Paris', '2026-01-31 10:00:00 Europe/Paris'],
  ['timestamp(6) with time zone', '2026-03-29 03:00 Europe/Paris', '2026-03-29 03:00:00 Europe/Paris'],
  ['timestamp(6) with time zone', '2026-03-29 01:59:59 Europe/Paris', '2026-03-29 01:59:59 Europe/Paris'],
  ['timestamp(6) with time zone', '2026-10-25 02:30 Europe/Paris', '2026-10-25 02:30:00 Europe/Paris'],
  ['array(bigint)', '[9007199254740993, null]', '["9007199254740993",null]'],
  ['row(a date, b map(varchar, boolean))', '{"B": {"k": true}}', '[null,{"k":"true"}]'],
  ['map(varchar, integer)', '{"__proto__": 1}', '{"__proto__":"1"}'],
])('%s takes %j', (type, text, sent) => {
  expect(convert(type, text)).toEqual(sent);
});

test.each([
  [/cannot hold/, 'bigint', ['9223372036854775808', '1.5', '1e999999999']],
  [/cannot hold/, 'tinyint', ['128']],
  [/cannot hold/, 'decimal(4,2)', ['1.005', '100']],
  [/cannot hold/, 'double', ['9007199254740993', '1e999', '1e-999', '3.14159265358979323846']],
  [/cannot hold/, 'real', ['16777217', '1234567.89', '1.26217746e-29']],
  [/cannot hold/, 'varchar(2)', ['abc']],
  [/cannot hold/, 'date', ['2026-01-31 10:00']],
  [/cannot hold/, 'timestamp(3)', ['2026-01-31 23:59:59.9999']],
  [/microseconds/, 'timestamp(6)', ['2026-01-31 23:59:59.9999999']],
  [/time zone/, 'timestamp(6)', ['2026-01-31 10:00:00+01:00']],
  [/plain number/, 'double', ['1,234.5', '12,5', '$5', '5 kg', '１２', '.', '0x10', 'n/a']],
  [
    /valid date/,
    'date',
    ['01/02/2026', '2026-02-30', '2026-13-01', '0001-13-13', '45000', '0000-01-01', '1 Foo 2026'],
  ],
  [
    /valid date/,
    'timestamp(6) with time zone',
    ['2026-01-31 24:00', '2026-01-31 10:00 CST', '2026-01-31 10:00+15'],
  ],
  [
    /skipped/,
    'timestamp(6) with time zone',
    ['2026-03-29 02:30 Europe/Paris', '2026-03-08 02:00 America/New_York', '2011-12-30 12:00 Pacific/Apia'],
  ],
  [/boolean/, 'boolean', ['maybe']],
  [/UUID/, 'uuid', ['1']],
  [/JSON|form of/, 'array(integer)', ['1;2', '{}', '[[1]]']],
  [/key/, 'row(a integer)', ['{"b": 1}', '{"a": 1, "A": 2}']],
  [/key/, 'map(integer, integer)', ['{"1": 1, "1.0": 2}']],
  [/half of/, 'varchar', ['a\ud83d']],
])('%s: %s refuses %j', (problem, type, texts) => {
  for (const text of texts) expect(convert(type, text)?.problem, text).toMatch(problem);
});

test.each([
  [['1', null, '-9223372036854775808'], 'bigint'],
  [['9223372036854775808'], 'decimal(38,0)'],
  [['100000000000000000000'], 'decimal(38,0)'],
  [['1'.repeat(39)], 'varchar'],
  [['007', '1'], 'varchar'],
  [['+4915112345678'], 'varchar'],
  [['12E3'], 'varchar'],
  [['1.5', '2', '3.0', '0.30000000000000004'], 'double'],
  [['1.5e-7', '2'], 'double'],
  [['1.10', '2.5'], 'decimal(18,2)'],
  [['0.12345678901234567890123'], 'decimal(38,23)'],
  [['9007199254740993', '0.5'], 'decimal(18,1)'],
  [['TRUE', 'false'], 'boolean'],
  [['yes', 'no'], 'varchar'],
  [['2026-01-31'], 'varchar'],
  [[null], 'varchar'],
])('%j is inferred as %s', (cells, type) => {
  expect(infer(cells)).toBe(type);
});

test.each([
  [['2026-01-31'], 'date'],
  [['2026-01-31', '2026-01-31T10:00:00.123456'], 'timestamp(6)'],
  [['2026-01-31T10:00:00Z', '2026-01-31 10:00:00+02'], 'timestamp(6) with time zone'],
  [['2026-01-31T10:00:00Z', '2026-01-31 10:00:00'], 'varchar'],
  [['2026-01-31 10:00:00.1234567'], 'varchar'],
  [['2026-02-30'], 'varchar'],
])('in a fixture, %j is inferred as %s', (cells, type) => {
  expect(infer(cells, true)).toBe(type);
});

test('a column that only one spelling keeps from being numbers or dates is remarked on', async () => {
  const content = 'n;price;day;zip;note\n1;12,5;31/01/26;01234;a\n2;$1;01/02/2026;12345;1\nTotal;;;54321;b\n';
  const { warnings } = await read(content, { csv: { origin: 'fixture', skipLast: 0 } });
  expect(warnings.map((warning) => warning.split('. ')[0])).toEqual([
    'x.csv:4: column n is loaded as text because of "Total"',
    'x.csv:3: column price is loaded as text because of "$1"',
    'x.csv:2: column day is loaded as text because of "31/01/26"',
  ]);
});

test('an inferred type takes every cell that it was inferred from', () => {
  const cell = fc.stringMatching(/^-?\d{0,24}(\.\d{1,24})?(e-\d\d?)?$/);
  fc.assert(
    fc.property(fc.array(cell, { maxLength: 3 }), (cells) => {
      const type = infer(cells);
      for (const text of cells.filter(Boolean)) expect(convert(type, text)).toBeTypeOf('string');
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('every double passes, written short or with 17 digits', () => {
  fc.assert(
    fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), (value) => {
      for (const text of [value.toExponential(), value.toPrecision(17)])
        expect(convert('double', text)).toBe(text);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('the quick way and the careful way agree on each day and each decimal', () => {
  for (let month = 0; month <= 13; month++) {
    for (let day = 0; day <= 32; day++) {
      const date = `2026-${String(month).padStart(2, '0')}-${String(day).padStart(2, '0')}`;
      const slashed = date.replaceAll('-', '/');
      expect(convert('timestamp(0)', date)).toEqual(convert('timestamp(0)', slashed));
      expect(convert('date', date)).toEqual(convert('date', slashed));
      expect(convert('timestamp(3)', `${date}T23:59:59.125Z`)).toEqual(
        convert('timestamp(3)', `${slashed} 23:59:59.125`),
      );
    }
  }
  const type = fc.constantFrom('decimal(4,2)', 'decimal(2,2)', 'decimal(3,0)', 'tinyint', 'smallint');
  fc.assert(
    fc.property(type, fc.stringMatching(/^-?\d{1,5}(\.\d{1,3})?$/), (type, text) => {
      const [quick, careful] = [convert(type, text), convert(type, `${text}e0`)];
      expect(quick.problem ?? Number(quick) + 0).toBe(careful.problem ?? Number(careful));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
