import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openHistory } from '../../src/cli/sql/history.ts';
import { loadConfig } from '../../src/project/config/config.ts';
import { scratchProject, setVariable } from '../support/scratch-project.ts';

const KEPT = ['SELECT 1;', "SELECT * FROM lake.s.t WHERE name = 'Zoë';", 'SELECT password FROM users;'];
const DROPPED = [
  "SELECT sha256(to_utf8(a || 'it''s pepper')) FROM t;",
  "SELECT 'from-the-shell';",
  "SELECT 'x7q';",
  'SELECT 73519046;',
  "SELECT 'for-a-catalog';",
  'SELECT "gh-hush-1";',
  `CREATE CATALOG c USING postgresql WITH ("connection-password" = 'a');`,
  "CALL pg.system.execute('ALTER USER u IDENTIFIED BY a');",
  "INSERT INTO users (name, password) VALUES ('a', 'b');",
  "SELECT 'postgres://me:a@host/db';",
];

test('a statement with a secret is recalled and not saved, and one saved earlier goes', async () => {
  setVariable('LDK_T_SHELL', 'from-the-shell');
  setVariable('LDK_T_ERP', 'for-a-catalog');
  setVariable('LDK_T_TOKEN', 'gh-hush-1');
  const { root } = scratchProject({
    '.env': `LDK_T_A="it's pepper"\nLDK_T_B=x7q\nLDK_T_C=73519046\nLDK_T_CATALOG=lake\nLDK_T_DAYS=1\n`,
    'config.yaml': `variables: { a: "{{ env_var('LDK_T_SHELL') }}" }`,
    'ldk.yaml': `catalogs: { erp: { type: mysql, host: h, user: u, password: "{{ env_var('LDK_T_ERP') }}" } }`,
    '.state/sql-history': `${DROPPED[0]}\nSELECT 0;\n`,
  });
  const saved = () => readFileSync(join(root, '.state/sql-history'), 'utf8').trimEnd().split('\n');
  const history = await openHistory(root, await loadConfig(root));
  expect(saved()).toEqual(['SELECT 0;']);
  for (const statement of [...KEPT, ...DROPPED]) history.add(statement);
  expect(history.entries).toEqual(['SELECT 0;', ...KEPT, ...DROPPED].reverse());
  expect(saved()).toEqual(['SELECT 0;', ...KEPT].reverse());
});
