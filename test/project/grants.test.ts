import { expect, test } from 'vitest';
import { wantedGrants } from '../../src/engine/plan/grants.ts';
import { grantText } from '../../src/project/models/header/grants.ts';
import { setVariable } from '../support/scratch-project.ts';
import { modelFrom, refusal } from './folder.ts';

const CONFIG = `variables: { readers: [bo, cy], secret: "{{ env_var('GRANTEE', 'hidden') }}" }
model_defaults: { grants: { select: [everyone] }, grants_target_layer: all }`;
const granting = (header: string) =>
  modelFrom(`MODEL (name s.m, ${header}); SELECT 1 AS a`, { 'config.yaml': CONFIG });

test.each([
  ['kind FULL', ['SELECT to USER everyone']],
  ["grants ('select' = 'Ada', insert = ['role Etl'])", ['INSERT to ROLE etl', 'SELECT to USER ada']],
  [
    "grants ('select' = ['bo', @readers, public])",
    ['SELECT to ROLE public', 'SELECT to USER bo', 'SELECT to USER cy'],
  ],
  ["grants ('all' = ['a'])", ['DELETE', 'INSERT', 'SELECT', 'UPDATE'].map((each) => `${each} to USER a`)],
  ['grants ()', undefined],
  ["grants ('select' = [])", undefined],
  ['kind EMBEDDED', undefined],
])('%s', async (header, expected) => {
  expect((await granting(header)).grants?.list.map(grantText)).toEqual(expected);
});

test.each([
  ["grants ('selct' = ['a'])", /no privilege selct.*Did you mean select/],
  ["grants ('select' = [''])", /granted to a name/],
  ["grants ('select' = [@secret])", /cannot come from the environment/],
  ["grants ['a']", /name = value/],
  ['grants_target_layer both', /virtual, physical, all/],
  ["kind EMBEDDED, grants ('select' = ['a'])", /EMBEDDED model has no table/],
])('refuses %s', async (header, message) => {
  setVariable('GRANTEE', 'ROLE Hidden');
  expect(await refusal(() => granting(header))).toMatch(message);
});

test('prod alone decides who may use its table, and other environments share theirs', async () => {
  const served = { prod: 'v1', dev: 'v1', qa: 'v2', ci: 'v2' };
  const definitions = new Map();
  const environments = new Map();
  for (const [name, table] of Object.entries(served)) {
    const model = await granting(`grants ('select' = ['${name}'])`);
    const deployment = { name: model.name, definition: name, table: { ...model.name, table } };
    definitions.set(name, { model });
    environments.set(name, { name, release: { [model.key]: deployment } });
  }
  const wanted = [...wantedGrants({ definitions, environments })].map(
    ([key, { grants }]) => `${key} ${grants.map(({ grantee }) => grantee)}`,
  );
  expect(wanted.sort()).toEqual([
    'lakehouse.s.m prod',
    'lakehouse.s.v1 prod',
    'lakehouse.s.v2 ci,qa',
    'lakehouse.s__ci.m ci',
    'lakehouse.s__dev.m dev',
    'lakehouse.s__qa.m qa',
  ]);
});
