import { beforeAll, expect, test } from 'vitest';
import { askThrough, readThrough } from '../support/clients.ts';
import { model, onDay, withModelCommands } from '../support/models.ts';
import { uniqueName, useProject } from '../support/shared-cluster.ts';
import { THOROUGH } from '../support/thorough.ts';

// With a login, these clients are in lifecycle/login.test.ts, and with a REST catalog in rest-lakehouse.test.ts.

const schema = uniqueName('connected');
const table = `${schema}.t`;
let project: ReturnType<typeof withModelCommands>;

beforeAll(async () => {
  project = withModelCommands(
    useProject({ 'models/t.sql': model(table, 'kind FULL', "SELECT 1 AS id, 'Zoë' AS name") }),
  );
  await project.apply(...onDay(3));
});

test.for(THOROUGH ? ['python', 'jdbc', 'dbt'] : ['python'])('%s queries a model', async (client) => {
  expect(await askThrough[client](project, `SELECT id + 1 AS n FROM ${table}`)).toBe('2');
});

test.runIf(THOROUGH)('mysql reaches a server that has no token', async () => {
  expect(await askThrough.mysql(project, 'SELECT 42')).toBe('42');
});

test.runIf(THOROUGH).for(['pyiceberg', 'duckdb'])("%s reads a named model's files", async (client) => {
  expect(await readThrough[client](project, [table], [table])).toEqual([[[1, 'Zoë']]]);
});
