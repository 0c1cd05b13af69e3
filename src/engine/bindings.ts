import { bindTables, type Relation, type Resolver } from '../core/sql/bind-tables.ts';
import { type Sql, sql } from '../core/sql/fragment.ts';
import type { Moment } from '../core/sql/macro-context.ts';
import { type Column, quoteColumns, quoteTable, type TableName, tableKey } from '../core/sql/names.ts';
import { quoteIdentifier } from '../core/sql/quote.ts';
import { renderSql } from '../core/sql/render.ts';
import type { Config } from '../project/config/config.ts';
import { isEmbedded, keepsHistory } from '../project/models/kinds/model-kinds.ts';
import type { Model } from '../project/models/model.ts';
import { macroContext } from '../project/models/scope.ts';
import { definitionOf, tableIn } from './plan/plan.ts';
import type { Release } from './state/records.ts';
import type { State } from './state/state-store.ts';

/** Where other models' SQL finds a model. */
export interface Binding {
  readonly model: Model;
  /** Absent for an EMBEDDED model, and for one that is not built yet. */
  readonly table?: TableName | undefined;
  readonly columns: readonly Column[];
  /** Whether the table has, or may gain, columns that the model does not show. */
  readonly hidesColumns: boolean;
}

/** By model key. */
type Bindings = Pick<ReadonlyMap<string, Binding>, 'get'>;

export interface RenderSite {
  readonly bindings: Bindings;
  readonly config: Config;
}

export function bindRelease(release: Release, state: State): Map<string, Binding> {
  return new Map(
    Object.entries(release).map(([key, deployment]) => [
      key,
      bind(definitionOf(deployment, state).model, deployment, state),
    ]),
  );
}

export function bind(
  model: Model,
  { table, columns }: Pick<Binding, 'table' | 'columns'>,
  state: State,
): Binding {
  const hidesColumns = keepsHistory(model.kind) || (tableIn(state, table)?.keepsHistory ?? false);
  return { model, table, columns, hidesColumns };
}

/** The model's query, reading other models' physical tables. */
export function renderQuery(
  model: Model,
  site: RenderSite,
  moment: Moment,
  resolve: Resolver = resolver(site, moment),
): Sql {
  if (!model.query) throw new Error(`${model.key} has no query.`);
  const context = macroContext(model.scope, site.config, { ...moment, thisModel: model.name });
  return bindTables(renderSql(model.query, context), site.config.catalog, resolve);
}

export function resolver(site: RenderSite, moment: Moment): Resolver {
  return (name) => {
    const binding = site.bindings.get(tableKey(name));
    return binding && relationOf(binding, site, moment);
  };
}

/** The same site, with one model found somewhere else. */
export function rebind(site: RenderSite, binding: Binding): RenderSite {
  const { bindings } = site;
  const get = (key: string): Binding | undefined => (key === binding.model.key ? binding : bindings.get(key));
  return { config: site.config, bindings: { get } };
}

function relationOf(
  { model, table, columns, hidesColumns }: Binding,
  site: RenderSite,
  moment: Moment,
): Relation {
  if (isEmbedded(model.kind)) return { query: renderQuery(model, site, moment) };
  if (!table) return { query: noRows(columns) };
  return hidesColumns ? { query: sql`SELECT ${quoteColumns(columns)} FROM ${quoteTable(table)}` } : { table };
}

/** Stands in for a table, so that Trino can check its readers before it exists. */
export function noRows(columns: readonly Column[]): Sql {
  const cells = columns.map(
    ({ name, type }) =>
      `${type === 'unknown' ? 'NULL' : `CAST(NULL AS ${type})`} AS ${quoteIdentifier(name)}`,
  );
  return sql`SELECT ${cells.join(', ')} WHERE false`;
}
