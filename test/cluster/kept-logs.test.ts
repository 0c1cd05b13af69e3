import { expect, test } from 'vitest';
import { keepLogs, readKeptLogs } from '../../src/cluster/kept-logs.ts';
import { recordStart } from '../../src/cluster/started-with.ts';
import { describedStack, dockerOn } from '../support/described-stack.ts';
import { scratchProject } from '../support/scratch-project.ts';

const NODES = [{ name: 'coordinator', instance: 'a' }];

test('logs are kept masked, and not at all once the secret that they may quote is unknown', async () => {
  const { root, write } = scratchProject({
    'config.yaml': '',
    'ldk.yaml': `catalogs:\n  erp: { type: mysql, host: db, user: me, password: "{{ env_var('ERP_KEY') }}" }`,
    '.env': 'ERP_KEY=hunter2',
  });
  const { stack } = await describedStack(root, dockerOn());
  await recordStart({ root, stack, environment: { ERP_KEY: 'hunter2' } }, NODES);
  const keep = () => keepLogs(root, stack, { log: async () => 'Denied with hunter2\n' }, NODES);

  expect(await keep()).toBeUndefined();
  expect(await readKeptLogs(stack)).toEqual({ coordinator: 'Denied with ***\n' });
  for (const variables of ['ERP_KEY=other', '']) {
    write({ '.env': variables });
    expect(await keep()).toContain('cannot be masked');
    expect(await readKeptLogs(stack)).toEqual({});
  }
});
