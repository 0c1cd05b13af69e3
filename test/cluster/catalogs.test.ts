import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { hideSecrets, knownSecrets } from '../../src/cluster/login/secrets.ts';
import { conceal, resolveVariables } from '../../src/project/catalogs/variables.ts';
import { loadSettings } from '../../src/project/settings/settings.ts';
import { describedStack, dockerOn } from '../support/described-stack.ts';
import { everySource } from '../support/every-source.ts';
import type { Files } from '../support/project-folder.ts';
import { scratchProject, setVariable } from '../support/scratch-project.ts';

const describeWith = (files: Files, hostAccess?: string) =>
  describedStack(scratchProject({ 'config.yaml': '', ...files }).root, dockerOn(undefined, hostAccess));
const entry = (text: string) => ({
  'ldk.yaml': `catalogs:\n  erp:\n    ${text.replaceAll(', ', '\n    ')}\n`,
});

/** The catalog's properties as Trino will read them. */
async function resolved(files: Files, hostAccess?: string) {
  const { catalogs } = (await describeWith(files, hostAccess)).stack;
  const { properties = {}, variables = {} } = catalogs.find(({ name }) => name === 'erp') ?? {};
  return Object.fromEntries(
    Object.entries(properties).map(([key, text]) => [key, resolveVariables(text, variables, process.env)]),
  );
}

describe('typed entries', () => {
  test.each([
    ['type: postgresql, host: db, database: erp, user: me', 'jdbc:postgresql://db:5432/erp'],
    ['type: mysql, host: db, port: 3307, user: me', 'jdbc:mysql://db:3307'],
    [
      'type: sqlserver, host: db, database: a b, user: me',
      'jdbc:sqlserver://db:1433;databaseName=a b;encrypt=true',
    ],
    [
      'type: snowflake, account: acme, database: d, user: me',
      'jdbc:snowflake://acme.snowflakecomputing.com:443',
    ],
    ['type: mysql, host: db, user: me, properties: { connection-url: mine }', 'mine'],
  ])('%s', async (text, url) => {
    expect(await resolved(entry(text))).toMatchObject({ 'connection-url': url, 'connection-user': 'me' });
  });

  test.each([
    ['type: postgres, host: db, user: me', 'catalogs.erp.database is missing', 2],
    ['type: postgres, host: "db:5432", database: d, user: me', 'a host name alone', 4],
    ['type: postgres, host: db, database: a?b, user: me', 'a URL reserves', 5],
    ['type: postgres, host:, database: d, user: me', 'catalogs.erp.host', 4],
    ['type: postgres, hots: db', 'Unknown key catalogs.erp.hots', 4],
    ['type: postgres, port: 5433', 'needs a host', 4],
    ['type: postgres, user: a"b', 'a name of letters', 4],
    [`type: postgres, database: d, user: me, host: "{{ env_var('NO_SUCH') }}"`, 'NO_SUCH is not set', 6],
    [`type: mysql, host: h, user: me, password: "a{{ env_var('NO_SUCH') }}"`, 'NO_SUCH is not set', 6],
    ['type: mysql, host: db, database: d', 'takes no database', 5],
    ['type: iceberg, uri: "http://lake"', "how to reach its tables' files", 2],
    ['type: bigquery, project: p, key_file: gone.json', 'There is no file gone.json', 5],
    [
      'type: postgres, properties: { connection-url: "jdbc:postgresql://db/erp" }',
      'cannot set connection-url',
      4,
    ],
    [
      'type: iceberg, properties: { hive.metastore.catalog.dir: "s3://lake" }',
      'cannot set hive.metastore',
      4,
    ],
    ['type: iceberg, properties: { iceberg.catalog.type: glue }', 'cannot set iceberg.catalog.type', 4],
    ['type: tpch, properties: { connector.name: mysql }', 'cannot set connector.name', 4],
    ['type: iceberg, writable: true', 'Unknown key catalogs.erp.writable', 4],
    ['file: a, properties: { connector.name: "iceberg " }', 'a name such as postgresql', 4],
    ['type: mysql, host: h, user: me, properties: { connector.name: a;b }', 'a name such as postgresql', 6],
    ['file: gone.properties', 'There is no file gone.properties', 2],
    ['file: a, type: mysql', 'cannot stand beside', 4],
  ])('refuses %s', async (text, message, line) => {
    await expect(describeWith(entry(text))).rejects.toMatchObject({
      message: expect.stringContaining(message),
      place: { file: 'ldk.yaml', line },
    });
  });

  test('a missing secret file stops only a start', async () => {
    expect((await loadSettings(scratchProject(entry('file: gone.properties')).root)).catalogs).toHaveLength(
      1,
    );
  });
});

