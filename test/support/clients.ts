import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import type { TestProject } from './project-folder.ts';
import { installPyiceberg } from './pyiceberg.ts';
import { scratchProject } from './scratch-project.ts';
import { spawnServer } from './server.ts';
import { pythonPackageBin } from './virtual-environment.ts';

// Real clients, given only what `ldk connect` prints and the variables of `ldk env`.

const DUCKDB = '1.5.5';
const EXTENSIONS = ['avro', 'httpfs', 'iceberg'];
const JDBC = '476';
const ASK_JAVA = `class Ask {
  public static void main(String[] args) throws Exception {
    String password = System.getenv("TRINO_PASSWORD");
    var rows = (password == null ? java.sql.DriverManager.getConnection(args[0])
        : java.sql.DriverManager.getConnection(args[0], "trino", password)).createStatement().executeQuery(args[1]);
    rows.next();
    System.out.println(rows.getString(1));
  }
}`;

async function settings(project: TestProject, ...args: string[]) {
  const [{ exitCode, stdout, stderr }, all] = await Promise.all([
    project.ldk('connect', ...args),
    project.ldk('env', '--json'),
  ]);
  expect(exitCode, stderr).toBe(0);
  const variables: Record<string, string> = JSON.parse(all.stdout);
  for (const [name, value] of Object.entries(variables))
    if (/PASSWORD|TOKEN|CREDENTIAL|SECRET/.test(name))
      expect(stdout + stderr).not.toContain(value.split(':').at(-1));
  // It must work without them, unless it asks for them.
  const env = { ...(stderr.includes('ldk env') && variables), AWS_EC2_METADATA_DISABLED: 'true' };
  return { text: stdout, env };
}

/** Each gives the one value of a query, as text. */
export const askThrough: Record<string, (project: TestProject, query: string) => Promise<string>> = {
  async python(project, query) {
    const [{ text, env }, bin] = await Promise.all([
      settings(project, 'python'),
      pythonPackageBin('trino', '0.341.0'),
    ]);
    const script = `${text}\nprint(connection.cursor().execute(${JSON.stringify(query)}).fetchall()[0][0])`;
    return (await execa(join(bin, 'python'), ['-c', script], { env })).stdout;
  },
  async jdbc(project, query) {
    const { text, env } = await settings(project, 'jdbc');
    const options = { cwd: scratchProject({ 'Ask.java': ASK_JAVA }).root, env };
    const copy = ['dependency:copy', `-Dartifact=io.trino:trino-jdbc:${JDBC}`, '-DoutputDirectory=.'];
    await execa('mvn', ['--batch-mode', '--quiet', '--strict-checksums', ...copy], options);
    return (await execa('java', ['-cp', `trino-jdbc-${JDBC}.jar`, 'Ask.java', text, query], options)).stdout;
  },
  async dbt(project, query) {
    const { text, env } = await settings(project, 'dbt');
    const bin = await pythonPackageBin('dbt-trino', '1.10.6', '', ['dbt-core==1.10.23']);
    const { root } = scratchProject({
      'profiles.yml': text,
      'dbt_project.yml': 'name: mine\nprofile: other\n',
    });
    const show = [
      '--quiet',
      '--no-send-anonymous-usage-stats',
      'show',
      '--profile',
      'ldk',
      '--output',
      'json',
      '--inline',
      query,
    ];
    const { stdout } = await execa(join(bin, 'dbt'), show, { cwd: root, env });
    return String(Object.values(JSON.parse(stdout).show[0])[0]);
  },
  async mysql(project, query) {
    const server = await spawnServer(project);
    try {
      const { text, env } = await settings(project, 'mysql', '--mysql-port', String(server.mysql.port));
      return (
        await execa('sh', ['-c', text.replace('mysql', 'mariadb --no-defaults -N')], { env, input: query })
      ).stdout;
    } finally {
      await server.stop();
    }
  },
};

/** Each gives the sorted rows of each table, from its files. `only` follows the client's name. */
export const readThrough: Record<
  string,
  (project: TestProject, names: string[], only?: string[]) => Promise<unknown>
> = {
  async pyiceberg(project, names, only = []) {
    const { text, env } = await settings(project, 'pyiceberg', ...only);
    const script = `${text}\nimport json
print(json.dumps([sorted(list(row.values()) for row in load_table(name).scan().to_arrow().to_pylist()) for name in ${JSON.stringify(names)}]))`;
    return JSON.parse(
      (await execa(join(await installPyiceberg(), 'python'), ['-c', script], { env })).stdout,
    );
  },
  async duckdb(project, names, only = []) {
    const { text, env } = await settings(project, 'duckdb', ...only);
    const packages = ['duckdb-cli', ...EXTENSIONS.map((name) => `duckdb-extension-${name}`)];
    const bin = await pythonPackageBin(
      'duckdb',
      DUCKDB,
      '',
      packages.map((name) => `${name}==${DUCKDB}`),
    );
    const site = join(bin, '../lib', readdirSync(join(bin, '../lib'))[0], 'site-packages');
    const { root } = scratchProject();
    // With these, the snippet's INSTALL downloads nothing. DuckDB checks their signatures.
    const installs = EXTENSIONS.map(
      (name) => `INSTALL '${site}/duckdb_extension_${name}/extensions/v${DUCKDB}/${name}.duckdb_extension';`,
    );
    const input = [
      `SET extension_directory = '${root}'; SET custom_extension_repository = '${root}'; SET autoinstall_known_extensions = false;`,
      ...installs,
      '.output /dev/null',
      text,
      '.output',
      ...names.map((name) => `FROM ${name} ORDER BY ALL;`),
    ].join('\n');
    const { stdout } = await execa(join(bin, 'duckdb'), ['-bail', '-json'], { env, input });
    return stdout.split(/(?<=\])\n/).map((rows) => JSON.parse(rows).map(Object.values));
  },
};
