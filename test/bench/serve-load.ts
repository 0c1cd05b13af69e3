import { deepStrictEqual, strictEqual } from 'node:assert';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { localUrl } from '../../src/cluster/readiness/server-info.ts';
import { createTrino } from '../../src/core/trino/client.ts';
import { count } from '../../src/core/words.ts';
import type { Comparison } from './comparison.ts';

const CLIENTS = 20;
const QUERY = { measures: ['orders.revenue', 'orders.count'], dimensions: ['orders.orderpriority'] };
const SEMANTIC_MODEL = `kind: semantic
name: orders
depends_on: served.orders
dimensions: [orderpriority, price, edition]
measures: [{ name: revenue, type: sum, expression: "{orders.price}" }]
`;
const REPORT_MEMORY =
  'data:text/javascript,process.on("message", () => { gc(); process.send(process.memoryUsage()) }); process.channel.unref()';

export interface Trial {
  readonly ldk: string;
  /** Of a project whose cluster is up. */
  readonly options: { readonly cwd: string; readonly env: Readonly<Record<string, string>> };
  readonly warmUps: number;
  readonly pairs: number;
  readonly loadMs: number;
}

interface Reply {
  readonly sql: string;
  readonly rows: readonly string[][];
}

/** Throws on any failed request or plan, and on any rows that differ from Trino's own. */
export async function measureServer(trial: Trial): Promise<Comparison[]> {
  const { ldk, options } = trial;
  await applyEdition(trial, 0);
  const flags = ['--expose-gc', '--import', REPORT_MEMORY, ldk, 'serve', '--json', '--port', '0'];
  const server = execa(process.execPath, flags, { ...options, ipc: true, reject: false, stderr: 'inherit' });
  const memory = async (): Promise<NodeJS.MemoryUsage> =>
    (await Promise.all([server.getOneMessage(), server.sendMessage('')]))[0] as NodeJS.MemoryUsage;
  try {
    const [line] = await once(createInterface(server.stdout), 'line');
    const { url } = JSON.parse(line) as { url: string };
    const { sql, rows } = await ask(url, QUERY);
    const askRightly = async (): Promise<void> => deepStrictEqual((await ask(url, QUERY)).rows, rows);

    let warmUps = trial.warmUps;
    await crowd(askRightly, () => warmUps-- > 0);
    const latency = await compareLatency(trial, askRightly, { sql, rows });
    // The first readings of state take memory once. Growth is what the same load adds a second time.
    const idle = await memory();
    await loadDuringPlans(trial, url, askRightly);
    const before = await memory();
    console.error(`Resident memory before any load: ${Math.round(idle.rss / 1e6)} MB`);
    const load = await loadDuringPlans(trial, url, askRightly);
    const after = await memory();
    const growth = (title: string, key: 'heapUsed' | 'rss'): Comparison => ({
      title,
      unit: 'MB',
      ldk: [after[key] / 1e6],
      baseline: [before[key] / 1e6],
      target: 1.1,
    });
    return [
      latency,
      growth(`Live heap after ${load}, against after the first such load`, 'heapUsed'),
      growth('Its resident memory', 'rss'),
    ];
  } finally {
    server.kill('SIGINT');
    await server;
  }
}

async function compareLatency(
  trial: Trial,
  askServer: () => Promise<void>,
  expected: Reply,
): Promise<Comparison> {
  const { stdout } = await execa(process.execPath, [trial.ldk, 'env', '--json'], trial.options);
  const trino = createTrino({ url: localUrl({ port: JSON.parse(stdout).TRINO_PORT }), user: 'trino' });
  const askTrino = async (): Promise<void> =>
    deepStrictEqual(asText((await trino.query(expected.sql)).rows), expected.rows);
  const [ldk, baseline]: [number[], number[]] = [[], []];
  for (let pair = 0; pair < trial.pairs; pair++) {
    ldk.push(await timed(askServer));
    baseline.push(await timed(askTrino));
  }
  return {
    title: 'A warm REST query, against its SQL sent to Trino',
    unit: 'ms',
    ldk,
    baseline,
    target: 1.3,
  };
}

/** Rebuilds the served model again and again, and checks that the server follows. Says what was done. */
async function loadDuringPlans(trial: Trial, url: string, askServer: () => Promise<void>): Promise<string> {
  const end = Date.now() + trial.loadMs;
  let plans = 0;
  const replan = async (): Promise<void> => {
    while (Date.now() < end) {
      const edition = end + ++plans;
      await applyEdition(trial, edition);
      deepStrictEqual((await ask(url, { dimensions: ['orders.edition'] })).rows, [[String(edition)]]);
    }
  };
  const [queries] = await Promise.all([crowd(askServer, () => Date.now() < end), replan()]);
  return `${count(queries, 'query', 'queries')} from ${CLIENTS} clients and ${count(plans, 'plan')}, with no error`;
}

async function crowd(work: () => Promise<void>, goesOn: () => boolean): Promise<number> {
  let done = 0;
  const client = async (): Promise<void> => {
    for (; goesOn(); done++) await work();
  };
  await Promise.all(Array.from({ length: CLIENTS }, client));
  return done;
}

/** Submits, then fetches the result, which never comes from the cache. */
async function ask(url: string, query: object): Promise<Reply> {
  const body = JSON.stringify({ query: { ...query, renewQuery: true } });
  const submitted = await fetch(`${url}/api/v1/query/semantic/rest`, { method: 'POST', body });
  const statement = (await submitted.json()) as {
    strategy: string;
    sql: string;
    _links: { result: { href: string } };
  };
  strictEqual(statement.strategy, 'execute', JSON.stringify(statement));
  const fetched = await fetch(url + statement._links.result.href);
  const result = (await fetched.json()) as { rows: unknown[][] };
  strictEqual(fetched.status, 200, JSON.stringify(result));
  return { sql: statement.sql, rows: asText(result.rows) };
}

function asText(rows: readonly (readonly unknown[])[]): string[][] {
  return rows.map((row) => row.map(String));
}

async function timed(work: () => Promise<void>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function applyEdition({ ldk, options }: Trial, edition: number): Promise<void> {
  const models = join(options.cwd, 'models');
  await mkdir(join(models, 'semantics'), { recursive: true });
  await writeFile(join(models, 'semantics', 'orders.yml'), SEMANTIC_MODEL);
  await writeFile(
    join(models, 'orders.sql'),
    `MODEL (name served.orders, kind FULL, grain orderkey);
SELECT orderkey, orderpriority, CAST(totalprice AS DECIMAL(12, 2)) AS price, ${edition} AS edition FROM tpch.tiny.orders;
`,
  );
  await execa(process.execPath, [ldk, 'plan', '--auto-apply'], options);
}
