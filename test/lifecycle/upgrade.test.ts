import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { byColumn, FILES, SHARED_CONFIG, TABLES } from '../support/differential/project.ts';
import { functionJar } from '../support/java-plugin.ts';
import { model, onDay, withModelCommands } from '../support/models.ts';
import { newProject } from '../support/project-folder.ts';
import { RELEASES, releasedLdk } from '../support/released-ldk.ts';

const MORE_FILES = {
  'ldk.yaml':
    'runtime: native\ntrino: { workers: 0 }\ncatalogs: { lakehouse: { type: iceberg }, sources: { type: iceberg } }\n',
  '.env': 'PEPPER=kept-out-of-state\n',
  'config.yaml': `gateways: { local: { connection: { type: trino, catalog: lakehouse } } }
model_defaults:
  dialect: trino
${SHARED_CONFIG}  pepper: "{{ env_var('PEPPER') }}"\n`,
  'fixtures/sources/same/events.csv':
    'id,ts,region,customer,amount\n1,2026-03-01 09:00:00,n,1,10\n2,2026-03-02 15:00:00,s,2,30\n3,2026-03-04 15:00:00,s,2,7\n',
  'fixtures/sources/same/customers.csv':
    'id,tier,name,updated_at\n1,gold,A,2026-03-01 00:00:00\n2,free,B,2026-03-01 00:00:00\n',
  'models/hashed.sql': model('same.hashed', 'kind FULL', 'SELECT length(@pepper) AS n, twice(4) AS plugged'),
  'dq/daily.yaml':
    'kind: dq\nname: daily\ndepends_on: same.daily\nprofiles: [total]\nrules: [row_count > 0]\n',
};

test.each(Object.entries(RELEASES))(
  'what ldk %s stored opens whole, and nothing is rebuilt',
  async (_, commit) => {
    const [program, jar] = await Promise.all([releasedLdk(commit), functionJar('twice', 'x * 2')]);
    const project = withModelCommands(
      newProject({ ...FILES, ...MORE_FILES, 'dependencies/java/twice/twice.jar': jar }),
    );
    onTestFinished(async () => void (await project.ldk('down')));
    const released = (...args: string[]) =>
      execa(process.execPath, [program, ...args], { cwd: project.root, stdin: 'ignore' });
    const stored = async () => ({
      tables: await project.lines(
        String.raw`SELECT table_name FROM lakehouse.information_schema.tables WHERE regexp_like(table_name, '__\w{8}_')`,
      ),
      rows: await Promise.all(
        [...TABLES, 'hashed'].map((table) => project.lines(`SELECT * FROM lakehouse.same.${table}`)),
      ),
    });

    await released('up', '--no-models');
    await released('plan', '--auto-apply', ...onDay(3));
    project.write({ 'models/by_column.sql': byColumn(', 1 AS added') });
    await released('plan', 'dev', '--auto-apply', ...onDay(3));
    await released('plan', '--auto-apply', ...onDay(3));
    await released('snapshot', 'save', 'old');
    const before = await stored();
    expect(before.tables.length).toBeGreaterThan(TABLES.length);
    // The release did not record which rows a result was for, so none may pass for current.
    expect((await project.ldk('audit')).stdout).toMatch(
      /row_count > 0: not run yet\n +earlier result, .*passed, row_count is 2/,
    );

    await project.succeed('up', '--no-models');
    expect(await project.apply(...onDay(3))).toEqual({});
    expect(await project.apply('dev', ...onDay(3))).toEqual({});
    expect(await stored()).toEqual(before);
    expect((await project.succeed('audit')).stdout).not.toMatch(/not run|earlier/);

    await project.succeed('rollback', '--yes', ...onDay(3));
    await project.succeed('run', ...onDay(5));
    expect(await project.lines('SELECT sum(total) FROM lakehouse.same.daily')).toEqual(['47']);

    await project.succeed('snapshot', 'restore', 'old', '--yes');
    expect(await project.apply(...onDay(3))).toEqual({});
    expect(await stored()).toEqual(before);
  },
);
