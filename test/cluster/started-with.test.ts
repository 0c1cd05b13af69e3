import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { recordDir } from '../../src/cluster/record.ts';
import { changesSinceStart, recordStart } from '../../src/cluster/started-with.ts';
import { describedStack, dockerOn } from '../support/described-stack.ts';
import { scratchProject } from '../support/scratch-project.ts';

const NODES = [
  { name: 'coordinator', instance: 'a' },
  { name: 'postgres-crm', instance: 'b' },
];

test('a running cluster is compared with what its nodes were given', async () => {
  const project = scratchProject({
    'config.yaml': '',
    'ldk.yaml': `catalogs:\n  tpch: { type: tpch }\n  erp: { type: mysql, host: db, user: me, password: "{{ env_var('ERP_KEY') }}" }`,
    '.env': 'ERP_KEY=hunter2',
  });
  const { root } = project;
  const { stack } = await describedStack(root, dockerOn());
  const start = { root, stack, environment: { ERP_KEY: 'hunter2' } };
  expect(await changesSinceStart(start, NODES)).toBeUndefined();

  await recordStart(start, NODES);
  expect(readFileSync(join(recordDir(stack.projectId), 'started-with.json'), 'utf8')).not.toContain(
    'hunter2',
  );
  expect(await changesSinceStart(start, NODES)).toEqual([]);
  expect(await changesSinceStart(start, NODES.with(1, { ...NODES[1], instance: 'c' }))).toEqual([]);
  expect(await changesSinceStart(start, NODES.with(0, { ...NODES[0], instance: 'c' }))).toBeUndefined();
  expect(await changesSinceStart({ ...start, environment: { ERP_KEY: 'other' } }, NODES)).toEqual([
    'the variables of erp',
  ]);
  const catalogs = stack.catalogs.filter(({ name }) => name !== 'tpch');
  expect(await changesSinceStart({ ...start, stack: { ...stack, catalogs } }, NODES)).toEqual([
    'catalog/tpch.properties',
    'docker-compose.yml',
  ]);

  project.write({ 'docker-compose.override.yml': 'services: {}' });
  await recordStart(start, NODES);
  project.write({ 'docker-compose.override.yml': 'services: { coordinator: { image: mine } }' });
  expect(await changesSinceStart(start, NODES)).toEqual(['docker-compose.override.yml']);
});
