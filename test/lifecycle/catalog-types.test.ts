import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { localCluster } from '../../src/cluster/connect.ts';
import { writeGeneratedFiles } from '../../src/cluster/generated-files.ts';
import { NativeRuntime } from '../../src/cluster/native/native-runtime.ts';
import { waitUntilReady } from '../../src/cluster/readiness/readiness.ts';
import { recordDir } from '../../src/cluster/record.ts';
import { silentProgress as progress } from '../../src/core/progress.ts';
import { describedStack } from '../support/described-stack.ts';
import { everySource } from '../support/every-source.ts';
import { freePort, listen } from '../support/listener.ts';
import { newProject } from '../support/project-folder.ts';
import { THOROUGH } from '../support/thorough.ts';

// `ldk up` would ask each catalog for its schemas, and BigQuery's address cannot be set. So the node is
// started here without that gate, and only the Iceberg catalog is asked.
test.runIf(THOROUGH)('Trino accepts the keys of every type of catalog', async () => {
  const tokens = new Set<string | undefined>();
  const port = await listen(({ url = '', headers }, response) => {
    tokens.add(headers.authorization);
    const namespaces = url.includes('parent=') ? [] : [['sales']];
    response.setHeader('Content-Type', 'application/json');
    response.end(JSON.stringify(url.includes('/config') ? { defaults: {}, overrides: {} } : { namespaces }));
  });
  const sources = everySource(port);
  const { root } = newProject({
    ...sources,
    'config.yaml': '',
    'ldk.yaml': `trino: { workers: 0 }\n${sources['ldk.yaml']}`,
  });
  const folder = randomBytes(4).toString('hex');
  const runtime = new NativeRuntime(root, folder);
  onTestFinished(async () => {
    await runtime.stop();
    rmSync(recordDir(folder), { recursive: true, force: true });
  });
  const { stack, secrets, files } = await describedStack(root, runtime, await freePort(), {
    coordinator: await freePort(),
  });
  await writeGeneratedFiles(root, stack.projectId, files);
  await runtime.start(stack, secrets);
  const signal = AbortSignal.timeout(200_000);
  const cluster = localCluster(stack, { signal });
  await waitUntilReady({ cluster, stack, runtime, started: [], catalogs: [], secrets, progress, signal });

  const { rows } = await cluster.trino.query(
    'SELECT catalog_name, connector_name FROM system.metadata.catalogs',
  );
  expect(Object.fromEntries(rows)).toEqual({
    system: 'system',
    lakehouse: 'iceberg',
    on_s3: 'iceberg',
    on_abfss: 'iceberg',
    on_gcs: 'iceberg',
    pg: 'postgresql',
    my: 'mysql',
    ms: 'sqlserver',
    snow: 'snowflake',
    snow_key: 'snowflake',
    big: 'bigquery',
    delta: 'delta_lake',
  });
  expect((await cluster.trino.query('SHOW SCHEMAS FROM on_s3')).rows).toContainEqual(['sales']);
  expect([...tokens]).toEqual(['Bearer hush-token']);
  expect(await runtime.log('coordinator')).not.toContain('hush');
});
