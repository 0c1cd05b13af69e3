import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hideSecrets } from '../src/cluster/login/secrets.ts';

test.each([
  ['x7q', 'Invalid value x7q for x7qz and ax7q', 'Invalid value *** for x7qz and ax7q'],
  ['x7q', 'jdbc:x://h?p=me%3Ax7q&a', 'jdbc:x://h?p=me%3A***&a'],
  ['123', 'at 10:00:00.123 on 10.0.0.123, PIN 123 of 1234', 'at 10:00:00.123 on 10.0.0.123, PIN *** of 1234'],
  ['1', "worker-1 has 1 task: '1', password=1, u:1@h", "worker-1 has 1 task: '***', password=***, u:***@h"],
  ['on', 'listening on port 80 with password: on', 'listening on port 80 with password: ***'],
])('the password %s is hidden, and the text around it stays', (password, text, shown) =>
  expect(hideSecrets(text, { ERP_PASSWORD: password })).toBe(shown),
);

test("a small number, a switch, a short name and a key file's bracket are no secrets", () => {
  const text = 'erp: size=10, ssl=true, {"a": 1}';
  expect(hideSecrets(text, { POOL: '10', SSL_KEY: 'true', ERP_DB: 'erp', KEY: '{\nhush\n}' })).toBe(text);
});

test('no quoted password is left, whatever its length', () =>
  fc.assert(
    fc.property(fc.stringMatching(/^[!#-~]{1,12}$/), (password) => {
      fc.pre(!/^(true|false)$/i.test(password));
      expect(hideSecrets(`"${password}"`, { ERP_PASSWORD: password })).toBe('"***"');
    }),
    { seed: 12 },
  ));
