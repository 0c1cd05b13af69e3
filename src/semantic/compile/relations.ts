import type { Place, UserError } from '../../core/errors.ts';
import type { TableName } from '../../core/sql/names.ts';
import { quoteString } from '../../core/sql/quote.ts';
import { identifier, qualified } from '../formulas.ts';
import type { Step } from '../join-paths.ts';
import type {
  ColumnReference,
  Join,
  MeasureReference,
  Rollup,
  SemanticLayer,
  SemanticModel,
} from '../layer.ts';
import { modelNamed } from '../members.ts';
import { restoredColumns } from '../rollup-table.ts';
import { joinCondition, restrictedRows, restrictionOf, trueKey } from './policies.ts';
import { TOO_MANY_PERIODS } from './windows.ts';

/** A declaration that the SQL relies on, and checks as it runs. If the data breaks it, Trino fails with `message`. */
export interface Guard {
  /** How Trino's message starts. */
  readonly message: string;
  readonly place: Place;
  readonly fix: string;
  /** By default `broken-key`. */
  readonly code?: UserError['code'];
}

/** Gives a query with the measure's `value` for each row of the model, whose grain is in `key_1` and so on. */
export type ProxyQuery = (relations: Relations, model: SemanticModel, measure: MeasureReference) => string;

/** The tables of one query. A check is part of the query itself, so it sees the very rows that the answer does. */
export class Relations {
  readonly guards: Guard[] = [];
  /** The models' tables, also where a rollup stands in for one. */
  readonly reads = new Set<TableName>();
  /** As `model.rollup`. */
  readonly rollups = new Set<string>();
  readonly #layer: SemanticLayer;
  readonly #now: number;
  readonly #proxyQuery: ProxyQuery;
  /** The name of each WITH query, by its text. */
  readonly #queries = new Map<string, string>();

  constructor(layer: SemanticLayer, now: number, proxyQuery: ProxyQuery) {
    this.#proxyQuery = proxyQuery;
    this.#layer = layer;
    this.#now = now;
  }

