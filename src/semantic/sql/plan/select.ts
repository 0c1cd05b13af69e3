import { findNamed } from '../../layer.ts';
import type { QueryableModel } from '../../members.ts';
import { inexact } from '../errors.ts';
import type { Expression, Select, TableUse } from '../read/tree.ts';
import { type Context, translate } from '../translate/translate.ts';
import { asTruth, type Relation, type Value, withoutKeys } from '../translate/value.ts';
import { bind, WRITE_CROSS_JOIN } from './bind.ts';
import { bindClauses } from './clauses.ts';
import { aliasOf, isDeclaredJoin, isMeasure, modelOf, openModels } from './open-models.ts';
import { selectOverModels } from './over-models.ts';
import { enter, type Planner } from './planner.ts';
import { project } from './project.ts';
import { findColumn, modelColumns, relationColumns, type Scope, unknownColumn, withTable } from './scope.ts';
import { relationOf } from './tables.ts';

/** A FROM clause of any tables. */
interface Joined {
  readonly scope: Scope;
  readonly sql: string;
  /** The order of its rows, if it has just one table. MySQL keeps that. */
  readonly order: Relation['order'];
}

export function planSelect(select: Select, around: Planner): Relation {
  const planner = enter(select, around);
  const models = openModels(select, planner);
  if (models) return selectOverModels(bindClauses(select, { scope: models.scope, planner }), models, planner);
  const none: Joined = { scope: { tables: [], outer: planner.outer }, sql: '', order: [] };
  const tables = select.from.map((use) => ({ use, model: modelOf(use, planner) }));
  if (
    tables.some(
      ({ use, model }, index) =>
        model && isDeclaredJoin(use) && tables.slice(0, index).some((each) => each.model),
    )
  )
    throw inexact('A declared join cannot follow a subquery in FROM.', 'Name the models first.');
  const { scope, sql, order } = tables.reduce(
    (joined, { use, model }) => join(joined, use, model, planner, tables.length === 1),
    none,
  );
  const clauses = bindClauses(select, { scope, planner });
  const test = (condition: Expression, context: Context): Value => asTruth(translate(condition, context));
  const ofRow = rowContext(planner);
  const groupBy = (clauses.keys ?? []).map((key) => translate(key, ofRow));
  const context = { ...ofRow, groups: groupBy };
  return project(
    clauses,
    context,
  )({
    from: sql,
    where: clauses.where.map((each) => test(each, ofRow)),
    groupBy,
    having: clauses.having.map((each) => test(each, context)),
    ties: clauses.keys ? [] : order,
  });
}

function rowContext({ clock }: Planner): Context {
  const known = (expression: Expression): undefined => {
    if (expression.kind !== 'field') return;
    throw inexact(
      `The measure ${expression.field.member} needs a FROM of models and their declared joins.`,
      `${WRITE_CROSS_JOIN} Or compute it in a subquery with GROUP BY.`,
    );
  };
  return { clock, known };
}

function join(
  before: Joined,
  use: TableUse,
  model: QueryableModel | undefined,
  planner: Planner,
  isAlone: boolean,
): Joined {
  const [relation, alias] = [relationOf(use, planner), planner.newAlias()];
  const repeatable = relation.columns.map((each) => ({
    ...each,
    nonAdditive: withoutKeys(each.nonAdditive),
  }));
  const members = model ? modelColumns(model) : [];
  const columns = [
    ...relationColumns(isAlone ? relation.columns : repeatable, alias),
    // Only so that a use of one is refused with the reason.
    ...members.filter(({ expression }) => isMeasure(expression)),
  ].map((column) => ({
    ...column,
    notInStar: findNamed(members, column.name)?.notInStar ?? false,
    needsTable: use.using?.some((name) => findNamed([column], name)) ?? false,
  }));
  const scope = withTable(before.scope, { alias: aliasOf(use), columns });
  const table = `(${relation.sql}) AS ${alias}`;
  if (!before.sql)
    return {
      scope,
      sql: table,
      order: relation.order.map((term) => ({ ...term, sql: `${alias}.${term.sql}` })),
    };
  if (use.using && use.join === 'RIGHT') throw inexact('USING cannot follow RIGHT JOIN here.', 'Write ON.');
  const shared = (use.using ?? []).map((name): Expression => {
    const [left, right] = [findColumn(before.scope, [name]), findNamed(columns, name)];
    if (!left || !right) throw unknownColumn(scope, [name]);
    return { kind: 'compare', by: '=', args: [left.expression, right.expression], text: name };
  });
  const tests = (use.on ? [bind(use.on, { scope, planner })] : shared).map(
    (each) => asTruth(translate(each, rowContext(planner))).sql,
  );
  return {
    scope,
    sql: `${before.sql}\n${use.join} JOIN ${table} ON ${tests.join(' AND ') || 'true'}`,
    order: [],
  };
}
