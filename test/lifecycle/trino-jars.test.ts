import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { jarsFromMaven } from '../../src/cluster/programs/clients.ts';
import { jarListFile } from '../../src/cluster/programs/trino-jars.ts';
import { DEFAULT_VERSION } from '../../src/cluster/render/versions.ts';
import { up } from '../support/cluster-commands.ts';
import { jarListOf } from '../support/jar-list.ts';
import { projectAt } from '../support/project-folder.ts';
import { trinoRelease } from '../support/release.ts';
import { scratchProject } from '../support/scratch-project.ts';
import { THOROUGH } from '../support/thorough.ts';

const settings = (dataDir: string) => `runtime: native
trino: { workers: 0 }
catalogs:
  lakehouse: { type: iceberg }
  tpch: { type: tpch }
${['hive', 'delta_lake'].map((connector) => onLocalFiles(connector, dataDir)).join('\n')}
`;

function onLocalFiles(connector: string, dataDir: string) {
  const properties = {
    'connector.name': connector,
    'hive.metastore': 'file',
    'hive.metastore.catalog.dir': `local:///${connector}`,
    'fs.native-local.enabled': 'true',
    'local.location': dataDir,
  };
  return `  ${connector}: ${JSON.stringify({ properties, writable: true })}`;
}

test('the list of JARs is that of the release', async () => {
  const list = jarListOf((await trinoRelease(DEFAULT_VERSION)).home);
  await expect(`${JSON.stringify(list, undefined, 2)}\n`).toMatchFileSnapshot(jarListFile(DEFAULT_VERSION));
});

test('Maven gives the very JARs that the release holds', async () => {
  const { home } = await trinoRelease(476);
  const scratch = scratchProject().root;
  const names = new Map([
    ['io.airlift:slice:2.3', 'io.airlift_slice-2.3.jar'],
    ['com.nimbusds:oauth2-oidc-sdk:11.25:jdk11', 'com.nimbusds_oauth2-oidc-sdk-11.25-jdk11.jar'],
  ]);
  const shown = [];
  const step = { update: (text) => shown.push(text) };
  await jarsFromMaven(names, { scratch, step, signal: new AbortController().signal });
  for (const name of names.values())
    expect(readFileSync(join(scratch, name)).equals(readFileSync(join(home, 'lib', name))), name).toBe(true);
  expect(shown.at(-1)).toBe('downloading JAR 2/2 with mvn');
});

test.runIf(THOROUGH)('a Trino of only the JARs in use writes and reads each format', async () => {
  const { home, java } = await trinoRelease(DEFAULT_VERSION);
  const [cache, repository] = [scratchProject().root, scratchProject().root];
  copyOwnJars(home, repository);
  const project = projectAt(scratchProject({ 'ldk.yaml': settings(scratchProject().root) }).root, {
    XDG_CACHE_HOME: cache,
    JAVA_HOME: dirname(dirname(java.path)),
    MAVEN_OPTS: `${process.env.MAVEN_OPTS ?? ''} -Dmaven.repo.local=${repository}`,
  });
  onTestFinished(async () => void (await project.ldk('reset', '--yes')));
  await up(project);
  expect(readdirSync(join(cache, 'ldk/trino'))).toEqual([`${DEFAULT_VERSION}-jars`]);
  for (const catalog of ['lakehouse', 'hive', 'delta_lake']) {
    await project.rows(`CREATE SCHEMA ${catalog}.s`);
    await project.rows(`CREATE TABLE ${catalog}.s.t AS SELECT name FROM tpch.tiny.region`);
    expect(await project.rows(`SELECT min(name) FROM ${catalog}.s.t`)).toEqual([['AFRICA']]);
  }
  const functions = "SELECT to_char(TIMESTAMP '2020-01-02 00:00', 'yyyy'), ST_AsText(ST_Point(1, 2))";
  expect(await project.rows(functions)).toEqual([['2020', 'POINT (1 2)']]);
});

/** Into a local repository of Maven's, since a mirror may lack some, and ldk would then take the whole release. */
function copyOwnJars(home: string, repository: string) {
  for (const path of readdirSync(home, { recursive: true, encoding: 'utf8' })) {
    const [, artifact, version] = /^io\.trino_(.+?)-(\d.*)\.jar$/.exec(basename(path)) ?? [];
    if (artifact)
      cpSync(join(home, path), join(repository, 'io/trino', artifact, version, `${artifact}-${version}.jar`));
  }
}
