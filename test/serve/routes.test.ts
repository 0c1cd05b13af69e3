import { once } from 'node:events';
import { request } from 'node:http';
import { Readable } from 'node:stream';
import { beforeAll, expect, it } from 'vitest';
import { OPERATORS } from '../../src/semantic/query.ts';
import { createApp } from '../../src/serve/http/app.ts';
import { STATUSES } from '../../src/serve/refusal.ts';
import { OPENAPI, OPERATIONS } from '../support/openapi.ts';
import { newProject } from '../support/project-folder.ts';
import { startServer } from '../support/server.ts';

// This project has neither a cluster nor a plan.
let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  server = await startServer(newProject().root);
  return server.stop;
});

it('has the routes, operators and error codes that the OpenAPI file lists, and no others', async () => {
  const routes = createApp({ backend: server.backend }, { host: '127.0.0.1' })
    .routes.filter(({ method, path }) => method !== 'ALL' && path !== '/' && !path.startsWith('/page/'))
    .map(({ method, path }) => `${method} ${path.replace(/:(\w+)/, '{$1}')}`);
  expect(routes.sort()).toEqual(OPERATIONS.toSorted());
  expect(OPENAPI.components.schemas.Operator.enum.toSorted()).toEqual(OPERATORS.toSorted());
  expect(OPENAPI.components.schemas.Code.enum).toEqual(Object.keys(STATUSES));
  expect((await server.get('/openapi.json')).json).toEqual(OPENAPI);
  expect((await server.get('/openapi.yaml')).text).toMatch(/^openapi: 3/);
});

it('is alive, and says what is missing', async () => {
  expect((await server.get('/livez')).json).toEqual({ status: 'ok' });
  expect((await server.get('/api/v1/metadata/')).json).toMatchObject({ environment: 'prod', models: 0 });
  const { _links } = (await server.get('/api/v1')).json;
  expect((await server.get(_links.openapi.href)).status).toBe(200);
  const fix = expect.stringContaining('`ldk up`');
  expect(await server.get('metric/revenue')).toMatchObject({
    status: 503,
    json: { error: { code: 'NO_PLAN', fix } },
  });
  expect((await server.graphql('{ __typename }')).json.errors[0].extensions).toMatchObject({
    code: 'NO_PLAN',
    fix,
  });
  expect(await server.post('statement?wait=true', { sql: 'SELECT 1' })).toMatchObject({
    status: 503,
    json: { error: { code: 'CLUSTER_UNAVAILABLE', fix } },
  });
});

it.each([
  ['POST', 'semantic/rest', '{"query": ', 400, 'The body is not JSON'],
  ['POST', 'semantic/rest', '['.repeat(500_000), 400, 'nested more than 64 deep'],
  ['POST', 'semantic/rest', `${'['.repeat(65)}${']'.repeat(65)}`, 400, 'nested more than 64 deep'],
  ['POST', 'semantic/rest', '[]', 400, 'expected object'],
  ['POST', 'semantic/rest', '', 400, '`query` is not valid'],
  ['POST', 'semantic/rest', '{"measures": ["a.b"]}', 400, 'takes no `measures`. Write it like {"query"'],
  ['POST', 'semantic/rest', '{"query": {}, "ttl_minute": 1}', 400, 'Did you mean ttl_minutes?'],
  ['POST', 'semantic/rest', '{"query": {}, "ttl_minutes": -1}', 400, '`ttl_minutes` is not valid'],
  ['POST', 'statement', '{"sql": " -- "}', 400, 'holds no query'],
  [
    'POST',
    'statement',
    '{"sql": "SELECT ?", "params": [{"isLosslessNumber": true}]}',
    400,
    'expected a list of text',
  ],
  ['POST', 'statement', '{"sql": "SELECT :a", "params": {"a": 1}}', 400, '"params": [7]'],
  ['POST', 'statement?format=csv', '{"sql": "SELECT 1"}', 400, 'Add wait=true'],
  ['POST', 'statement', `{"sql": "${' '.repeat(2 ** 20)}"}`, 413, 'larger than 1 MiB'],
  ['GET', 'metric/revenue?granularty=day', undefined, 400, 'Did you mean granularity?'],
  ['GET', 'statement/0/result', undefined, 404, 'Submit the query again'],
  ['GET', 'semantic/rest', undefined, 405, 'Use POST.'],
  ['POST', 'semantics/rest', '{}', 404, 'Did you mean /api/v1/query/semantic/rest?'],
])('explains bad request %#: %s %s', async (method, path, body, status, explanation) => {
  const reply = await server.send(method, path, body);
  expect(`${reply.json.error.message} ${reply.json.error.fix}`).toContain(explanation);
  expect(reply.status).toBe(status);
});

it('bounds a body that does not say its length', async () => {
  const send = async (padding: number) => {
    const chunks = ['{"sql": "SELECT 1"', ...Array(padding).fill(' '.repeat(2 ** 16)), '}'].map((each) =>
      Buffer.from(each),
    );
    const options = { method: 'POST', body: Readable.from(chunks), duplex: 'half' };
    return (await fetch(`${server.url}/api/v1/query/statement`, options)).status;
  };
  expect([await send(15), await send(17)]).toEqual([202, 413]);
});

it('takes a client that hangs up halfway for no bug of its own', async () => {
  const headers = { 'content-length': 100, expect: '100-continue' };
  const half = request(`${server.url}/api/v1/query/statement`, { method: 'POST', headers });
  await once(half, 'continue');
  await Promise.all([once(half, 'error'), half.write('{"sql"', () => half.destroy())]);
  expect((await server.get('/livez')).status).toBe(200);
});
