import { cpSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { findRecord, newRecord, recordDir, saveRecord } from '../../src/cluster/record.ts';
import { archivesDir } from '../../src/core/user-dirs.ts';
import { failedUp, killNodes, status, up } from '../support/cluster-commands.ts';
import { compose, docker, engineHost, hasDocker, testImage } from '../support/docker.ts';
import { runConsumer } from '../support/library.ts';
import { expectClosedToStrangers } from '../support/login.ts';
import { newProject, projectAt, type TestProject } from '../support/project-folder.ts';
import { THOROUGH } from '../support/thorough.ts';

// A start takes many seconds, so the tests of one runtime form a chain: each goes on from the one before.

const SECRET = `p$w \\ #"x' é日$1`;
const env = { LAKE_FOLDER: SECRET };

for (const runtime of ['native', 'docker'] as const) {
  describe.skipIf(runtime === 'docker' && !hasDocker)(`a ${runtime} cluster`, () => {
    let project: TestProject;
    let head: string;
    let first: { projectId: string; url: string; port: number };
    const inDocker = runtime === 'docker';
    // In Docker it means waiting for the first archive to be made.
    const checksArchive = inDocker ? THOROUGH : process.platform === 'linux';
    const isArchiveMade = async () =>
      inDocker
        ? (await docker('ps', '--quiet', '--filter', 'name=ldk-classes-')) === ''
        : readdirSync(archivesDir()).some((file) => /^476-\w+\.jsa$/.test(file));

    beforeAll(async () => {
      project = projectAt(newProject().root, env);
      head = `runtime: ${runtime}\ntrino: { workers: 1${inDocker ? `, image: "${await testImage()}"` : ''} }\n`;
      // Two catalogs over one folder that ldk does not host. The folder's name is the secret.
      project.write({
        'ldk.yaml': `${head}catalogs:
  theirs:
    properties: &lake
      connector.name: iceberg
      iceberg.catalog.type: TESTING_FILE_METASTORE
      fs.native-local.enabled: true
      local.location: ${inDocker ? '/data/trino' : newProject().root}
      hive.metastore.catalog.dir: "local:///{{ env_var('LAKE_FOLDER') }}"
  ours: { properties: *lake, writable: true }
`,
      });
    });
    afterAll(() => project.ldk('reset', '--yes'));

    test('is ready when up returns', async () => {
      const cluster = await up(project);
      first = cluster;
      expect(cluster).toMatchObject({ runtime, version: 476, started: ['coordinator', 'worker-1'] });
      expect(cluster.stderr).toContain('workers 1/1');
      await project.rows('CREATE SCHEMA lakehouse.kept');
      await project.rows('CREATE TABLE lakehouse.kept.t AS SELECT 42 AS answer');
      expect(await status(project)).toMatchObject({
        state: 'ready',
        workers: { active: 1, expected: 1 },
        catalogs: ['lakehouse', 'ours', 'theirs'],
      });
      expect((await project.ldk('env')).stdout).toContain(`export TRINO_PORT=${cluster.port}\n`);
    });

    test('listens on loopback only', async () => {
      const uris = await project.rows('SELECT http_uri FROM system.runtime.nodes');
      const ports = [first.port, ...(inDocker ? [] : uris.map(([uri]) => Number(new URL(`${uri}`).port)))];
      for (const port of ports) {
        expect(await accepts('127.0.0.1', port)).toBe(true);
        // A listener on every address would answer here too.
        expect(await accepts('127.0.0.2', port)).toBe(false);
      }
    });

    test('answers no client without the password', () => expectClosedToStrangers(project, !inDocker));

    test('gets a secret byte for byte, and writes it nowhere', async () => {
      await project.rows('CREATE SCHEMA ours.s');
      await project.rows('CREATE TABLE ours.s.t AS SELECT 1 AS a');
      expect((await project.rows('SELECT "$path" FROM ours.s.t'))[0]?.[0]).toContain(`local:///${SECRET}/s/`);
      const written = [join(project.root, '.ldk'), recordDir(first.projectId)].flatMap(textsUnder);
      expect(written.join()).toContain('${ENV:LAKE_FOLDER}');
      expect(written.join()).not.toContain('p$w');
      expect((await project.ldk('logs')).stdout).not.toContain('p$w');
    });

    test('may read a catalog that is not its own, and not change it', async () => {
      expect(await project.rows('SELECT a FROM theirs.s.t')).toEqual([[1]]);
      for (const statement of [
        'INSERT INTO theirs.s.t VALUES 2',
        'DELETE FROM theirs.s.t',
        'DROP TABLE theirs.s.t',
        'CREATE SCHEMA theirs.other',
        'CREATE VIEW theirs.s.v AS SELECT 1 AS a',
        'ALTER TABLE theirs.s.t EXECUTE optimize',
        'ALTER TABLE theirs.s.t EXECUTE expire_snapshots',
        "CALL theirs.system.unregister_table('s', 't')",
      ]) {
        await expect(project.rows(statement), statement).rejects.toThrow('Access Denied');
      }
      await project.rows('CREATE VIEW lakehouse.kept.v AS SELECT a FROM theirs.s.t');
      expect(await project.rows('SELECT * FROM lakehouse.kept.v')).toEqual([[1]]);
      await project.rows('DROP VIEW lakehouse.kept.v');
      const kill = "CALL system.runtime.kill_query('20200101_000000_00000_aaaaa', 'test')";
      await expect(project.rows(kill)).rejects.toThrow('not found');
    });

    test('restarts nothing when nothing has changed, even after .ldk is deleted', async () => {
      if (inDocker) await compose(project.root, env, 'up', '-d');
      else project.remove('.ldk');
      const before = (await project.ldk('logs', 'coordinator')).stdout.slice(0, 2000);
      expect(await up(project)).toMatchObject({ projectId: first.projectId, started: [] });
      expect(await project.rows('SELECT answer FROM lakehouse.kept.t')).toEqual([[42]]);
      expect((await project.ldk('logs', 'coordinator')).stdout).toContain(before);
    });

    test('follows a log until it is interrupted', async () => {
      const follower = project.spawn('logs', '--follow', '--tail', '1', 'coordinator');
      let shown = '';
      follower.stdout.on('data', (bytes) => (shown += bytes));
      await expect.poll(() => shown, { timeout: 10_000 }).not.toBe('');
      const failure = await project.rows('SELECT 1 / 0').catch((error) => error);
      await expect.poll(() => shown, { timeout: 10_000 }).toContain(failure.queryId);
      follower.kill('SIGINT');
      expect((await follower).exitCode).toBe(130);
      expect(shown).not.toContain('SERVER STARTED');
    });

    test.runIf(THOROUGH || inDocker)(
      'reports a dead worker, then starts only that one and a new one',
      async () => {
        await killNodes(project, 'worker-1');
        // Something else takes the dead container's address.
        const squat = ['run', '--detach', '--network', `ldk-${first.projectId}_default`];
        const squatter = inDocker && (await docker(...squat, await testImage(), 'sleep', '600'));
        onTestFinished(async () => void (squatter && (await docker('rm', '--force', squatter))));
        const { exitCode, stdout } = await project.ldk('status');
        expect(exitCode).toBe(1);
        expect(stdout).toMatch(/degraded.*worker-1 died/s);
        expect(await up(project, '--workers', '2')).toMatchObject({ started: ['worker-1', 'worker-2'] });
        expect(await project.rows('SELECT answer FROM lakehouse.kept.t')).toEqual([[42]]);
      },
    );

    test.runIf(THOROUGH || inDocker)('lets a worker go', async () => {
      expect(await up(project)).toMatchObject({ started: [] });
      expect((await status(project)).nodes.map(({ name }) => name)).toEqual(['coordinator', 'worker-1']);
      expect(await project.rows('SELECT answer FROM lakehouse.kept.t')).toEqual([[42]]);
    });

    test('does not belong to a copy of its folder', async () => {
      const copy = newProject();
      cpSync(project.root, copy.root, { recursive: true });
      expect((await copy.ldk('reset', '--yes')).exitCode).toBe(0);
      expect((await copy.ldk('env')).stderr).toContain('has not been started');
      expect((await status(project)).state).toBe('ready');
    });

    test('refuses another runtime or release before it boots', async () => {
      expect((await project.ldk('down')).stdout).toContain('Stopped 2 nodes');
      expect(await status(project)).toMatchObject({ state: 'stopped', nodes: [] });
      expect((await project.ldk('logs', 'worker-1')).stdout).toContain('SERVER STARTED');
      const other = await failedUp(project, '--runtime', inDocker ? 'native' : 'docker');
      expect(other.message).toContain(`data is in the ${runtime} runtime`);
      project.write({ 'ldk.yaml': 'trino:\n  version: 434\n' });
      expect(await failedUp(project)).toMatchObject({
        message: expect.stringContaining('by Trino 476'),
        line: 2,
      });
      expect((await status(project)).nodes).toEqual([]);
    });

    test.runIf(inDocker)(
      'refuses another Docker engine, which would seem to have lost the data',
      async () => {
        const record = await findRecord(project.root);
        expect(record.launch.engine).toEqual({
          host: await engineHost(),
          id: await docker('info', '-f', '{{.ID}}'),
        });
        // With one engine to test on, it is the record that moves: to a project of which this one has no volume.
        const elsewhere = newProject({ 'ldk.yaml': head });
        const engine = { host: 'unix:///other/docker.sock', id: 'other' };
        await saveRecord({ ...(await newRecord(elsewhere.root)), launch: { ...record.launch, engine } });
        expect((await failedUp(elsewhere)).message).toContain('engine that was at unix:///other/docker.sock');
        expect((await elsewhere.ldk('reset', '--yes')).stderr).toContain(
          'old containers and data stay there',
        );
        await saveRecord({ ...record, launch: { ...record.launch, engine } });
        expect((await status(project)).state).toBe('stopped');
      },
    );

    // Deaths in Docker have their own file.
    if (!inDocker) {
      test('names the line of a property that Trino rejects, within seconds', async () => {
        const catalog =
          'catalogs:\n  odd:\n    properties:\n      connector.name: tpch\n      tpch.colour: red\n';
        project.write({ 'ldk.yaml': head + catalog });
        const error = await failedUp(project, '--workers', '0');
        const reportedAt = Date.now();
        expect(error).toMatchObject({ file: 'ldk.yaml', line: 7 });
        expect(error.message).toMatch(
          /^coordinator died: the catalog odd did not load: .*'tpch.colour' was not used/,
        );
        const times = (await project.ldk('logs', 'coordinator')).stdout.match(/^\d{4}-\S+Z/gm) ?? [];
        expect(reportedAt - Date.parse(times.at(-1) ?? '')).toBeLessThan(5000);
      });
    }

    test('keeps its data through down and a move of its folder, and is started by the library', async () => {
      renameSync(project.root, `${project.root} moved é$x`);
      project = projectAt(`${project.root} moved é$x`);
      project.write({ 'ldk.yaml': head });
      project.write({
        'config.yaml': 'model_defaults: { dialect: trino }',
        'models/a.sql': 'MODEL (name kept.a, kind VIEW); SELECT answer FROM kept.t',
      });
      if (checksArchive) await expect.poll(isArchiveMade, { timeout: 120_000, interval: 500 }).toBe(true);
      const program = "import { start } from 'trino-ldk'; await start({ workers: 0 });";
      expect(await runConsumer(program, project.root)).toBe('');
      expect(await status(project)).toMatchObject({ state: 'ready', projectId: first.projectId });
      expect(await project.rows('SELECT answer FROM lakehouse.kept.a')).toEqual([[42]]);
    });

    test.runIf(checksArchive)('has started from the archive of classes', async () => {
      const handle = (await status(project)).nodes[0]?.handle ?? '';
      const mapped = inDocker
        ? await docker('exec', handle, 'cat', '/proc/1/maps')
        : readFileSync(`/proc/${handle.replace('pid ', '')}/maps`, 'utf8');
      expect(mapped).toContain(inDocker ? '/ldk-classes/classes.jsa' : archivesDir());
    });

    test.runIf(THOROUGH)('recovers from a reboot, and notices a vanished warehouse', async () => {
      await killNodes(project, 'coordinator');
      expect((await project.ldk('env')).stderr).toContain('not running');
      if (inDocker) {
        await docker('rm', (await status(project)).nodes[0]?.handle ?? '');
        await docker('volume', 'rm', `ldk-${first.projectId}-warehouse`);
      } else {
        rmSync(join(recordDir(first.projectId), 'data'), { recursive: true });
      }
      expect((await up(project, '--workers', '0')).stderr).toContain('warehouse has vanished');
      expect((await project.rows('SHOW SCHEMAS FROM lakehouse')).join()).not.toMatch(/kept|ldk_ready/);
    });

    test('is wiped by reset, but only with --yes', async () => {
      expect((await project.ldk('reset')).exitCode).toBe(2);
      expect((await status(project)).state).toBe('ready');
      expect((await project.ldk('reset', '--yes')).exitCode).toBe(0);
      expect(await accepts('127.0.0.1', first.port)).toBe(false);
      expect(readdirSync(recordDir(first.projectId))).not.toContain('data');
      for (const kind of inDocker
        ? [
            ['container', 'ls', '--all'],
            ['volume', 'ls'],
            ['network', 'ls'],
          ]
        : []) {
        expect(await docker(...kind)).not.toContain(first.projectId);
      }
    });
  });
}

function accepts(host: string, port: number) {
  return new Promise<boolean>((resolve) => {
    const socket = connect({ host, port, timeout: 2000 });
    const settle = (accepted: boolean) => () => {
      socket.destroy();
      resolve(accepted);
    };
    socket.on('connect', settle(true)).on('error', settle(false)).on('timeout', settle(false));
  });
}

/** Links are not followed: those of a native node lead into the Trino release. */
function textsUnder(dir: string): string[] {
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const path = join(dir, entry.name);
    if (entry.isDirectory()) return textsUnder(path);
    return entry.isFile() ? [readFileSync(path, 'utf8')] : [];
  });
}
