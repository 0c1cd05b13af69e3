import { digest } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import { quoteColumns, quoteTable, type TableName, tableKey } from '../../core/sql/names.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { viewMark, viewOf } from '../names.ts';
import { type Deployment, OWNER_KEY, type PhysicalTable } from '../state/records.ts';
import { put, type State, type StateChange } from '../state/state-store.ts';
import { type ViewTexts, viewDefinitions } from './warehouse.ts';

/** A view of a model that is missing, or is not what the last plan made it. */
export interface DriftedView {
  readonly model: string;
  readonly view: TableName;
}

export function publicViewQuery(table: TableName, columns: Deployment['columns'], projectId: string): string {
  return `SELECT ${quoteColumns(columns)} FROM ${quoteTable(table)} AS ${viewMark(projectId)}`;
}

/** Public views, and those behind VIEW models. One that an unfinished swap is yet to move does not count. */
export function driftedViews(state: State, environment: string, texts: ViewTexts): DriftedView[] {
  const { release = {}, swap } = state.environments.get(environment) ?? {};
  const projectId = state.owner.get(OWNER_KEY)?.projectId ?? '';
  const pending = new Set(swap?.create);
  return Object.entries(release).flatMap(([model, deployment]) => {
    const { table, columns } = deployment;
    if (!table || pending.has(model)) return [];
    const view = viewOf(deployment, environment);
    const text = texts.get(tableKey(view)) ?? '';
    if (!isViewOf(text, publicViewQuery(table, columns, projectId))) return [{ model, view }];
    const physical = state.tables.get(tableKey(table));
    return physical && isRedefined(physical, state, texts) ? [{ model, view: table }] : [];
  });
}

/** For a reader, who has no lock: what a command changes while the views are being listed does not count. */
export async function requireViewsInPlace(
  trino: Trino,
  read: () => Promise<State>,
  environment: string,
): Promise<void> {
  const before = await read();
  const names = Object.values(before.environments.get(environment)?.release ?? {}).flatMap((deployment) =>
    deployment.table ? [viewOf(deployment, environment), deployment.table] : [],
  );
  const drifted = driftedViews(before, environment, await viewDefinitions(trino, names));
  if (drifted.length === 0) return;
  const facts = ({ environments, tables }: State): string =>
    digest([environments.get(environment), [...tables]]);
  if (facts(await read()) === facts(before)) throw driftError(drifted, environment);
}

export function driftError(drifted: readonly DriftedView[], environment: string): UserError {
  return new UserError(`The views of ${environment} are not as its last plan left them.`, {
    code: 'view-changed',
    details: drifted.map(({ view }) => `${tableKey(view)} is missing, or reads something else`),
    fix: `Run \`ldk plan ${environment}\`.`,
  });
}

/** Whether the view behind a VIEW model has another text than ldk gave it. */
export function isRedefined({ name, viewText }: PhysicalTable, state: State, texts: ViewTexts): boolean {
  return viewText !== undefined && viewText !== textDigest(texts.get(tableKey(name)), state);
}

/** Trino rewrites a view's SQL, so only Trino can say what was stored. */
export async function newViewTexts(trino: Trino, state: State): Promise<StateChange[]> {
  const views = [...state.tables].filter(
    ([, { type, complete, viewText }]) => type === 'view' && complete && viewText === undefined,
  );
  const texts = await viewDefinitions(
    trino,
    views.map(([, { name }]) => name),
  );
  return views.map(([key, table]) =>
    put('tables', key, { ...table, viewText: textDigest(texts.get(key), state) }),
  );
}

/** Salted, since a view's SQL may hold a secret. */
function textDigest(text: string | undefined, { owner }: State): string {
  return digest([owner.get(OWNER_KEY)?.stateId, text]);
}

/** Trino lays the SQL out anew, and drops the AS before an alias. */
export function isViewOf(stored: string, query: string): boolean {
  const withoutLayout = (text: string): string => text.replace(/\bAS\b|["\s]/g, '');
  return withoutLayout(stored) === withoutLayout(query);
}
