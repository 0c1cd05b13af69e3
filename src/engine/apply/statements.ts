import { UserError } from '../../core/errors.ts';
import { bindTables, type Resolver } from '../../core/sql/bind-tables.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import type { Tokens } from '../../core/sql/lexer.ts';
import type { Interval, Moment } from '../../core/sql/macro-context.ts';
import { type TableName, tableKey } from '../../core/sql/names.ts';
import { canonicalText } from '../../core/sql/print.ts';
import { renderStatements } from '../../core/sql/render.ts';
import { scanTables } from '../../core/sql/scan-tables.ts';
import { macroContext, projectScope } from '../../project/models/scope.ts';
import { resolver } from '../bindings.ts';
import { viewOf } from '../names.ts';
import { reservedTables } from '../plan/placement.ts';
import type { Release } from '../state/records.ts';
import { put } from '../state/state-store.ts';
import type { Writer } from '../writer.ts';
import { type Job, momentOf } from './job.ts';

const ROW_CHANGING = ['INSERT', 'UPDATE', 'DELETE', 'MERGE', 'TRUNCATE', 'CREATE'];
const TABLE_CHANGING = [...ROW_CHANGING, 'ALTER', 'DROP'];
const UPKEEP =
  /^(?:ANALYZE|COMMENT|GRANT|REVOKE|DENY|ALTER .* (?:EXECUTE|PROPERTIES)|CREATE (?:OR REPLACE )?(?:MATERIALIZED )?VIEW) /;

type Phase = 'preStatements' | 'postStatements';

/** The statements that go around each batch. They find their own model in `table`. */
export function runBatchStatements(
  job: Job,
  phase: Phase,
  table: TableName,
  window: Interval | undefined,
  only?: 'upkeep' | 'others',
): Promise<void> {
  const moment = { ...momentOf(job, 'evaluating', window), thisModel: table };
  const statements = render(job, job.model[phase], moment).filter(
    (tokens) => !only || isUpkeep(tokens) === (only === 'upkeep'),
  );
  return runOnTables(job, statements, moment);
}

/** It changes no row, and would be lost on a copy of the table. */
function isUpkeep(tokens: Tokens): boolean {
  return UPKEEP.test(tokens.map(({ key }) => key).join(' '));
}

/** Those that are guarded to run only when the table is created. The rest run with the first batch. */
export function runCreationStatements(
  job: Job,
  phase: Phase,
  table: TableName,
  window: Interval | undefined,
): Promise<void> {
  const moment = { ...momentOf(job, 'creating', window), thisModel: table };
  const perBatch = new Set(
    render(job, job.model[phase], { ...moment, stage: 'evaluating' }).map(canonicalText),
  );
  const once = render(job, job.model[phase], moment).filter((tokens) => !perBatch.has(canonicalText(tokens)));
  return runOnTables(job, once, moment);
}

/** The keys of the tables whose rows the statements of one phase change. */
export function tablesChangedBy(job: Job, phase: Phase, window: Interval | undefined): string[] {
  return render(job, job.model[phase], momentOf(job, 'evaluating', window))
    .filter((tokens) => ROW_CHANGING.includes(tokens[0]?.key ?? ''))
    .flatMap((tokens) => scanTables(tokens, job.site.config.catalog).slice(0, 1))
    .map(({ name }) => tableKey(name));
}

export function runVirtualUpdateStatements(job: Job): Promise<void> {
  const moment = {
    ...momentOf(job, 'promoting', undefined),
    thisModel: viewOf(job.release[job.model.key] ?? job.model, job.environment),
  };
  const statements = render(job, job.model.onVirtualUpdate, moment);
  return runEach({ ...job.writer, trino: job.trino }, statements, publicNames(job.environment, job.release));
}

export function runProjectStatements(
  writer: Writer,
  stage: 'before_all' | 'after_all',
  { environment, release, executionTime }: { environment: string; release: Release; executionTime: number },
): Promise<void> {
  const { trino, config } = writer;
  const views = Object.values(release).flatMap((deployment) =>
    deployment.table ? viewOf(deployment, environment) : [],
  );
  const statements = (stage === 'before_all' ? config.beforeAll : config.afterAll).flatMap((template) =>
    renderStatements(
      template,
      macroContext(projectScope(config), config, { stage, environment, executionTime, views }),
    ),
  );
  return runEach({ ...writer, trino: trino.withSession({}) }, statements, publicNames(environment, release));
}

function render({ model, site }: Job, templates: readonly SqlTemplate[], moment: Moment): Tokens[] {
  return templates.flatMap((template) =>
    renderStatements(template, macroContext(model.scope, site.config, moment)),
  );
}

async function runEach(
  { trino, config: { catalog }, ledger }: Writer,
  statements: readonly Tokens[],
  resolve: Resolver,
  own?: TableName,
): Promise<void> {
  for (const tokens of statements) {
    const changed = changedTable(tokens, catalog, resolve);
    // Rollups, checks and kept results of another model's table go by its count of loads.
    const countLoad = async (): Promise<void> => {
      const table = changed && changed !== (own && tableKey(own)) && ledger.state.tables.get(changed);
      if (table) await ledger.record([put('tables', changed, { ...table, loads: (table.loads ?? 0) + 1 })]);
    };
    // Before, in case this command dies, and after, for whatever was read meanwhile.
    await countLoad();
    await trino.query(bindTables(tokens, catalog, resolve));
    await countLoad();
  }
}

/** The key of the table whose rows it may change. */
function changedTable(tokens: Tokens, catalog: string, resolve: Resolver): string | undefined {
  const mayChange = TABLE_CHANGING.includes(tokens[0]?.key ?? '') && !isUpkeep(tokens);
  const [target] = mayChange ? scanTables(tokens, catalog) : [];
  const relation = target && (resolve(target.name) ?? { table: target.name });
  return relation && 'table' in relation ? tableKey(relation.table) : undefined;
}

function runOnTables(
  job: Job,
  statements: readonly Tokens[],
  moment: Moment & { thisModel: TableName },
): Promise<void> {
  for (const tokens of statements) refuseWriteToProd(job, tokens);
  return runEach(
    { ...job.writer, trino: job.trino },
    statements,
    physicalNames(job, moment.thisModel, moment),
    moment.thisModel,
  );
}

/** Outside prod, another model's name may stand for the very table that prod serves. */
function refuseWriteToProd({ environment, model, release, site, writer }: Job, tokens: Tokens): void {
  if (!TABLE_CHANGING.includes(tokens[0]?.key ?? '')) return;
  const prods = reservedTables(writer.ledger.state, environment);
  const isProds = (key: string): boolean => {
    const table = release[key]?.table;
    return table !== undefined && prods.has(tableKey(table));
  };
  const [target] = scanTables(tokens, site.config.catalog);
  if (!target || isProds(model.key) || !isProds(tableKey(target.name))) return;
  throw new UserError(
    `A statement of ${model.key} would change ${tableKey(target.name)}, whose table ${environment} shares with prod.`,
    {
      code: 'model',
      place: target.place,
      fix: "Guard the statement with @IF(@this_env = 'prod', …).",
    },
  );
}

/** Tables, not subqueries, wherever there is one: a statement may write to them. */
function physicalNames({ model, site }: Job, own: TableName, moment: Moment): Resolver {
  return (name) => {
    const table = tableKey(name) === model.key ? own : site.bindings.get(tableKey(name))?.table;
    return table ? { table } : resolver(site, moment)(name);
  };
}

function publicNames(environment: string, release: Release): Resolver {
  return (name) => {
    const deployment = release[tableKey(name)];
    return deployment && { table: viewOf(deployment, environment) };
  };
}
