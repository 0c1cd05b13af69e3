import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { strFromU8, unzipSync } from 'fflate';
import type { JarList } from '../../src/cluster/programs/trino-jars.ts';

/** Those that ldk itself uses, and the commonest connectors whose JARs are all on Maven Central. */
const PLUGINS = [
  ...['functions-python', 'geospatial', 'ml', 'password-authenticators', 'teradata-functions'],
  ...['bigquery', 'iceberg', 'mysql', 'postgresql', 'redis', 'tpch'],
  ...['blackhole', 'delta-lake', 'hive', 'jmx', 'mariadb', 'memory', 'oracle', 'sqlserver', 'tpcds'],
];

/** What src/cluster/jars-in-use.ts takes the whole release for. */
const LEFT_OUT = /^hdfs$|_rocksdbjni-|_snowflake-jdbc-/;

/** A release shortens the group in a long name, or drops it. The first that starts the artifact's name gives it. */
const GROUPS = Object.entries({
  'detector-resources': 'com.google.cloud.opentelemetry',
  'google-api-services': 'com.google.apis',
  'gapic-google': 'com.google.api.grpc',
  'grpc-google': 'com.google.api.grpc',
  'proto-google': 'com.google.api.grpc',
  'jackson-dataformat': 'com.fasterxml.jackson.dataformat',
  'jackson-datatype': 'com.fasterxml.jackson.datatype',
  'jackson-jakarta-rs': 'com.fasterxml.jackson.jakarta.rs',
  'jackson-module': 'com.fasterxml.jackson.module',
  'jersey-container': 'org.glassfish.jersey.containers',
  microprofile: 'org.eclipse.microprofile.openapi',
  netty: 'io.netty',
  'opentelemetry-aws-xray': 'io.opentelemetry.contrib',
  'opentelemetry-gcp': 'io.opentelemetry.contrib',
  'opentelemetry-exporter': 'io.opentelemetry',
  'opentelemetry-extension': 'io.opentelemetry',
  'opentelemetry-sdk': 'io.opentelemetry',
  'opentelemetry-semconv': 'io.opentelemetry.semconv',
  opentelemetry: 'io.opentelemetry.instrumentation',
  prometheus: 'io.prometheus',
});

const VERSION = /v\d-rev\d+-[\d.]+|\d[\w.]*(?:-(?:\d+|alpha|beta[.\d]*|GA|jre))?/.source;
const FILE_NAME = new RegExp(`^(?:([\\w.-]+?)_(?!64))?(.+?)-(${VERSION})(?:-([a-z][\\w-]*))?\\.jar$`);

/** What the whole release at `home` has in `lib` and the listed plugins. */
export function jarListOf(home: string): JarList {
  const filesIn = (folder: string) =>
    readdirSync(join(home, folder === 'lib' ? '' : 'plugin', folder)).sort();
  const all = readdirSync(join(home, 'plugin')).sort();
  const [jars, plugins] = [new Map<string, string[]>(), {}];
  for (const folder of ['lib', ...PLUGINS.toSorted()]) {
    for (const name of filesIn(folder).filter((name) => !LEFT_OUT.test(name))) {
      if (name.endsWith('-services.jar')) plugins[folder] = mainClassIn(join(home, 'plugin', folder, name));
      else {
        const coordinates = coordinatesOf(name);
        jars.set(coordinates, [...(jars.get(coordinates) ?? []), folder]);
      }
    }
  }
  return {
    unlisted: all.filter((name) => !PLUGINS.includes(name)),
    plugins,
    jars: Object.fromEntries([...jars.keys()].sort().map((key) => [key, jars.get(key).join(' ')])),
  };
}

function mainClassIn(jar: string) {
  return strFromU8(unzipSync(readFileSync(jar))['META-INF/services/io.trino.spi.Plugin']).trim();
}

function coordinatesOf(name: string) {
  const [, written = '...', artifact, version, classifier] = FILE_NAME.exec(name);
  const group = written.includes('...') ? GROUPS.find(([start]) => artifact.startsWith(start))?.[1] : written;
  if (!group) throw new Error(`Add the group of ${name}.`);
  return [group, artifact, version, classifier].filter(Boolean).join(':');
}
