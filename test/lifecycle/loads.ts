import { expect } from 'vitest';
import { connectLocal } from '../../src/cluster/connect.ts';
import { warehouseUploads } from '../../src/cluster/warehouse-uploads.ts';
import { THOROUGH } from '../support/thorough.ts';
import { checkRepeatedAppends, ingest, scd2, scratchSchema } from '../trino-backed/loads.ts';

// What the shared cluster cannot show: the Docker volume, and the PostgreSQL catalog `crm`.

export async function checkParquetPath(root: string) {
  const statements: string[] = [];
  const onStatement = (text: string) => statements.push(text);
  const { trino } = await connectLocal(root, { signal: new AbortController().signal, onStatement });
  const { name, lines } = scratchSchema('lakehouse', trino);
  const objects = Array.from({ length: 1000 }, (_, n) => ({ n, text: 'é'.repeat(1000) }));
  await ingest({ trino, table: name('t'), source: { objects }, uploads: warehouseUploads(root) });
  expect(statements.filter((text) => text.includes('add_files'))).toHaveLength(1);
  expect(await lines('SELECT sum(n), sum(length(text)) FROM $.t')).toEqual(['499500|1000000']);
  expect(await lines('SHOW TABLES FROM $')).toEqual(['t']);
}

export async function checkPostgresLoads(root: string) {
  const { trino } = await connectLocal(root, { signal: new AbortController().signal });
  const { name, run, lines } = scratchSchema('crm', trino);
  const table = name('order');
  const load = (objects: object[], options = {}) => ingest({ trino, table, source: { objects }, ...options });
  await run(
    `CALL crm.system.execute('CREATE SCHEMA ${table.schema}; CREATE TABLE ${table.schema}."order"
      ("group" smallint PRIMARY KEY, size integer CHECK (size > 0), doc jsonb, note text DEFAULT ''none'')')`,
  );
  await load([{ group: 1, size: 1, doc: { a: 1 } }]);
  const both = [1, 2].map((group) => ({ group, size: 5 }));
  await load(both, { mode: 'upsert', key: ['group'] });
  await expect(load([{ group: 3, size: 0 }], { mode: 'replace' })).rejects.toThrow('check constraint');
  await expect(load([{ group: null }])).rejects.toThrow('NOT NULL');
  expect(await lines('SELECT * FROM $."order"')).toEqual(['1|5|{"a":1}|none', '2|5|null|none']);
  await load([{ group: 3, size: 3 }], { mode: 'replace' });
  expect(await lines('SELECT "group", size FROM $."order"')).toEqual(['3|3']);
  expect(await lines('SHOW TABLES FROM $')).toEqual(['order']);
  const appends = scratchSchema('crm', trino);
  await checkRepeatedAppends(appends, /CREATE TABLE \S+"ldk_commit_/);
  expect(await appends.lines('SHOW TABLES FROM $')).toEqual(['order']);
  if (!THOROUGH) return;

  const history = { idColumns: ['id'], source: name('changes'), table: name('history') };
  for (const day of ['2026-01-01', '2026-01-02']) {
    await ingest({
      trino,
      table: history.source,
      source: { objects: [{ id: 1, updated_at: day, v: `v${day}` }] },
    });
    await scd2({ trino, ...history });
  }
  expect(await lines('SELECT active_to FROM $.history')).toEqual(['2026-01-02', '9999-12-31']);
}
