import { findNamed } from '../../layer.ts';
import { modelNamed, type QueryableModel } from '../../members.ts';
import { inexact, lacks } from '../errors.ts';
import { INFORMATION_SCHEMA } from '../read/select.ts';
import {
  conjuncts,
  type Expression,
  type Expressions,
  nodesIn,
  type Select,
  type TableUse,
} from '../read/tree.ts';
import { isAggregate } from '../translate/aggregates.ts';
import { bind, isJoinField, WRITE_CROSS_JOIN } from './bind.ts';
import { bindClauses } from './clauses.ts';
import { enter, type NamedQuery, type Planner } from './planner.ts';
import {
  columnsOf,
  findTable,
  modelColumns,
  relationColumns,
  renamed,
  type Scope,
  withTable,
} from './scope.ts';

/** A FROM clause that one semantic query can answer for. */
export interface Models {
  readonly models: readonly QueryableModel[];
  readonly scope: Scope;
  /** What its joins and subqueries ask of each row. */
  readonly conditions: Expressions;
  /** With an ON of its own, which leaves no doubt about the rows that it means. */
  readonly hasLeftJoin?: boolean | undefined;
}

/** The query that a table stands for: one in brackets, or one of WITH. */
export function queryOf({ source, columns }: TableUse, planner: Planner): NamedQuery | undefined {
  if (source.kind === 'select') return { select: source.select, columns, planner };
  return source.kind === 'table' && !source.database
    ? planner.named.get(source.name.toLowerCase())
    : undefined;
}

export function modelOf(use: TableUse, planner: Planner): QueryableModel | undefined {
  const { source } = use;
  if (source.kind !== 'table' || queryOf(use, planner)) return undefined;
  const isListing = (source.database ?? planner.server?.database) === INFORMATION_SCHEMA;
  return isListing ? undefined : findTable(planner.layer, source.name);
}

export function aliasOf({ alias, source }: TableUse): string {
  return alias ?? (source.kind === 'table' ? source.name : '');
}

/** Whether a join of two models leaves it to them how they are joined. */
export function isDeclaredJoin({ on, using }: TableUse): boolean {
  return !using && (!on || (on.kind === 'compare' && on.by === '=' ? on.args : [on]).every(isJoinField));
}

/** Undefined if the SELECT is plain SQL over rows, which it may be whenever it needs no measure and no declared join. */
export function openModels(select: Select, planner: Planner): Models | undefined {
  const [first, ...joined] = select.from;
  const view = first && queryOf(first, planner);
  let opened = first && (view ? openView(view, aliasOf(first), planner) : openModel(first, planner));
  if (!opened) return undefined;
  const wholes = new Map(joined.map((use) => [use, openModel(use, planner) ?? openCopy(use, planner)]));
  const models = joined.filter((use) => wholes.get(use));
  const queries = joined.filter((use) => !models.includes(use));
  const columns = [opened, ...wholes.values()].flatMap((each) => (each ? columnsOf(each.scope, []) : []));
  const written = nodesIn(
    select.where,
    select.having,
    ...select.groupBy,
    ...[...select.items, ...select.orderBy].map(({ expression }) => expression),
  );
  const measures = columns.filter(({ expression }) => nodesIn(expression).some(isMeasure));
  const namesMeasure = (each: Expression): boolean =>
    each.kind === 'name' && !!findNamed(measures, each.parts.at(-1) ?? '') && !isOfAnother(each, queries);
  // A bare name in the later clauses may be an alias, as in COUNT(*) AS count … ORDER BY count.
  const used = nodesIn(...select.items.map(({ expression }) => expression), ...written.filter(isAggregate));
  const needsModels = models.some(isDeclaredJoin) || used.some(namesMeasure);
  const mayCorrelate = planner.outer !== undefined || written.some(({ kind }) => kind === 'subquery');
  if (!needsModels && (joined.length > 0 || mayCorrelate)) return undefined;
  for (const use of joined) {
    if (use.join === 'RIGHT') throw lacks('RIGHT JOIN between models', WRITE_CROSS_JOIN);
    const whole = wholes.get(use);
    opened = whole ? addModel(opened, whole, use, planner) : addSemiJoin(opened, use, planner);
  }
  return opened;
}

export function isMeasure(expression: Expression): boolean {
  return expression.kind === 'field' && expression.field.role === 'measure';
}

function isOfAnother({ parts }: Expression<'name'>, others: readonly TableUse[]): boolean {
  return others.some((use) => aliasOf(use).toLowerCase() === parts.at(-2)?.toLowerCase());
}