describe('secrets', () => {
  test('of every type stay out of the generated files, and are hidden in logs', async () => {
    const { files, secrets, stack } = await describeWith(everySource(1));
    const { 'coordinator/etc/keystore.pem': ownKey, ...others } = files;
    expect(ownKey).toBe(`${stack.login.key}\n${stack.login.certificate}\n`);
    expect(Object.values(others).join()).not.toMatch(/hush|PRIVATE KEY|LS0tLS1CRUdJT/);
    expect(hideSecrets('me at 127.0.0.1 gave hush-password', secrets)).toBe('me at 127.0.0.1 gave ***');
  });

  test.each([
    'jdbc:x://h/d?user=me&password=hush&a=b',
    'jdbc:x://h;pwd={hu;sh};a=b',
    'mongodb://me:hush@h/d',
  ])('are taken out of %s', (url) =>
    expect(conceal('erp', { url }).properties.url).toMatch(/^[^$]+\$\{ENV:LDK_SECRET_\w+\}[&;@][^$]+$/),
  );

  test('reach Trino as they were written', () => {
    const keys = fc.constantFrom('a-password', 'a.password', 'url', 'other');
    const values = fc.array(
      fc.oneof(fc.string(), fc.constantFrom('?password=', '&', '${ENV:X}', '://a:', '@')),
    );
    const roundTrips = fc.property(
      fc.dictionary(
        keys,
        values.map((parts) => parts.join('')),
      ),
      fc.boolean(),
      (written, everything) => {
        const { properties, variables } = conceal('erp', written, everything);
        const environment = { X: '${ENV:Y}$1' };
        for (const [key, value] of Object.entries(written)) {
          expect(resolveVariables(properties[key] ?? '', variables, environment)).toBe(
            resolveVariables(value, {}, environment),
          );
        }
      },
    );
    fc.assert(roundTrips, { seed: 1, numRuns: 500 });
  });

  test('come from a file as Java reads it, saved on Windows', async () => {
    setVariable('ERP_USER', 'me');
    const text =
      '\uFEFF# note\r\nconnector.name = mysql \r\nuser: ${ENV:ERP_USER}\r\npassword=é\\\\ #\\\r\n  b\r\n';
    expect(await resolved({ ...entry('file: erp.properties'), 'erp.properties': text })).toEqual({
      'connector.name': 'mysql',
      user: 'me',
      password: 'é\\ #b',
    });
  });
});

describe('a localhost source, in Docker', () => {
  const local = entry(`type: mysql, host: "{{ env_var('ERP_HOST') }}", user: localhost`);
  const services = (files: Record<string, string>) => parse(files['docker-compose.yml'] ?? '').services;

  test("shares a Linux host's network, and still listens only on loopback", async () => {
    setVariable('ERP_HOST', '127.0.0.1');
    const { files } = await describeWith(local);
    expect(services(files).coordinator).toMatchObject({ network_mode: 'host' });
    expect(files['worker/etc/node.properties']).toContain('node.bind-ip=127.0.0.1');
  });

  test('goes through the gateway of an engine in a virtual machine', async () => {
    setVariable('ERP_HOST', 'localhost');
    expect(await resolved(local, 'gateway')).toMatchObject({
      'connection-url': 'jdbc:mysql://host.docker.internal:3306',
      'connection-user': 'localhost',
    });
    const { files, stack } = await describeWith(local, 'gateway');
    const passed = knownSecrets(
      stack.catalogs.map((catalog) => ({ catalog })),
      process.env,
    );
    expect(services(files)['worker-1']).toMatchObject({
      extra_hosts: ['host.docker.internal:host-gateway'],
      environment: ['LC_ALL=C.UTF-8', ...Object.keys(passed).filter((name) => name !== 'ERP_HOST')],
    });
  });

  test('is not a host that only starts like one', async () => {
    setVariable('ERP_HOST', 'localhost.example.com');
    expect((await describeWith(local)).stack.hostAccess).toBeUndefined();
  });
});

describe('plugins', () => {
  const jars = (...paths: string[]) =>
    Object.fromEntries(paths.map((path) => [`dependencies/java/${path}`, path]));

  test('are the folders of both layouts, and a JAR in none is pointed out', async () => {
    const { stack, warnings } = await describeWith(
      jars('udfs/a.jar', 'udfs/conf/x', 'plugin/odd/b.JAR', 'loose.jar', 'built/target/c.jar', 'docs/README'),
    );
    expect(stack.plugins?.map(({ name, files }) => [name, files])).toEqual([
      ['odd', ['b.JAR']],
      ['udfs', ['a.jar', 'conf/x']],
    ]);
    expect(warnings).toEqual([
      expect.stringContaining('target/c.jar will not load'),
      expect.stringContaining('loose.jar'),
    ]);
  });

  test.each([
    ['delta_lake', 'delta-lake'],
    ['ai', 'ai-functions'],
    ['localfile', 'local-file'],
  ])("of Trino's own hold the connector %s in the folder %s", async (connector, folder) => {
    const { files } = await describeWith(entry(`properties: { connector.name: ${connector} }`));
    expect(files['docker-compose.yml']).toContain(`/plugin/${folder} `);
  });

  test.each([
    [['a/a.jar', 'plugin/a/a.jar'], 'would both become the plugin a'],
    [['my udfs/a.jar'], 'cannot be the name of a plugin'],
  ])('refuses %j', (paths, message) => expect(describeWith(jars(...paths))).rejects.toThrow(message));
});
