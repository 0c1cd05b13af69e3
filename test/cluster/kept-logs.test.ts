import { expect, test } from 'vitest';
import { keepLogs, readKeptLogs } from '../../src/cluster/kept-logs.ts';
import { newRecord, saveRecord } from '../../src/cluster/record.ts';
import { recordStart } from '../../src/cluster/started-with.ts';
import { describedStack, dockerOn } from '../support/described-stack.ts';
import { scratchProject } from '../support/scratch-project.ts';

const NODES = [{ name: 'coordinator', instance: 'a' }];

test('logs are kept masked, also by a command that lacks the secret that they quote', async () => {
  const { root, write } = scratchProject({
    'config.yaml': '',
    'ldk.yaml': `catalogs:\n  erp: { type: mysql, host: db, user: me, password: "{{ env_var('ERP_KEY') }}" }`,
    '.env': 'ERP_KEY=hunter2',
  });
  const { stack } = await describedStack(root, dockerOn());
  await saveRecord({
    ...(await newRecord(root)),
    projectId: stack.projectId,
    sharedSecret: stack.sharedSecret,
  });
  await recordStart({ root, stack, environment: { ERP_KEY: 'hunter2' } }, NODES);
  const keep = () =>
    keepLogs(root, stack, { log: async () => 'hunter2 denied, 2hunter too: hunter2' }, NODES);

  for (const variables of ['ERP_KEY=hunter2', 'ERP_KEY=other', '', `ERP_KEY=\${LDK_T_UNSET}`]) {
    write({ '.env': variables });
    expect(await keep()).toBeUndefined();
    expect(await readKeptLogs(stack)).toEqual({ coordinator: '*** denied, 2hunter too: ***' });
  }
});
