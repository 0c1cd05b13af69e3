import { bindTables, type Resolver } from '../../core/sql/bind-tables.ts';
import { type Sql, sql } from '../../core/sql/fragment.ts';
import type { Tokens } from '../../core/sql/lexer.ts';
import type { Moment } from '../../core/sql/macro-context.ts';
import { type Column, type TableName, tableKey } from '../../core/sql/names.ts';
import { toSql } from '../../core/sql/print.ts';
import { renderStatements } from '../../core/sql/render.ts';
import { scanTables } from '../../core/sql/scan-tables.ts';
import { findTarget } from '../../core/sql/statement-target.ts';
import {
  firstToken,
  flatten,
  inParentheses,
  keyAt,
  listItems,
  type Nodes,
  nest,
} from '../../core/sql/token-groups.ts';
import { nameOf } from '../../core/sql/tokens.ts';
import type { Config } from '../../project/config/config.ts';
import type { Model } from '../../project/models/model.ts';
import { macroContext, projectScope } from '../../project/models/scope.ts';
import { noRows, type RenderSite, resolver } from '../bindings.ts';

/** The tables that `before_all` or the model's pre-statements create before its query runs. */
export function tablesCreatedBefore(model: Model, config: Config, moment: Moment): TableName[] {
  return creations(model, config, moment).map(({ name }) => name);
}

/** Gives a query with the columns of each such table in its place, so that Trino can check the model first. */
export function standInsForCreated(model: Model, site: RenderSite, moment: Moment): Resolver {
  const queries = new Map<string, Sql>();
  const resolve: Resolver = (name) => {
    const query = queries.get(tableKey(name));
    return query ? { query } : resolver(site, moment)(name);
  };
  for (const { name, tokens } of creations(model, site.config, moment)) {
    const query = rowsOf(nest(tokens), (part) => bindTables(flatten(part), site.config.catalog, resolve));
    if (query) queries.set(tableKey(name), query);
  }
  return resolve;
}

function creations(model: Model, config: Config, moment: Moment): { name: TableName; tokens: Tokens }[] {
  const statements = [
    ...config.beforeAll.flatMap((each) =>
      renderStatements(each, macroContext(projectScope(config), config, { ...moment, stage: 'before_all' })),
    ),
    ...model.preStatements.flatMap((each) =>
      renderStatements(each, macroContext(model.scope, config, moment)),
    ),
  ];
  return statements
    .filter((tokens) => tokens[0]?.key === 'CREATE')
    .flatMap((tokens) =>
      scanTables(tokens, config.catalog)
        .slice(0, 1)
        .map(({ name }) => ({ name, tokens })),
    );
}

/** Of a CREATE TABLE or a CREATE VIEW. Undefined for one with LIKE. */
function rowsOf(statement: Nodes, bind: (query: Nodes) => Sql): Sql | undefined {
  const target = findTarget(statement);
  const rest = target ? statement.slice(target.start + target.length * 2 - 1) : [];
  const list = inParentheses(rest[0]);
  const as = rest.findIndex(({ key }) => key === 'AS');
  if (as < 0) {
    const items = listItems(list ?? []);
    return list && items.every((item) => keyAt(item, 0) !== 'LIKE') ? noRows(items.map(columnOf)) : undefined;
  }
  const end = keyAt(rest, rest.length - 1) === 'DATA' ? rest.findLastIndex(({ key }) => key === 'WITH') : -1;
  const query = bind(rest.slice(as + 1, end > as ? end : undefined));
  return list ? sql`SELECT * FROM (${query}) AS created (${toSql(flatten(list))})` : query;
}

function columnOf([name, ...rest]: Nodes): Column {
  const end = rest.findIndex(
    ({ key }, at) =>
      ['NOT', 'DEFAULT', 'COMMENT'].includes(key) || (key === 'WITH' && keyAt(rest, at + 1) !== 'TIME'),
  );
  const type = toSql(flatten(end < 0 ? rest : rest.slice(0, end))).text.trim();
  return { name: name ? nameOf(firstToken(name)) : '', type };
}
