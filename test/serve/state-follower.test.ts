import { once } from 'node:events';
import { copyFileSync, rmSync } from 'node:fs';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { loadConfig } from '../../src/project/config/config.ts';
import { followState } from '../../src/serve/state-follower.ts';
import { PACKAGE_ROOT } from '../support/project-folder.ts';
import { scratchProject } from '../support/scratch-project.ts';

// DuckDB's lock holds only between processes. This one waits a second for the file, where ldk waits five.
const WRITER = `
  import { setTimeout as sleep } from 'node:timers/promises';
  import { DuckDBInstance } from '@duckdb/node-api';
  const db = await (await DuckDBInstance.create(':memory:')).connect();
  const attach = (tries) => db.run("ATTACH '" + process.argv[1] + "' AS state").catch(async (error) => {
    if (tries === 0) throw error;
    await sleep(10).then(() => attach(tries - 1));
  });
  for (let round = 1; round <= 5; round++) {
    await attach(100);
    await db.run("INSERT INTO state.ldk.records VALUES ('fixtures', 'k" + round + "', '1')");
    console.log(round);
    await sleep(100);
    await db.run('DETACH state');
    await sleep(25);
  }`;

async function follow() {
  const config = await loadConfig(scratchProject().root);
  return { follower: followState(config), path: config.statePath };
}

it('sees each commit of another process, and never locks it out, however often it is asked', async () => {
  const { follower, path } = await follow();
  await follower.withStore((store) => store.migrate());
  const writer = execa(process.execPath, ['--input-type=module', '-e', WRITER, path], { cwd: PACKAGE_ROOT });
  let committed = 0;
  writer.stdout.on('data', (line) => (committed = Number(String(line).trim().at(-1))));
  await once(writer.stdout, 'data');
  const ask = async (read) => {
    while (writer.exitCode === null) {
      const least = committed;
      expect((await read()).fixtures.size).toBeGreaterThanOrEqual(least);
      await new Promise((resolve) => setTimeout(resolve, 2));
    }
  };
  const throughStore = () => follower.withStore((store) => store.read());
  await Promise.all([writer, ...[follower.read, follower.read, throughStore, throughStore].map(ask)]);
  expect((await follower.read()).fixtures.size).toBe(5);
});

it('reads the file again only when it is written, put back or removed', async () => {
  const { follower, path } = await follow();
  const write = (record: string) =>
    follower.withStore((store) => store.write([{ collection: 'fixtures', key: 'k', record }]));
  const value = async () => (await follower.read()).fixtures.get('k');
  expect(await value()).toBeUndefined();
  await follower.withStore((store) => store.migrate());
  await write('first');
  await follower.withStore((store) => store.qualityHistory('prod'));
  const state = await follower.read();
  await follower.withStore((store) => store.qualityHistory('prod'));
  expect(await follower.read()).toBe(state);

  copyFileSync(path, `${path}.saved`);
  await write('later');
  expect(await value()).toBe('later');
  await follower.idle();
  copyFileSync(`${path}.saved`, path);
  expect(await value()).toBe('first');
  await follower.idle();
  rmSync(path);
  expect(await value()).toBeUndefined();
});
