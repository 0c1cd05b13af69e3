import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { openRuntime } from '../../src/cluster/open-runtime.ts';
import { findRecord } from '../../src/cluster/record.ts';
import { readThrough } from '../support/clients.ts';
import { killNodes, status, up } from '../support/cluster-commands.ts';
import { hasDocker, testImage } from '../support/docker.ts';
import { seaweedfsImage } from '../support/machine/seaweedfs-image.ts';
import { model, withModelCommands } from '../support/models.ts';
import { newProject, projectAt } from '../support/project-folder.ts';
import { installPyiceberg, readWithPyiceberg } from '../support/pyiceberg.ts';
import { THOROUGH } from '../support/thorough.ts';

const SERVERS = ['iceberg-rest-catalog', 'seaweedfs-s3'];
const PEOPLE = [
  [1, 'Zoë'],
  [2, '日本'],
];
const FILES = {
  'config.yaml':
    'gateways: { local: { connection: { type: trino, catalog: lakehouse } } }\nmodel_defaults: { dialect: trino }\n',
  // Not listed in ldk.yaml, so an embedded catalog.
  'fixtures/shop/raw/people.csv': 'id,name\n1,Zoë\n2,日本\n',
  'fixtures/lakehouse/raw/kinds.csv': 'id\n7\n',
  'models/people.sql': model('gold.people', 'kind FULL', 'SELECT id, name AS "größe" FROM shop.raw.people'),
};

