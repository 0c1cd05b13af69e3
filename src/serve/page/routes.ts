import { type Context, Hono } from 'hono';
import { etag } from 'hono/etag';
import { secureHeaders } from 'hono/secure-headers';
import { connectLocal } from '../../cluster/connect.ts';
import { digest } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import { publishedOf } from '../../engine/published.ts';
import { slowestModels } from '../../engine/query-profile/slowest.ts';
import type { State } from '../../engine/state/state-store.ts';
import { listGroups, listModels } from '../../semantic/members.ts';
import { describeEnvironments } from '../../workflows/diff/describe.ts';
import { diffEnvironments } from '../../workflows/diff/environments.ts';
import type { Backend } from '../backend.ts';
import { groupOf, refuseGroups } from '../http/group.ts';
import { aboutOf } from '../overview/about.ts';
import { activityOf } from '../overview/activity.ts';
import { columnLineageOf } from '../overview/column-lineage.ts';
import type { Facts } from '../overview/facts.ts';
import { withoutErrorText } from '../overview/group-facts.ts';
import { graphOf } from '../overview/lineage.ts';
import { modelDetail } from '../overview/model-detail.ts';
import type { GraphNode } from '../overview/views.ts';
import type { Service } from '../service.ts';
import { catalogRoutes } from './catalog-routes.ts';
import { readPageFile } from './files.ts';
import { grainLengths } from './grain-lengths.ts';
import type { Overview } from './overview.ts';
import { sqlRoutes } from './sql-routes.ts';

const FILES = [
  { path: '/', name: 'index.html', type: 'text/html' },
  { path: '/page/main.js', name: 'main.js', type: 'text/javascript' },
  { path: '/page/workbench.js', name: 'workbench.js', type: 'text/javascript' },
  { path: '/page/chunk.js', name: 'chunk.js', type: 'text/javascript' },
  { path: '/page/style.css', name: 'style.css', type: 'text/css' },
  { path: '/page/icon.svg', name: 'icon.svg', type: 'image/svg+xml' },
  { path: '/page/licences.txt', name: 'licences.txt', type: 'text/plain' },
];

/** They show rows, or errors that can quote them, and no policy covers those. */
const UNPOLICED = ['/page/sql', '/page/diff', '/page/activity'];

/** Nothing inline, nothing from elsewhere, and no string is ever parsed as HTML. */
const ownOriginOnly = secureHeaders({
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
    requireTrustedTypesFor: ["'script'"],
  },
});

/** The browser keeps each answer, and asks every time whether it still holds. */
const REVALIDATE = { 'Cache-Control': 'private, no-cache' };

/** Every open page polls, and mostly nothing has changed. */
const graphs = new WeakMap<Facts, GraphNode[]>();
const versions = new WeakMap<State, string>();

/** The web page, and the views of state that it reads. Its metrics come from the REST API. */
export function pageRoutes(service: Service): Hono {
  const { backend, facts } = service;
  const seenBy = async (c: Context): Promise<Facts> =>
    groupOf(c) === undefined ? facts() : withoutErrorText(await facts());
  const routes = new Hono().use('/', ownOriginOnly, etag()).use('/page/*', ownOriginOnly, etag());
  for (const { path, name, type } of FILES) {
    const headers = { ...REVALIDATE, 'Content-Type': `${type}; charset=utf-8` };
    routes.get(path, async (c) => c.body(await readPageFile(name), 200, headers));
  }
  for (const path of UNPOLICED) routes.use(path, refuseGroups);
  return routes
    .get('/page/overview', async (c) => c.json(await overviewOf(backend, await seenBy(c)), 200, REVALIDATE))
    .get('/page/model', async (c) => {
      const detail = modelDetail(await seenBy(c), c.req.query('name') ?? '');
      // Checks hold samples of the table's values.
      return c.json(groupOf(c) === undefined ? detail : { ...detail, quality: [] }, 200, REVALIDATE);
    })
    .get('/page/column', async (c) => {
      const { name = '', column = '' } = c.req.query();
      return c.json(await columnLineageOf(await facts(), name, column), 200, REVALIDATE);
    })
    .route('/page/catalog', catalogRoutes(service))
    .route('/page/sql', sqlRoutes(service))
    .get('/page/diff', async (c) => {
      const site = { state: await backend.state(), config: backend.config };
      const request = { environment: c.req.query('env') };
      const diff = await backend.run(
        (trino) => diffEnvironments({ ...site, trino }, request),
        c.req.raw.signal,
      );
      return c.json(describeEnvironments(diff), 200, REVALIDATE);
    })
    .get('/page/slowest', async (c) => {
      const { state, environment } = await facts();
      return c.json(slowestModels(state, environment), 200, REVALIDATE);
    })
    .get('/page/activity', async (c) => c.json(activityOf(await facts()), 200, REVALIDATE));
}

async function overviewOf(backend: Backend, facts: Facts): Promise<Overview> {
  const current = await backend.published();
  const graph = graphs.get(facts) ?? graphOf(facts);
  graphs.set(facts, graph);
  return {
    about: aboutOf(facts, graph),
    graph,
    fileFault: facts.fileFault,
    semantic: current ? listModels(current.layer) : [],
    groups: current ? listGroups(current.layer) : [],
    grainLengths: grainLengths(current?.layer),
    revision: facts.now,
    version: current?.version,
    tablesVersion: tablesVersion(facts.state),
    trinoUi: await trinoUi(backend),
  };
}

function tablesVersion(state: State): string {
  const version =
    versions.get(state) ??
    digest([...state.environments.keys()].map((name) => publishedOf(state, name)?.version));
  versions.set(state, version);
  return version;
}

async function trinoUi({ config }: Backend): Promise<string | undefined> {
  try {
    return `${(await connectLocal(config.root, { signal: new AbortController().signal })).url}/ui/`;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
