import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import type { Comparison } from './comparison.ts';
import { LDK, withProject } from './project.ts';

const SETTINGS = 'runtime: native\ncatalogs: { lakehouse: { type: iceberg }, tpch: { type: tpch } }\n';
const CONFIG = `gateways:
  default:
    connection: { type: trino, catalog: lakehouse }
model_defaults: { dialect: trino }
`;
const MEASURES = ['revenue', 'charged', 'units', 'mean_price', 'mean_discount', 'count'];
const WARM_UPS = 20;

/** Two semantic models over one table ask the same question, and only one has a rollup. `sf1` has 6 million lines. */
export function compareRollups(runs: number, schema: string = 'sf1'): Promise<Comparison[]> {
  const rollup = `{ name: monthly, measures: [${MEASURES}], dimensions: [returnflag, shipmode], time_dimension: shipdate, granularity: month }`;
  const files = {
    'ldk.yaml': SETTINGS,
    'config.yaml': CONFIG,
    'models/lines.sql': linesModel(schema),
    'models/semantics/plain.yml': semanticModel('plain'),
    'models/semantics/rolled.yml': `${semanticModel('rolled')}rollups: [${rollup}]\n`,
  };
  return withProject(files, async (project) => {
    await project.ldk('up');
    const options = { cwd: project.root, env: project.env, reject: false };
    const server = execa(process.execPath, [LDK, 'serve', '--json', '--port', '0'], options);
    try {
      const { url } = JSON.parse((await once(createInterface(server.stdout), 'line'))[0]);
      const [ldk, baseline]: [number[], number[]] = [[], []];
      for (let run = -WARM_UPS; run < 5 * runs; run++) {
        const [plain, rolled] = [await ask(url, 'plain'), await ask(url, 'rolled')];
        if (plain.rows !== rolled.rows || plain.isRolledUp || !rolled.isRolledUp)
          throw new Error(
            `The two answers should differ only in their rollups:\n${plain.rows}\n${rolled.rows}`,
          );
        if (run < 0) continue;
        ldk.push(rolled.seconds);
        baseline.push(plain.seconds);
      }
      const title = `A question over tpch.${schema}.lineitem through REST, with a rollup against without`;
      return [{ title, unit: 's', ldk, baseline, target: 1 / 10 }];
    } finally {
      server.kill('SIGINT');
      await server;
    }
  });
}

async function ask(
  url: string,
  model: string,
): Promise<{ seconds: number; rows: string; isRolledUp: boolean }> {
  const named = (names: readonly string[]): string[] => names.map((name) => `${model}.${name}`);
  const query = { measures: named(MEASURES), dimensions: named(['shipdate.year', 'returnflag']) };
  const body = JSON.stringify({ query, ttl_minutes: 0 });
  const start = performance.now();
  const response = await fetch(`${url}/api/v1/query/semantic/rest?wait=true`, { method: 'POST', body });
  if (!response.ok) throw new Error(await response.text());
  const { rows, rollups } = (await response.json()) as { rows: unknown; rollups?: unknown };
  return { seconds: (performance.now() - start) / 1000, rows: JSON.stringify(rows), isRolledUp: !!rollups };
}

function linesModel(schema: string): string {
  const money = ['quantity', 'extendedprice', 'discount', 'tax'].map(
    (name) => `CAST(${name} AS decimal(12,2)) AS ${name}`,
  );
  return `MODEL (name bench.lines, kind FULL, grain (orderkey, linenumber));
SELECT orderkey, linenumber, returnflag, shipmode, shipdate, ${money.join(', ')} FROM tpch.${schema}.lineitem`;
}

/** The measures are those of TPC-H's first query. */
function semanticModel(name: string): string {
  return `kind: semantic
name: ${name}
depends_on: bench.lines
measures:
  - { name: revenue, type: sum, expression: "extendedprice * (1 - discount)" }
  - { name: charged, type: sum, expression: "extendedprice * (1 - discount) * (1 + tax)" }
  - { name: units, type: sum, expression: quantity }
  - { name: mean_price, type: avg, expression: extendedprice }
  - { name: mean_discount, type: avg, expression: discount }
`;
}