// Every `npm test` also runs some of the shared cluster's tests on a native one.
for (const runtime of ['native', 'docker'] as const) {
  const runs = runtime === 'docker' ? hasDocker : THOROUGH || !hasDocker;
  describe.runIf(runs)(`a lakehouse with local: rest (${runtime})`, () => {
    const inDocker = runtime === 'docker';
    const project = withModelCommands(newProject(FILES));
    const people = () => project.lines('SELECT "größe" FROM lakehouse.gold.people');
    const setting = async (key: string): Promise<string> =>
      JSON.parse((await project.succeed('env', '--json')).stdout)[`PYICEBERG_CATALOG__LAKEHOUSE__${key}`];

    beforeAll(async () => {
      const [trino, store] = inDocker
        ? [`image: ${await testImage()}`, `image: ${await seaweedfsImage()}`]
        : [];
      project.write({
        'ldk.yaml': `runtime: ${runtime}
trino: { workers: 0, ${trino ?? ''} }
catalogs:
  lakehouse: { type: iceberg, local: rest, ${store ?? ''} }
`,
      });
      await Promise.all([project.succeed('up'), installPyiceberg()]);
    });
    afterAll(() => project.ldk('reset', '--yes'));

    test('a first `up` builds the model and a fixture in S3, and a second starts nothing', async () => {
      expect(await project.lines('SELECT id FROM lakehouse.raw.kinds')).toEqual(['7']);
      expect(await people()).toEqual(['Zoë', '日本']);
      expect((await project.succeed('locate', 'gold.people')).stdout).toMatch(
        /^Table +ldk__gold\.people__\w+\nMetadata +s3:\/\/warehouse\/lakehouse\//m,
      );
      expect((await status(project)).nodes.map(({ name }) => name)).toEqual(['coordinator', ...SERVERS]);
      expect((await project.succeed('logs', 'seaweedfs-s3')).stdout).toContain('S3 API Server');
      expect((await up(project)).started).toEqual([]);
    });

    test('pyiceberg reads the model, and a table of the embedded catalog', async () => {
      expect(await readWithPyiceberg(project, 'gold.people', 'shop.raw.people')).toEqual([PEOPLE, PEOPLE]);
    });

    test.for(THOROUGH ? ['pyiceberg', 'duckdb'] : ['pyiceberg'])(
      '%s reads both with what `ldk connect` prints',
      async (client) => {
        expect(await readThrough[client](project, ['gold.people', 'shop.raw.people'])).toEqual([
          PEOPLE,
          PEOPLE,
        ]);
      },
    );

    test('the embedded catalog stays inside the warehouse', async () => {
      const { root } = newProject();
      await project.rows(
        `CREATE TABLE shop.raw.placed WITH (location = 'file://${root}/t') AS SELECT 1 AS a`,
      );
      expect(existsSync(join(root, 't'))).toBe(false);
      expect((await project.ldk('locate', 'shop.raw.placed')).stderr).toContain('only Trino can follow');
    });

    test('only the right secret gets a token, and only a token or a signature gets data', async () => {
      const [uri, credential, store] = await Promise.all(['URI', 'CREDENTIAL', 'S3__ENDPOINT'].map(setting));
      const [client_id = '', secret = ''] = String(credential).split(':');
      const login = (client_secret: string) =>
        fetch(`${uri}/v1/oauth/tokens`, {
          method: 'POST',
          body: new URLSearchParams({ grant_type: 'client_credentials', client_id, client_secret }),
        });
      const list = async (token: string) =>
        (await fetch(`${uri}/v1/namespaces`, { headers: { authorization: `Bearer ${token}` } })).status;
      const refused = await login('wrong');
      expect([refused.status, await refused.json()]).toMatchObject([401, { error: 'invalid_client' }]);
      const { access_token } = (await (await login(secret)).json()) as { access_token: string };
      expect([await list(access_token), await list('wrong'), await list('')]).toEqual([200, 401, 401]);
      expect((await fetch(`${store}/warehouse`)).status).toBe(403);
      if (!inDocker) {
        const { sparePorts } = await findRecord(project.root);
        const filer = sparePorts['seaweedfs-s3:filer.port'];
        expect((await fetch(`http://127.0.0.1:${filer}/buckets/warehouse/`)).status).toBe(404);
      }

      const generated = readdirSync(join(project.root, '.ldk'), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'));
      const shown = [...generated, (await project.succeed('logs')).stdout].join();
      for (const each of [secret, await setting('S3__SECRET_ACCESS_KEY')]) expect(shown).not.toContain(each);
    });

    test.runIf(THOROUGH)('holds a file of many parts, and names with any character', async () => {
      await project.rows('CREATE SCHEMA lakehouse."é t"');
      await project.rows(`CREATE TABLE lakehouse."é t"."a%b+c" AS
SELECT uuid() AS a FROM UNNEST(sequence(1, 10000)) x (i), UNNEST(sequence(1, 250)) y (j)`);
      expect(await project.lines('SELECT count(a) FROM lakehouse."é t"."a%b+c"')).toEqual(['2500000']);
      await project.rows('DROP SCHEMA lakehouse."é t" CASCADE');
    });

    test('a snapshot holds both servers, which then answer again', async () => {
      await project.succeed('snapshot', 'save', 'built');
      expect(await people()).toEqual(['Zoë', '日本']);
      const parts = readdirSync(join(project.root, '.state/snapshots/built')).join();
      for (const name of SERVERS) expect(parts).toContain(`${name}.tar`);
    });

    test.runIf(THOROUGH)('a restore brings back the catalog and the files', async () => {
      await project.rows('DROP SCHEMA lakehouse.ldk__gold CASCADE');
      await project.succeed('snapshot', 'restore', 'built', '--yes');
      expect(await people()).toEqual(['Zoë', '日本']);
      expect(await project.lines('SELECT count(name) FROM shop.raw.people')).toEqual(['2']);
    });

    test.each(THOROUGH ? SERVERS : ['seaweedfs-s3'])(
      'a dead %s is named, and `up` brings it back',
      async (name) => {
        await killNodes(project, name);
        const { exitCode, stderr } = await project.ldk('sql', 'CREATE TABLE gold.unwritten AS SELECT 1 AS a');
        expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`${name} died`)]);
        expect((await up(project)).started).toEqual([name]);
        expect(await people()).toEqual(['Zoë', '日本']);
      },
    );

    test('`down` stops both servers, and `reset` deletes their data', async () => {
      const { projectId = '' } = (await findRecord(project.root)) ?? {};
      const opened = await openRuntime(runtime, project.root, projectId);
      await project.succeed('down');
      expect(await opened.nodes()).toEqual([]);
      expect((await opened.volumes.list()).sort()).toEqual([...SERVERS, 'warehouse']);
      await project.succeed('reset', '--yes');
      expect(await opened.volumes.list()).toEqual([]);
    });

    test.runIf(THOROUGH)('the snapshot restores in another folder, under another home', async () => {
      const { root } = newProject();
      cpSync(project.root, root, { recursive: true, filter: (path) => basename(path) !== '.ldk' });
      const other = withModelCommands(projectAt(root, { XDG_DATA_HOME: join(newProject().root, 'é $x') }));
      onTestFinished(async () => void (await other.ldk('reset', '--yes')));
      await other.succeed('snapshot', 'restore', 'built', '--yes');
      await other.succeed('up', '--no-models');
      await other.succeed('sql', 'CREATE TABLE shop.raw.copy AS SELECT * FROM shop.raw.people');
      expect(await readWithPyiceberg(other, 'gold.people', 'shop.raw.copy')).toEqual([PEOPLE, PEOPLE]);
    });
  });
}
