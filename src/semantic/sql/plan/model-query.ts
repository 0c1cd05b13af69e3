import { tokensOf } from '../../../core/sql/lexer.ts';
import { quoteIdentifier } from '../../../core/sql/quote.ts';
import { lookUp } from '../../compile/lookup.ts';
import { bucket, inZone } from '../../compile/times.ts';
import { compileQuery } from '../../compile.ts';
import { aggregatesIn } from '../../formulas.ts';
import type { Aggregate, SemanticLayer } from '../../layer.ts';
import { measureLookup } from '../../members.ts';
import type { Filter } from '../../query.ts';
import { inexact, SqlError } from '../errors.ts';
import { type Expression, type Field, operandsOf } from '../read/tree.ts';
import { isAggregate } from '../translate/aggregates.ts';
import { type Context, translate } from '../translate/translate.ts';
import { asTruth, type Value } from '../translate/value.ts';
import {
  type Extended,
  type Owner,
  withDimension,
  withMeasure,
  withPresence,
  withSundayWeeks,
} from './computed.ts';
import { rowsWhere } from './filters.ts';
import { ModelJoins } from './model-joins.ts';
import type { Models } from './open-models.ts';
import { SUNDAY_WEEK, spelledPeriod } from './periods.ts';
import type { Planner } from './planner.ts';

/** Gathers the semantic query of one SELECT. Each method asks it for a column, and gives that as outer SQL reads it. */
export class ModelQuery {
  readonly joins: ModelJoins;
  readonly #planner: Planner;
  readonly #alias: string;
  /** The table on the left of a LEFT JOIN … ON: the join has all its rows, and no row without one. */
  readonly #kept: Owner | undefined;
  #layer: SemanticLayer;
  readonly #dimensions = new Set<string>();
  readonly #measures = new Set<string>();
  readonly #segments = new Set<string>();
  readonly #filters: Filter[] = [];
  /** By the quoted name that stands for each in the SQL of a row. */
  readonly #fields = new Map<string, Field>();
  /** The members that were added to the layer, by their SQL. */
  readonly #added = new Map<string, string>();
  /** A time that some computed key or condition reads. */
  #computedTime: string | undefined;

  constructor({ models, hasLeftJoin }: Models, planner: Planner) {
    this.joins = new ModelJoins(planner.layer, models);
    this.#kept = hasLeftJoin ? this.joins.first : undefined;
    this.#planner = planner;
    this.#alias = planner.newAlias();
    this.#layer = planner.layer;
  }

