import type { Place } from '../../core/errors.ts';
import type { TableName } from '../../core/sql/names.ts';
import { quoteString } from '../../core/sql/quote.ts';
import { identifier, printExpression } from '../formulas.ts';
import type { Step } from '../join-paths.ts';
import type { SemanticLayer, SemanticModel } from '../layer.ts';
import { modelNamed } from '../members.ts';

/** A declaration that the SQL relies on, and checks as it runs. If the data breaks it, Trino fails with `message`. */
export interface Guard {
  /** How Trino's message starts. */
  readonly message: string;
  readonly place: Place;
  readonly fix: string;
}

/** The tables of one query. A check is part of the query itself, so it sees the very rows that the answer does. */
export class Relations {
  readonly guards: Guard[] = [];
  readonly reads = new Set<TableName>();
  readonly #layer: SemanticLayer;
  /** The name of each WITH query, by its text. */
  readonly #checked = new Map<string, string>();

  constructor(layer: SemanticLayer) {
    this.#layer = layer;
  }

  table({ table }: SemanticModel): string {
    this.reads.add(table);
    return printTable(table);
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
    const matchable = keys.map((key) => `${identifier(key)} IS NOT NULL`);
    return { relation: this.#unique(target, keys, matchable, guard) };
  }

  /** Empty, or lines that go before the query. */
  withClause(): string[] {
    const queries = [...this.#checked].map(([text, name]) => `${name} AS (\n${text}\n)`);
    return queries.length > 0 ? [`WITH ${queries.join(',\n')}`] : [];
  }

  #unique(model: SemanticModel, columns: readonly string[], only: readonly string[], guard: Guard): string {
    const keys = columns.map(identifier).join(', ');
    const values = columns.map((column) => `${column.replaceAll('%', '%%')} = %s`).join(' and ');
    const message = quoteString(`${guard.message} ${model.name} has %s rows with ${values}.`);
    const text = [
      `  SELECT * FROM (SELECT *, count(*) OVER (PARTITION BY ${keys}) AS ldk_copies FROM ${this.table(model)})`,
      `  WHERE IF(${['ldk_copies > 1', ...only].join(' AND ')},`,
      `    fail(format(${message}, ldk_copies, ${keys})), true)`,
    ].join('\n');
    const name = this.#checked.get(text) ?? `checked_${this.#checked.size + 1}_${model.name}`;
    this.#checked.set(text, name);
    this.guards.push(guard);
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
      `    JOIN ${target} AS ${identifier(to)} ON ${printExpression(join.condition)} GROUP BY ldk_row))`,
    ].join('\n');
  }
}

function printTable({ catalog, schema, table }: TableName): string {
  return [catalog, schema, table].map(identifier).join('.');
}