/** A subquery that only picks rows and columns is merged into its reader, so its measures are still measures there. */
function openView(view: NamedQuery, alias: string, { outer }: Planner): Models | undefined {
  const { select, columns: names } = view;
  const { distinct, groupBy, having, orderBy, limit, offset, items } = select;
  const computes = nodesIn(...items.map(({ expression }) => expression)).some(
    (each) => isAggregate(each) || (each.kind === 'call' && each.over),
  );
  if (computes || distinct || having || groupBy.length + orderBy.length + offset > 0 || limit !== undefined)
    return undefined;
  const planner = enter(select, view.planner);
  planner.newAlias();
  const opened = openModels(select, planner);
  if (!opened) return undefined;
  const { outputs, where } = bindClauses(select, { scope: opened.scope, planner });
  const hidden = items
    .flatMap(({ expression }) =>
      expression.kind === 'star' ? columnsOf(opened.scope, expression.table) : [],
    )
    .filter(({ notInStar, name }) => notInStar && !findNamed(outputs, name));
  const tables = [{ alias, columns: [...renamed(outputs, names), ...hidden] }];
  return { ...opened, scope: { tables, outer }, conditions: [...opened.conditions, ...where] };
}

function openModel(use: TableUse, planner: Planner): Models | undefined {
  const model = modelOf(use, planner);
  if (!model) return undefined;
  const tables = [{ alias: aliasOf(use), columns: modelColumns(model) }];
  return { models: [model], scope: { tables, outer: planner.outer }, conditions: [] };
}

/** Metabase joins a model as a subquery that lists its columns. */
function openCopy(use: TableUse, planner: Planner): Models | undefined {
  const query = queryOf(use, planner);
  if (!query || isDeclaredJoin(use)) return undefined;
  const { where, from, items } = query.select;
  const isCopy =
    !where &&
    from.length === 1 &&
    items.every(({ expression }) => ['name', 'star'].includes(expression.kind));
  const [source] = from;
  return isCopy && source && modelOf(source, enter(query.select, query.planner))
    ? openView(query, aliasOf(use), planner)
    : undefined;
}

/** `added` is one whole model. */
function addModel(before: Models, added: Models, use: TableUse, planner: Planner): Models {
  const name = added.models[0]?.name ?? '';
  if (findNamed(before.models, name)) throw inexact(`FROM names ${name} twice.`, 'Name each table once.');
  const scope = added.scope.tables.reduce(withTable, before.scope);
  const opened = { ...before, models: [...before.models, ...added.models], scope };
  if (isDeclaredJoin(use)) return opened;
  const on = use.on && bind(use.on, { scope, planner });
  if (!on || !isDeclaredCondition(on, opened, planner))
    throw inexact(
      `Measures follow only declared joins, and this is not the one to ${name}.`,
      WRITE_CROSS_JOIN,
    );
  return use.join === 'INNER'
    ? { ...opened, conditions: [...before.conditions, on] }
    : { ...opened, hasLeftJoin: true };
}

/** Whether it spells out the keys of a join between the last model and an earlier one. */
function isDeclaredCondition(on: Expression, { models }: Models, { layer }: Planner): boolean {
  const pairs = (sides: string[][]): string =>
    sides
      .map((pair) => pair.sort().join('='))
      .sort()
      .join()
      .toLowerCase();
  const written = pairs(
    conjuncts(on).map((each) =>
      equated(each).map((side) =>
        side.kind === 'field' && !side.field.granularity ? side.field.member : '',
      ),
    ),
  );
  const last = models.at(-1)?.name;
  return models.some(
    ({ name, kind }) =>
      kind === 'model' &&
      modelNamed(layer, name).joins.some(
        ({ keys, name: target }) =>
          keys &&
          [name, target].includes(last ?? '') &&
          written ===
            pairs(keys.own.map((own, index) => [`${name}.${own}`, `${target}.${keys.target[index]}`])),
      ),
  );
}

/** Superset keeps a chart's top series by joining a grouped subquery. That repeats no row, so it is a filter. */
function addSemiJoin(opened: Models, use: TableUse, planner: Planner): Models {
  const query = queryOf(use, planner);
  if (query && use.on && use.join === 'INNER') {
    const [relation, alias] = [planner.plan(query.select, query.planner), planner.newAlias()];
    const columns = renamed(relationColumns(relation.columns, alias), query.columns);
    const on = bind(use.on, { scope: withTable(opened.scope, { alias: aliasOf(use), columns }), planner });
    const sides = conjuncts(on)
      .map(equated)
      .filter((pair) => pair.some((side) => nodesIn(side).every(({ kind }) => kind !== 'value')))
      .flat();
    const table = {
      kind: 'value',
      value: { sql: `(${relation.sql}) AS ${alias}`, type: 'table' },
      text: '',
    } as const;
    if (relation.keys?.every((key) => sides.some((side) => side.kind === 'value' && side.value.key === key)))
      return {
        ...opened,
        conditions: [
          ...opened.conditions,
          { kind: 'call', name: 'EXISTS', args: [table, on], text: on.text },
        ],
      };
  }
  throw inexact(
    'This join could repeat the rows that a measure is computed from.',
    'Compute the measure in a subquery with GROUP BY, and join that.',
  );
}

function equated(condition: Expression): Expressions {
  return condition.kind === 'compare' && condition.by === '=' ? condition.args : [];
}
