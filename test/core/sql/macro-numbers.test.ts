import fc from 'fast-check';
import { expect, test } from 'vitest';
import { refusal, render } from './helpers.ts';

test.each([
  ['0.1 + 0.2', '0.3'],
  ['1.1 * 1.1 - 1', '0.21'],
  ['0.3 / 0.1', '3.0'],
  ['7.0 / 2', '3.5'],
  ['7 / 2', '3'],
  ['0 - .05', '-0.05'],
  ['5.5 % 2', '1.5'],
  ['1.0 / 3', '0.3333333333333333'],
  ['1e1 + 0.5', '10.5'],
  ['12345678901234567890.123456789 + 0.000000001', '12345678901234567890.12345679'],
  ['0.1 + 0.2 = 0.30', 'TRUE'],
  ['9007199254740993.0 > 9007199254740992', 'TRUE'],
  ['NOT 0.0 AND 0.5 IN (1, 0.50)', 'TRUE'],
])('@EVAL(%s) is %s', (expression, value) => {
  expect(render(`@EVAL(${expression})`)).toBe(value);
});

test.each(['1 / 0.0', `${'9'.repeat(38)} + 1`, `${'9'.repeat(37)}.5 * 100`])(
  '@EVAL(%s) is refused',
  (expression) => {
    expect(refusal(() => render(`@EVAL(${expression})`)).message).toContain('cannot work out');
  },
);

test('sums and products of decimals can be undone exactly', () => {
  const decimal = fc.stringMatching(/^[1-9]\d{0,6}\.\d{1,9}$/);
  const property = fc.property(decimal, decimal, (a, b) => {
    expect(render(`@EVAL(${a} + ${b} - ${b} = ${a} AND ${a} * ${b} / ${b} = ${a})`)).toBe('TRUE');
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