  /** A dimension, or any expression of one row. */
  dimension(expression: Expression): Value {
    const period = spelledPeriod(expression);
    if (period) {
      const { member, granularity } = period.field;
      if (granularity === SUNDAY_WEEK)
        this.#add(memberOf(period.field), () => withSundayWeeks(this.#layer, member));
      const start = this.dimension(period);
      const known = ({ kind }: Expression): Value | undefined => (kind === 'field' ? start : undefined);
      return translate(expression, { clock: this.#planner.clock, known });
    }
    const value = translate(expression, this.#rowContext());
    const isMember = expression.kind === 'field' && expression.field.role === 'dimension';
    const member = isMember ? memberOf(expression.field) : this.#computed(value, false);
    this.#dimensions.add(member);
    return this.#column(member, value.type);
  }

  measure({ member, type }: Field): Value {
    this.#measures.add(member);
    return this.#column(member, inZone({ sql: '', type }, this.#planner.clock.zone).type);
  }

  /** An aggregate of dimensions, over the rows that the joins give. */
  aggregate(root: Expression<'call'>): Value {
    const owner = this.joins.rowOwner();
    // A row that has no match is NULL in the owner's columns, which an aggregate leaves out.
    const [only] = operandsOf(root);
    if (
      only?.kind !== 'field' ||
      only.field.role !== 'dimension' ||
      this.joins.ownerOf([only.field], false).model !== owner.model
    )
      this.requireEveryRow(root.text);
    const apply = (name: string, sql: string): string => {
      const parts = this.#split(sql).flatMap((part) => {
        if (typeof part === 'string') return [part];
        const { model, role, member } = lookUp(this.#layer, part.member, 'dimension', 'segment');
        return role === 'segment'
          ? ['(', ...member.condition, ')']
          : [{ model: model.name, column: member.column }];
      });
      const call = {
        model: owner.model,
        function: name,
        distinct: root.distinct ?? false,
        arguments: parts,
        suffix: [],
        filters: [],
      };
      return this.#column(this.#aggregated(owner, call), '').sql;
    };
    return translate(root, { ...this.#rowContext(root), aggregator: () => apply });
  }

  /** A semantic query has the rows of the join's finest table, and so none for a coarser row with no match. */
  requireEveryRow(need: string): void {
    const { table } = this.joins.rowOwner();
    if (!this.#kept || this.#kept.table === table) return;
    throw inexact(
      `${need} would miss each row of ${this.#kept.table} that the LEFT JOIN finds no ${table} for.`,
      `Ask only for measures, or write JOIN, or name ${table} first.`,
    );
  }

  /** A plain comparison becomes a filter, which a rollup can serve and a time zone does not slow. */
  where(condition: Expression): void {
    const segment = requiredSegment(condition);
    if (segment) return void this.#segments.add(segment);
    const selection = plainSelection(condition);
    if (selection === true) return;
    const computed = (): string => this.#computed(asTruth(translate(condition, this.#rowContext())), true);
    this.#filters.push(selection || { member: computed(), operator: 'equals', values: ['true'] });
  }

  /** The query, as an item of FROM. */
  compile(ungrouped: boolean): string {
    const { clock, compiled } = this.#planner;
    this.#checkWindows();
    if (this.#kept && !ungrouped) this.#keepRowsOf(this.#kept);
    const query = {
      dimensions: [...this.#dimensions],
      measures: [...this.#measures],
      segments: [...this.#segments],
      filters: this.#filters,
      order: [],
      limit: Number.POSITIVE_INFINITY,
      timezone: clock.zone,
      ungrouped,
      joinHints: this.joins.hints,
    };
    const own = compileQuery(this.#layer, query, clock);
    compiled.push(own);
    return `(\n${own.sql}\n) AS ${this.#alias}`;
  }

  isRolling(member: string): boolean {
    return this.#aggregatesOf(member).some(({ window }) => window);
  }

  #aggregatesOf(member: string): Aggregate[] {
    return aggregatesIn(lookUp(this.#layer, member, 'measure').member.formula, measureLookup(this.#layer));
  }

  /** Each measure's joins start at its own model, whichever table the statement names first. */
  #keepRowsOf(kept: Owner): void {
    const homes = [...this.#measures].flatMap((member) =>
      this.#aggregatesOf(member).map(({ model }) => model),
    );
    if (homes.length > 0 && homes.every((model) => model === kept.model)) return;
    this.#segments.add(this.#add('presence', () => withPresence(this.#layer, kept.model)));
    // Only so that a group with no match is in the result.
    const count = { function: 'count', distinct: false, arguments: [], suffix: [], filters: [] };
    this.#aggregated(kept, { ...count, model: kept.model });
  }

  #aggregated(owner: Owner, call: Aggregate): string {
    const member = this.#add(JSON.stringify(call), () => withMeasure(this.#layer, owner, call));
    this.#measures.add(member);
    return member;
  }

  /** A window reaches back past a filter on its time, and moves by periods. The compiler sees neither in an expression. */
  #checkWindows(): void {
    const rolling = this.#computedTime && [...this.#measures].find((member) => this.isRolling(member));
    if (!rolling) return;
    throw inexact(
      `${rolling} has a rolling window, which cannot follow an expression of ${this.#computedTime}.`,
      'Group by DATE_TRUNC or a time grain of your tool, and compare the time itself with literals.',
    );
  }

  #rowContext(root?: Expression): Context {
    const { clock } = this.#planner;
    const known = (expression: Expression): Value | undefined => {
      const isMeasure = expression.kind === 'field' && expression.field.role === 'measure';
      const spansRows = isAggregate(expression) || (expression.kind === 'call' && expression.over);
      if (expression !== root && (isMeasure || spansRows))
        throw inexact(
          `${expression.text} is computed over many rows, so it cannot be in WHERE, in GROUP BY or inside an aggregate.`,
          'Test it in HAVING, or select it in a subquery and use that.',
        );
      if (expression.kind !== 'field') return undefined;
      const { field } = expression;
      const column = { sql: quoteIdentifier(`#${field.member}`), type: field.type };
      this.#fields.set(column.sql, field);
      if (!field.granularity) return inZone(column, clock.zone);
      return bucket(
        column,
        lookUp(this.#layer, field.member, 'dimension').member,
        field.granularity,
        clock.zone,
      );
    };
    return { clock, known };
  }

  /** The SQL of a row, cut at each field. */
  #split(sql: string): (string | Field)[] {
    const parts: (string | Field)[] = [];
    let end = 0;
    for (const { text, offset } of tokensOf(sql)) {
      const field = this.#fields.get(text);
      if (!field) continue;
      parts.push(sql.slice(end, offset), field);
      end = offset + text.length;
    }
    return [...parts, sql.slice(end)].filter((part) => part !== '');
  }

  #computed({ sql }: Value, isCondition: boolean): string {
    const parts = this.#split(sql);
    const fields = parts.filter((part) => typeof part !== 'string');
    this.#computedTime ??= fields.find(({ granularities }) => granularities)?.member;
    const owner = this.joins.ownerOf(fields, isCondition);
    return this.#add(`${isCondition} ${sql}`, () => withDimension(this.#layer, owner, parts, isCondition));
  }

  #add(key: string, extend: () => Extended): string {
    const known = this.#added.get(key);
    if (known) return known;
    const { layer, member } = extend();
    this.#layer = layer;
    this.#added.set(key, member);
    return member;
  }

  #column(member: string, type: string): Value {
    return { sql: `${this.#alias}.${quoteIdentifier(member)}`, type };
  }
}

function memberOf({ member, granularity }: Field): string {
  return granularity ? `${member}.${granularity.toLowerCase()}` : member;
}

/** `segment`, `segment IS TRUE` or `segment = TRUE`. */
function requiredSegment(condition: Expression): string | undefined {
  if (condition.kind === 'field')
    return condition.field.role === 'segment' ? condition.field.member : undefined;
  const asksTrue =
    (condition.kind === 'is' && condition.what === 'TRUE') ||
    (condition.kind === 'compare' &&
      condition.by === '=' &&
      condition.args[1].kind === 'literal' &&
      /^(true|1)$/.test(condition.args[1].value));
  return asksTrue ? requiredSegment(condition.args[0]) : undefined;
}

/** False where no filter means the same. */
function plainSelection(condition: Expression): Filter | boolean {
  const resolve = (side: Expression): Pick<Field, 'member' | 'type'> => {
    if (side.kind !== 'field' || side.field.role !== 'dimension')
      throw inexact(`${side.text} is not a dimension.`, '');
    return { member: memberOf(side.field), type: side.field.type };
  };
  try {
    return rowsWhere(condition, true, { resolve });
  } catch (error) {
    if (error instanceof SqlError) return false;
    throw error;
  }
}
