import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { strFromU8, unzipSync } from 'fflate';
import { beforeEach, expect, test } from 'vitest';
import { jarsInUse } from '../../src/cluster/jars-in-use.ts';
import { jarsOf } from '../../src/cluster/java/java-module.ts';
import { KORALIUM } from '../../src/cluster/java/koralium.ts';
import { findRelease } from '../../src/cluster/programs/trino.ts';
import { jarsHome } from '../../src/cluster/programs/trino-jars.ts';
import { silentProgress } from '../../src/core/progress.ts';
import { releasesDir, userCacheDir } from '../../src/core/user-dirs.ts';
import { projectAt } from '../support/project-folder.ts';
import { onlyCommands, scratchProject, setVariable } from '../support/scratch-project.ts';

// test/lifecycle/trino-jars.test.ts has the real Maven and Trino. This stand-in fails on demand.
const MVN = `case "$*" in *--strict-checksums*) ;; *) exit 1;; esac
case "$*" in *tar.gz*)
  mkdir -p trino-server-476/lib; touch trino-server-476/lib/trino-main-476.jar
  exec tar -czf trino-server-476.tar.gz trino-server-476
esac
cat part-*/pom.xml | grep -oE '[^>]+\\.jar' | tee -a "$XDG_CACHE_HOME/asked" | xargs touch`;

const LAKEHOUSE = { name: 'lakehouse', kind: 'iceberg' };
const outside = (connector: string, properties = {}) => ({
  name: 'outside',
  kind: 'properties',
  properties: { 'connector.name': connector, ...properties },
});
const homeFor = async (catalogs, signal = new AbortController().signal) => {
  const request = { version: 476, image: undefined, etcDir: undefined, home: undefined };
  const jars = (version) => jarsInUse(catalogs, version);
  return (await findRelease({ ...request, jars }, { progress: silentProgress, signal })).home;
};
const wholeHome = () => join(releasesDir(), '476');

/** The JARs that Maven has been asked for since the last call. */
function asked() {
  const file = join(userCacheDir(), '../asked');
  const names = readFileSync(file, 'utf8').trim().split('\n');
  rmSync(file);
  return names;
}

beforeEach(() => {
  setVariable('XDG_CACHE_HOME', scratchProject().root);
  setVariable('JAVA_HOME', scratchProject({ release: 'JAVA_VERSION="25.0.1"\n' }).root);
  onlyCommands({ mvn: MVN });
});

test('fetches each JAR in use once, adds what a new catalog lacks, and then needs no client', async () => {
  const home = await homeFor([LAKEHOUSE]);
  const first = asked();
  expect(first).toEqual([...new Set(first)]);
  expect(readdirSync(join(home, 'plugin')).join(' ')).toBe(
    'functions-python geospatial iceberg ml teradata-functions',
  );
  const services = unzipSync(readFileSync(join(home, 'plugin/iceberg/trino-iceberg-services.jar')));
  expect(strFromU8(services['META-INF/services/io.trino.spi.Plugin'])).toContain('IcebergPlugin');

  const catalogs = [LAKEHOUSE, outside('postgresql'), outside('a_plugin_of_the_project')];
  expect(await homeFor(catalogs)).toBe(home);
  expect(asked().filter((name) => name.startsWith('io.trino_trino-p'))).toEqual([
    'io.trino_trino-password-authenticators-476.jar',
    'io.trino_trino-plugin-toolkit-476.jar',
    'io.trino_trino-postgresql-476.jar',
  ]);
  onlyCommands({});
  expect(await homeFor(catalogs)).toBe(home);
});

test("takes of other plugins only the JARs that one of ldk's own is built from", async () => {
  const home = await homeFor([outside('koralium')]);
  const patterns = jarsOf(KORALIUM).filter((pattern) => pattern.startsWith('plugin/redis/'));
  expect(readdirSync(join(home, 'plugin/redis'))).toHaveLength(patterns.length);
});

test.each([
  outside('kafka'),
  outside('hive', { 'fs.hadoop.enabled': 'true' }),
  outside('delta_lake', { 'fs.cache.enabled': 'true' }),
  outside('iceberg', { 'iceberg.snowflake-catalog.account-uri': 'jdbc:snowflake://x' }),
])('takes the whole release for $properties', async (catalog) => {
  expect(await homeFor([LAKEHOUSE, catalog])).toBe(wholeHome());
});

test('uses a whole release that is at hand', async () => {
  projectAt(wholeHome()).write({ 'lib/trino-main-476.jar': '' });
  expect(await homeFor([LAKEHOUSE])).toBe(wholeHome());
  expect(readdirSync(releasesDir())).toEqual(['476']);
});

test("takes the whole release from a mirror that lacks Trino's own JARs, before any other's", async () => {
  onlyCommands({ mvn: `${MVN}; echo '[ERROR] Could not find artifact'; exit 1` });
  expect(await homeFor([LAKEHOUSE])).toBe(wholeHome());
  expect(asked().filter((name) => !name.startsWith('io.trino_'))).toEqual([]);
  expect(readdirSync(releasesDir())).toEqual(['476']);
});

test('keeps nothing of an interrupted download, and completes one that was killed', async () => {
  onlyCommands({ mvn: `${MVN}; exec sleep 60` });
  const interrupt = new AbortController();
  const finding = homeFor([LAKEHOUSE], interrupt.signal);
  await expect.poll(() => existsSync(join(userCacheDir(), '../asked'))).toBe(true);
  interrupt.abort();
  await expect(finding).rejects.toMatchObject({ name: 'AbortError' });
  expect(readdirSync(releasesDir())).toEqual([]);

  onlyCommands({ mvn: MVN });
  const jar = 'io.trino_trino-spi-476.jar';
  const path = join(await homeFor([LAKEHOUSE]), 'lib', jar);
  asked();
  rmSync(path);
  projectAt(`${jarsHome(476)}.partial`).write({ [jar]: 'half' });
  await homeFor([LAKEHOUSE]);
  expect([asked(), readFileSync(path, 'utf8')]).toEqual([[jar], '']);
});

test('takes no JAR from the Maven of a killed ldk, which goes on writing', async () => {
  onlyCommands({ mvn: `${MVN}; pwd >"$XDG_CACHE_HOME/earlier"` });
  const jar = 'io.trino_trino-spi-476.jar';
  const path = join(await homeFor([LAKEHOUSE]), 'lib', jar);
  rmSync(path);
  const earlier = '"$(cat "$XDG_CACHE_HOME/earlier")"';
  onlyCommands({ mvn: `${MVN}; mkdir -p ${earlier}; echo half >${earlier}/${jar}` });
  await homeFor([LAKEHOUSE]);
  expect(readFileSync(path, 'utf8')).toBe('');
});
