import { cpSync, existsSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findRecord, recordDir, saveRecord, undoDir } from '../../../src/cluster/record.ts';
import { eraseCluster } from '../../../src/cluster/stop.ts';
import { silentProgress } from '../../../src/core/progress.ts';
import { DuckDbFile } from '../../../src/engine/state/duckdb-file.ts';
import { duckDbState, eraseState } from '../../../src/engine/state/duckdb-state.ts';
import { put } from '../../../src/engine/state/state-store.ts';
import { betweenWrites } from '../../../src/workflows/snapshot/between-writes.ts';
import { partFile, writeManifest, writePart } from '../../../src/workflows/snapshot/manifest.ts';
import { recoverRestore } from '../../../src/workflows/snapshot/recover.ts';
import {
  deleteSnapshot,
  existingFolder,
  listSnapshots,
  snapshotFolder,
} from '../../../src/workflows/snapshot/store.ts';
import { scratchProject, setVariable } from '../../support/scratch-project.ts';
import { snapshotsOf, stoppedProject } from '../../support/stopped-project.ts';

const { signal } = new AbortController();

/** The snapshot `one` holds `saved`, and the project has moved on to `present`. */
async function changedSinceSaving(launch = {}) {
  const project = await stoppedProject(launch);
  await project.change('one');
  const [saved, snapshot] = [await project.contents(), await project.save('one')];
  await project.change('two');
  return { project, snapshot, saved, present: await project.contents() };
}

test("brings back every kind of data, also after a reset, and leaves others' tables in the state file", async () => {
  const { project, saved, present } = await changedSinceSaving();
  expect(present).not.toEqual(saved);
  const inStateFile = (statement: string) => {
    const file = new DuckDbFile(project.config.statePath);
    return file
      .transaction(async (db) => (await db.runAndReadAll(statement)).getRows())
      .finally(() => file.close());
  };
  await inStateFile('CREATE TABLE main.theirs AS SELECT 1 AS a');
  await project.restore('one');
  expect(await project.contents()).toEqual(saved);
  expect(await inStateFile('FROM main.theirs')).toEqual([[1]]);
  expect(existsSync(undoDir(project.projectId))).toBe(false);

  await eraseCluster(project.root, silentProgress);
  await eraseState(project.config.statePath);
  await expect(project.save('empty')).rejects.toThrow('no warehouse to save');
  await project.restore('one');
  expect(await project.contents()).toEqual(saved);
  expect((await findRecord(project.root))?.launch).toMatchObject({
    runtime: 'native',
    release: 476,
    pinned: true,
  });
});

test('any text is a name, and stays inside the folder of snapshots', async () => {
  const { project, snapshot, present } = await changedSinceSaving();
  const names = ['..', '../x', '.draft', "Zoë's 100% $(run)", '%2e', '日'.repeat(64), 'One'];
  for (const name of names) expect(dirname((await project.save(name)).dir)).toBe(dirname(snapshot.dir));
  expect((await listSnapshots(project.root)).map(({ name }) => name)).toEqual(['one', ...names]);
  for (const name of ['', ' ', 'a\nb', 'x'.repeat(65)])
    expect(() => snapshotFolder(project.root, name)).toThrow('cannot be the name');
  await deleteSnapshot(project.root, await existingFolder(project.root, '..'));
  await expect(project.restore('..')).rejects.toThrow("There is no snapshot '..'");

  const { dir, manifest } = await project.save('one');
  expect(readdirSync(dir).sort()).toEqual([...manifest.parts.map(partFile), 'snapshot.json'].sort());
  await project.change('three');
  await project.restore('one');
  expect(await project.contents()).toEqual(present);
});

describe.each<[string, (path: string) => unknown]>([
  ['missing', rmSync],
  ['empty', (path) => truncateSync(path, 0)],
  ['cut short', (path) => truncateSync(path, 20_000)],
  ['garbage', (path) => writeFileSync(path, 'garbage'.repeat(9_000))],
  [
    'not JSON inside',
    (path) => {
      const file = new DuckDbFile(path);
      return file
        .transaction((db) => db.run("UPDATE ldk.records SET body = '{'"))
        .finally(() => file.close());
    },
  ],
])('with a state file that is %s', (_, damage) => {
  test('a restore works, and so does the undoing of one that was killed', async () => {
    const { project, saved, snapshot } = await changedSinceSaving();
    await damage(project.config.statePath);
    await project.restore('one');
    expect(await project.contents()).toEqual(saved);

    await project.change('three');
    const record = await findRecord(project.root);
    cpSync(snapshot.dir, undoDir(project.projectId), { recursive: true });
    await saveRecord({ ...record, restoring: { snapshot: 'gone', before: record.launch } });
    await damage(project.config.statePath);
    await recoverRestore(project.root, { progress: silentProgress, signal });
    expect(await project.contents()).toEqual(saved);
  });
});

