import { expect, test } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { QueryError } from '../../src/core/trino/query-error.ts';
import { openLedger } from '../../src/engine/state/ledger.ts';
import { requireLatestStore } from '../../src/engine/warehouse/receipt.ts';
import { whileWriting } from '../../src/engine/while-writing.ts';

// The stand-in lets rights and faults come and go between two statements. Copies of a state meet a real Trino in
// e2e/gateway.test.ts.

const OUTDATED = 'another copy of it has written';
const OWNER = { projectId: '0123abcd', stateId: 's', writing: false };
const viewIn = (schema) => `lake.ldk__${schema}.ldk_receipt_0123abcd`;
const fault = (errorName) => new QueryError(errorName, { errorName, queryId: 'q', fix: '' });
const failAudit = () => Promise.reject(new UserError('The audit failed.', { fix: '' }));

function newCluster() {
  const cluster = {
    views: new Map(),
    denied: undefined,
    async query(statement) {
      const text = statement.replaceAll('"', '');
      if (cluster.denied?.test(text)) throw fault('PERMISSION_DENIED');
      const [, created, token] = /VIEW (\S+) AS SELECT '(.*)'/.exec(text) ?? [];
      if (created) cluster.views.set(created, token);
      const [, read] = /token FROM (\S+)/.exec(text) ?? [];
      if (read && !cluster.views.has(read)) throw fault('TABLE_NOT_FOUND');
      return { rows: [[read ? cluster.views.get(read) : 'user']] };
    },
  };
  return cluster;
}

async function stateOn(trino, stored = {}) {
  const store = { read: async () => stored, write: async () => {}, migrate: async () => {} };
  const ledger = await openLedger(store);
  const remote = { url: 'https://team', permit: async () => {} };
  const writer = {
    ...OWNER,
    owner: OWNER,
    trino,
    store,
    ledger,
    remote,
    views: new Map(),
    loadRecords: new Map(),
    inventory: new Map(),
  };
  return {
    store: { read: async () => ledger.state },
    owner: () => ledger.state.owner.get('owner'),
    copy: () => stateOn(trino, structuredClone(ledger.state)),
    write: (schemas, work = async () => {}) =>
      whileWriting(
        writer,
        work,
        schemas.map((schema) => ({ catalog: 'lake', schema: `ldk__${schema}`, table: 't' })),
      ),
  };
}

async function afterOneWrite() {
  const cluster = newCluster();
  const state = await stateOn(cluster);
  await state.write(['sales']);
  return { cluster, state, copy: await state.copy() };
}

test('a receipt whose schema was denied moves with the models, and costs no wait', async () => {
  const cluster = newCluster();
  const state = await stateOn(cluster);
  cluster.denied = /^CREATE .*ldk__sales/;
  await expect(state.write(['sales'])).rejects.toThrow('PERMISSION_DENIED');
  expect(state.owner().silentSince).toBe(0);
  const copy = await state.copy();
  await state.write(['shop']);
  expect([...cluster.views.keys()]).toEqual([viewIn('shop')]);
  await expect(copy.write(['sales', 'shop'])).rejects.toThrow(OUTDATED);
});

test('a receipt stays in a schema with no tables, and needs no right to create it', async () => {
  const { cluster, state, copy } = await afterOneWrite();
  cluster.denied = /^CREATE SCHEMA/;
  await state.write(['shop']);
  await expect(copy.write(['sales'])).rejects.toThrow(OUTDATED);
});

test('a receipt that was dropped returns to where the other copy looks', async () => {
  const { cluster, state, copy } = await afterOneWrite();
  cluster.views.clear();
  await copy.write(['shop']);
  await expect(state.write(['sales'])).rejects.toThrow(OUTDATED);
});

test('a copy from before the first receipt does not overwrite it', async () => {
  const state = await stateOn(newCluster());
  await state.write([]);
  const copy = await state.copy();
  await state.write(['sales']);
  await expect(copy.write(['shop', 'sales'])).rejects.toThrow(OUTDATED);
  await state.write(['sales']);
});

test('a failed audit outdates a copy that was taken during the command', async () => {
  const { state } = await afterOneWrite();
  const copies = [];
  const work = async () => failAudit(copies.push(await state.copy()));
  await expect(state.write(['sales'], work)).rejects.toThrow('The audit failed.');
  expect(state.owner().silentSince).toBe(0);
  await expect(copies[0].write(['sales'])).rejects.toThrow(OUTDATED);
});

test('if that receipt fails too, the audit is reported and the next writer waits', async () => {
  const { cluster, state } = await afterOneWrite();
  const work = () => {
    cluster.denied = /VIEW/;
    return failAudit();
  };
  await expect(state.write(['sales'], work)).rejects.toThrow('The audit failed.');
  expect(state.owner().silentSince).toBeGreaterThan(0);
});

test.each([/^SELECT token/, /VIEW/])(
  'denied %s, a reader goes on and a writer is told why',
  async (denied) => {
    const { cluster, state } = await afterOneWrite();
    cluster.denied = denied;
    await requireLatestStore(cluster, state.store);
    await expect(state.write(['sales'])).rejects.toMatchObject({
      message: expect.stringContaining(viewIn('sales')),
      fix: expect.stringContaining('select from that view, and to create and replace it'),
    });
  },
);

test("a reader looks again after a team-mate's write, and after nothing else", async () => {
  const { cluster, state, copy } = await afterOneWrite();
  await state.write(['sales']);
  const stores = [copy.store, state.store];
  await requireLatestStore(cluster, { read: () => stores.shift().read() });
  await expect(requireLatestStore(cluster, copy.store)).rejects.toThrow(OUTDATED);
  const faults = [fault('FIRST'), fault('SECOND')];
  const broken = { query: () => Promise.reject(faults.shift()) };
  await expect(requireLatestStore(broken, state.store)).rejects.toThrow('FIRST');
});
