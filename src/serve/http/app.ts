import { readFile } from 'node:fs/promises';
import { type Context, Hono } from 'hono';
import { parse } from 'yaml';
import { packageFile } from '../../core/package-files.ts';
import { didYouMean } from '../../core/words.ts';
import type { Access } from '../access.ts';
import { failureOf } from '../failure.ts';
import { graphqlHandler } from '../graphql/handler.ts';
import { pageRoutes } from '../page/routes.ts';
import { Refusal, STATUSES } from '../refusal.ts';
import { API_PATH, QUERY_PATH } from '../rest/links.ts';
import { projectRoutes } from '../rest/project-routes.ts';
import { statementRoutes } from '../rest/statement-routes.ts';
import { submitRoutes } from '../rest/submit-routes.ts';
import type { Service } from '../service.ts';
import { refuseForeigners, requireToken } from './guard.ts';
import { sendJson } from './json.ts';

const OPENAPI_FILE = packageFile('docs/openapi.yaml');

/** Every HTTP route, behind the guards. */
export function createApp(service: Service, access: Access): Hono {
  const app = new Hono({ strict: false });
  const openApi = (): Promise<string> => readFile(OPENAPI_FILE, 'utf8');
  return app
    .use((c, next) => {
      c.header('X-Content-Type-Options', 'nosniff');
      c.header('Cache-Control', 'no-store');
      return next();
    })
    .use(refuseForeigners(access))
    .get('/livez', (c) => sendJson(c, { status: 'ok' }))
    .use(requireToken(access))
    .get('/openapi.yaml', async (c) => c.body(await openApi(), 200, { 'Content-Type': 'application/yaml' }))
    .get('/openapi.json', async (c) => sendJson(c, parse(await openApi())))
    .on(['GET', 'POST'], ['/graphql', `${QUERY_PATH}/semantic/graphql`], graphqlHandler(service))
    .route(QUERY_PATH, submitRoutes(service))
    .route(QUERY_PATH, statementRoutes(service))
    .route(API_PATH, projectRoutes(service))
    .route('/', pageRoutes(service))
    .notFound((c) => refuseUnknownRoute(c, app))
    .onError((error, c) => {
      const failure = failureOf(error, service.reportBug, service.backend.environment);
      return sendJson(c, { error: failure }, STATUSES[failure.code]);
    });
}

function refuseUnknownRoute(c: Context, app: Hono): never {
  const { method, path } = c.req;
  const routes = app.routes.filter((route) => route.method !== 'ALL');
  const allowed = [...new Set(routes.map((route) => route.method))].filter((other) =>
    app.router.match(other, path)[0].some(([[, route]]) => routes.includes(route)),
  );
  if (allowed.length === 0) {
    const nearest = didYouMean(
      path,
      routes.map((route) => route.path),
    );
    throw new Refusal(
      'NOT_FOUND',
      `There is nothing at ${path}.`,
      `${nearest}/openapi.yaml lists every path.`,
    );
  }
  c.header('Allow', allowed.join(', '));
  throw new Refusal('METHOD_NOT_ALLOWED', `${path} takes no ${method}.`, `Use ${allowed.join(' or ')}.`);
}
