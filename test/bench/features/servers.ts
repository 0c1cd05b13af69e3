import { type Clients, withClients } from './clients.ts';
import type { Trial } from './trial.ts';

const QUERY = { measures: ['facts.total_amount'], dimensions: ['facts.id'] };
const SEMANTIC_SQL = 'SELECT id, MEASURE(total_amount) AS total_amount FROM facts GROUP BY 1';

/** What REST, GraphQL, MySQL, MCP and the page offer, in a project that is built. */
export function timeServers(trial: Trial): Promise<void> {
  return withClients(trial.project, async (clients) => {
    await timeApis(trial, clients);
    await timeAssistant(trial, clients);
    await timePage(trial, clients);
  });
}

/** The diff of dev, in the servers that have one. */
export function timeServedDiffs({ time, project }: Trial): Promise<void> {
  return withClients(project, async ({ mcp, draw }) => {
    await time('MCP: diff', 'amount', () => mcp('diff'));
    await time('Page: diff', 'amount', () => draw('view=diff', '.diff-report:has(table)'));
  });
}

/** The results of the checks, in the servers that show them. */
export function timeServedChecks({ time, project }: Trial): Promise<void> {
  return withClients(project, async ({ http, mcp, draw }) => {
    await time('REST: quality', 'accepted_range', () => http('/api/v1/quality'));
    await time('MCP: quality', 'pass', () => mcp('quality'));
    await time('Page: quality', 'accepted_range', () =>
      draw('model=lakehouse.s.last&tab=quality', '.tabbed'),
    );
  });
}

async function timeApis({ time }: Trial, { http, mysql }: Clients): Promise<void> {
  const rest = (path: string, expected: string, body?: object): Promise<void> =>
    time(`REST: ${path}`, expected, () => http(`/api/v1/${path}${body ? '?wait=true' : ''}`, body));
  await rest('metadata', 's.last');
  await rest('metadata/semantic', 'facts_metric');
  await rest('activity/models', 's.last');
  await rest('query/semantic/rest', 'total_amount', { query: QUERY });
  await rest('query/semantic/sql', 'total_amount', { sql: SEMANTIC_SQL });
  await rest('query/statement', 'amount', { sql: 'SELECT * FROM s.last' });
  const graphql = (query: string) => () => http('/graphql', { query });
  await time('GraphQL: schema', 'total_amount', graphql('{ __schema { types { fields { name } } } }'));
  await time('GraphQL: query', '"total_amount":', graphql('{ facts { total_amount amount } }'));
  await time('MySQL: columns', 'total_amount', () => mysql('SELECT * FROM information_schema.columns'));
  await time('MySQL: query', 'total_amount', () => mysql(SEMANTIC_SQL));
}

async function timeAssistant({ time }: Trial, { mcp }: Clients): Promise<void> {
  const tool = (name: string, expected: string, given: Record<string, unknown> = {}): Promise<void> =>
    time(`MCP: ${[name, ...Object.keys(given)].join(' ')}`, expected, () => mcp(name, given));
  await tool('about', 'facts');
  await tool('lineage', 's.first', { model: 's.first' });
  await tool('lineage', 's.first.amount', { model: 's.first', column: 'amount' });
  await tool('catalog', 's.last', { search: 'lakehouse last' });
  await tool('activity', 'plan');
  await tool('data', 'total_amount', QUERY);
}

async function timePage({ time }: Trial, { draw }: Clients): Promise<void> {
  const view = (title: string, expected: string, fragment: string, selector: string): Promise<void> =>
    time(`Page: ${title}`, expected, () => draw(fragment, selector));
  const [first, last] = ['model=lakehouse.s.first', 'model=lakehouse.s.last'];
  await view('graph', 'first', first, '.viewport:has(.node)');
  await view('columns', 'amount', `${last}&tab=columns`, '.tabbed');
  await view('intervals', 'Intervals', `${first}&tab=intervals`, '.tabbed');
  await view("a column's lineage", 'facts_metric', `${first}&column=amount`, '.path');
  await view('catalog', 'last', 'view=catalog&search=lakehouse+last', 'ul.card');
  await view('metrics', 'facts', 'view=metrics', '.explorer:has(canvas)');
  await view('performance', 'models', 'view=performance', '.performance:has(.bar)');
  await view('activity', 'last', 'view=activity', '.activity:has(table)');
}