describe('a restore changes nothing', () => {
  test('if any file is missing, cut short or altered', async () => {
    const { project, snapshot, present } = await changedSinceSaving();
    expect(readdirSync(snapshot.dir)).toHaveLength(6);
    for (const file of readdirSync(snapshot.dir)) {
      const path = join(snapshot.dir, file);
      const good = readFileSync(path);
      const altered = Buffer.from(good);
      altered[good.indexOf(file === 'snapshot.json' ? '476' : 'one')] ^= 1;
      for (const bytes of [undefined, good.subarray(0, good.length >> 1), altered]) {
        if (bytes) writeFileSync(path, bytes);
        else rmSync(path);
        await expect(project.restore('one')).rejects.toThrow(`The snapshot 'one' is damaged: ${file}`);
      }
      writeFileSync(path, good);
    }
    expect(await project.contents()).toEqual(present);
    writeFileSync(join(snapshot.dir, 'snapshot.json'), '{"format": 2}');
    expect(await listSnapshots(project.root)).toMatchObject([
      { name: 'one', problem: { message: expect.stringContaining('newer ldk') } },
    ]);
  });

  test('if it fails half way', async () => {
    const { project, snapshot, present } = await changedSinceSaving();
    const broken = await writePart(snapshot.dir, 'postgres-x.tar', [Buffer.alloc(600, 'x')], signal);
    await writeManifest(snapshot.dir, { ...snapshot.manifest, parts: [...snapshot.manifest.parts, broken] });
    await expect(project.restore('one')).rejects.toThrow('TAR_');
    expect(await project.contents()).toEqual(present);
    expect((await findRecord(project.root))?.restoring).toBeUndefined();
  });

  test('for another runtime, release or state format', async () => {
    const { project, snapshot, present } = await changedSinceSaving();
    for (const [change, message] of [
      [{ runtime: 'docker' }, 'is of the docker runtime, and this project uses native'],
      [{ release: 434 }, 'written by Trino 434, and this project uses 476'],
      [{ stateFormat: 999 }, 'newer ldk'],
      [{ projectId: '0123abcd' }, 'another project (0123abcd), and this one has data'],
    ] as const) {
      await writeManifest(snapshot.dir, { ...snapshot.manifest, ...change });
      await expect(project.restore('one')).rejects.toThrow(message);
    }
    expect(await project.contents()).toEqual(present);
    await writeManifest(snapshot.dir, snapshot.manifest);
    await eraseCluster(project.root, silentProgress);
    for (const settings of ['runtime: docker', 'trino: { version: 434 }']) {
      project.write({ 'ldk.yaml': `\n${settings}` });
      await expect(project.restore('one')).rejects.toMatchObject({ place: { file: 'ldk.yaml', line: 2 } });
    }
  });

  test("in a copy of the project's folder", async () => {
    const { project, present } = await changedSinceSaving();
    const copy = scratchProject();
    cpSync(project.root, copy.root, { recursive: true });
    await expect(snapshotsOf(copy.root).restore('one')).rejects.toThrow(`saved in ${project.root}`);
    expect(await project.contents()).toEqual(present);
  });
});

test("a project is not saved with models outside its warehouse, nor restored over another's state", async () => {
  const { project } = await changedSinceSaving();
  const shared = join(scratchProject().root, 'state.db');
  const store = duckDbState(shared);
  await store.migrate();
  project.write({
    'config.yaml': `gateways: { a: { connection: { type: trino }, state_connection: { type: duckdb, database: ${shared} } } }`,
    'ldk.yaml': 'catalogs: { ram: { properties: { connector.name: memory }, writable: true } }',
  });
  await store
    .write([put('tables', 't', { name: { catalog: 'ram' }, model: 'ram.s.m' })])
    .finally(store.close);
  await expect(project.save('two')).rejects.toThrow('ram.s.m is built in a catalog that ldk does not host');
  await store.write([put('owner', 'owner', { projectId: '0123abcd' })]).finally(store.close);
  await expect(project.restore('one')).rejects.toThrow('belongs to another ldk project');
});

test.each([476, 434])('on a machine that does not know the project (Trino %i)', async (release) => {
  const { project, saved } = await changedSinceSaving({ release });
  const oldPath = join(recordDir(project.projectId), 'data');
  await eraseCluster(project.root, silentProgress);
  setVariable('XDG_DATA_HOME', scratchProject().root);
  if (release === 434) return expect(project.restore('one')).rejects.toThrow(`files under ${oldPath}`);
  await project.restore('one');
  expect((await findRecord(project.root))?.projectId).toBe(project.projectId);
  expect(await project.contents()).toEqual(saved);
});

test('a killed restore that cannot be undone is finished, or else blocks all but reset', async () => {
  const { project, snapshot, saved } = await changedSinceSaving();
  const interrupt = async () =>
    saveRecord({ ...(await findRecord(project.root)), restoring: { snapshot: 'one' } });
  await interrupt();
  await recoverRestore(project.root, { progress: silentProgress, signal });
  expect(await project.contents()).toEqual(saved);
  await interrupt();
  await deleteSnapshot(project.root, snapshot);
  await expect(project.save('two')).rejects.toThrow('neither undone nor finished');
  await eraseCluster(project.root, silentProgress);
  expect((await findRecord(project.root))?.restoring).toBeUndefined();
});

describe('a copy of a running cluster', () => {
  /** Each copy sees one more of the statements arrive. A real server cannot be made to time them so. */
  async function copiesNeeded(...arriving: string[]) {
    const rows = [['old', 'ldk', true, 'DROP TABLE t']];
    let copies = 0;
    return betweenWrites({ query: async () => ({ rows }) }, signal, async () => {
      const text = arriving[copies++];
      if (text) rows.push([`q${copies}`, 'dbeaver', true, text]);
      if (text?.startsWith('DROP')) throw new Error('A file has gone.');
      return copies;
    });
  }

  test('is kept beside reads, and made again after a write', async () => {
    for (const read of [
      '/* a */ (select 1)',
      '-- INSERT\nSHOW TABLES',
      "EXECUTE IMMEDIATE 'SELECT ?' USING 1",
    ])
      expect(await copiesNeeded(read), read).toBe(1);
    for (const write of [
      '-- SELECT\nINSERT INTO t VALUES 1',
      'DROP TABLE t',
      'EXPLAIN ANALYZE DELETE FROM t',
      'EXECUTE p',
    ])
      expect(await copiesNeeded(write), write).toBe(2);
    await expect(copiesNeeded('COMMIT', 'COMMIT', 'COMMIT')).rejects.toThrow(
      'dbeaver is writing to the cluster (query q3)',
    );
  });
});