  /** Its rows, as the layer's viewer may see them. */
  table(model: SemanticModel): string {
    this.reads.add(model.table);
    const [table, policy] = [printTable(model.table), restrictionOf(this.#layer, model)];
    if (!policy) return table;
    return this.named(
      'visible',
      model,
      restrictedRows(this.#layer, model, policy, { table, now: this.#now }),
    );
  }

  rollup(model: SemanticModel, rollup: Rollup): string {
    this.reads.add(model.table);
    this.rollups.add(`${model.name}.${rollup.name}`);
    const items = restoredColumns(model, rollup).join(', ');
    return this.named('rollup', model, `  SELECT ${items} FROM ${printTable(rollup.table as TableName)}`);
  }

  /** A relation of the named model, with those of its proxy dimensions that are among `columns`. */
  withProxies(relation: string, name: string, columns: readonly ColumnReference[]): string {
    const model = modelNamed(this.#layer, name);
    const wanted = columns.filter((each) => each.model === name).map(({ column }) => column);
    const proxies = model.dimensions.flatMap(({ column, proxy }) =>
      proxy && wanted.includes(column)
        ? [
            {
              column,
              rows: this.named('proxy', model, this.#proxyQuery(this, model, proxy)),
              alias: identifier(`ldk_${column}`),
            },
          ]
        : [],
    );
    if (proxies.length === 0) return relation;
    const items = proxies.map(({ column, alias }) => `${alias}.value AS ${identifier(column)}`);
    const joins = proxies.map(({ rows, alias }) => {
      const sameRow = this.grainOf(model).map(
        (key, index) => `${qualified(key)} = ${alias}.key_${index + 1}`,
      );
      return `  LEFT JOIN ${rows} AS ${alias} ON ${sameRow.join(' AND ')}`;
    });
    const own = `  SELECT ${identifier(name)}.*, ${items.join(', ')} FROM ${relation} AS ${identifier(name)}`;
    return this.named('extended', model, [own, ...joins].join('\n'));
  }

  /** Names the query of a `Series`. */
  periods(model: SemanticModel, text: string): string {
    const fix = 'Ask for a shorter range, or for longer periods.';
    this.guards.push({ message: TOO_MANY_PERIODS, code: 'semantic-query', place: model.place, fix });
    return this.named('periods', model, text);
  }

  /** The columns that tell its rows apart. */
  grainOf(model: SemanticModel): ColumnReference[] {
    return this.#keys(model, model.grain);
  }

  on(join: Join): string {
    return joinCondition(this.#layer, join);
  }

  /** Its rows, for SQL that tells them apart by their grain. */
  byGrain(model: SemanticModel): string {
    return this.#unique(model, model.grain, [], {
      message: `The data breaks the grain of ${model.name}:`,
      place: model.place,
      fix: `Remove the repeated rows from ${model.dependsOn}, or give it the grain that it really has.`,
    });
  }

  /** The rows that a step leads to, and a condition that must be added to the query, if there is one. */
  reachedBy(step: Step): { readonly relation: string; readonly check?: string } {
    const { join, declared, fansOut } = step;
    const target = modelNamed(this.#layer, step.to);
    if (fansOut) return { relation: this.table(target) };
    const guard = {
      message: `The data breaks the ${join.type} join from ${declared ? step.from : step.to} to ${join.name}:`,
      place: join.place,
      fix: `Remove the repeated rows from ${target.dependsOn}, or correct the join. As it is, it would count rows twice.`,
    };
    const keys = declared ? join.keys?.target : join.keys?.own;
    if (!keys) return { relation: this.table(target), check: this.#singleMatch(step, guard) };
    // A NULL key matches nothing, so it may repeat.
    const matchable = this.#keys(target, keys).map(({ column }) => `${identifier(column)} IS NOT NULL`);
    return { relation: this.#unique(target, keys, matchable, guard) };
  }

  /** Empty, or lines that go before the query. */
  withClause(): string[] {
    const queries = [...this.#queries].map(([text, name]) => `${name} AS (\n${text}\n)`);
    return queries.length > 0 ? [`WITH ${queries.join(',\n')}`] : [];
  }

  #keys({ name }: SemanticModel, columns: readonly string[]): ColumnReference[] {
    return columns.map((column) => trueKey(this.#layer, { model: name, column }));
  }

  #unique(model: SemanticModel, columns: readonly string[], only: readonly string[], guard: Guard): string {
    const keys = this.#keys(model, columns)
      .map(({ column }) => identifier(column))
      .join(', ');
    const values = columns.map((column) => `${column.replaceAll('%', '%%')} = %s`).join(' and ');
    const message = quoteString(`${guard.message} ${model.name} has %s rows with ${values}.`);
    const text = [
      `  SELECT * FROM (SELECT *, count(*) OVER (PARTITION BY ${keys}) AS ldk_copies FROM ${this.table(model)})`,
      `  WHERE IF(${['ldk_copies > 1', ...only].join(' AND ')},`,
      `    fail(format(${message}, ldk_copies, ${columns.map(identifier).join(', ')})), true)`,
    ].join('\n');
    this.guards.push(guard);
    return this.named('checked', model, text);
  }

  /** Gives the name of a WITH query. */
  named(purpose: string, model: SemanticModel, text: string): string {
    const name = this.#queries.get(text) ?? `${purpose}_${this.#queries.size + 1}_${model.name}`;
    this.#queries.set(text, name);
    return name;
  }

  /** For a condition that is more than equal keys, only the join itself can tell. */
  #singleMatch({ from, to, join }: Step, guard: Guard): string {
    const [source, target] = [from, to].map((name) => this.table(modelNamed(this.#layer, name)));
    const message = quoteString(`${guard.message} a row of ${from} matches %s rows of ${to}.`);
    this.guards.push(guard);
    return [
      `(SELECT IF(max(matches) > 1, fail(format(${message}, max(matches))), true) FROM (`,
      `    SELECT count(*) AS matches FROM (SELECT *, row_number() OVER () AS ldk_row FROM ${source}) AS ${identifier(from)}`,
      `    JOIN ${target} AS ${identifier(to)} ON ${this.on(join)} GROUP BY ldk_row))`,
    ].join('\n');
  }
}

function printTable({ catalog, schema, table }: TableName): string {
  return [catalog, schema, table].map(identifier).join('.');
}
