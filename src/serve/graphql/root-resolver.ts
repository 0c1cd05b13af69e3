import { GraphQLError, type GraphQLResolveInfo } from 'graphql';
import type { Current } from '../backend.ts';
import { checkWeight, weigh } from '../bounded-trino.ts';
import { semanticJob } from '../jobs.ts';
import type { Service } from '../service.ts';
import type { Statement, Table } from '../statements.ts';
import type { Catalogue, ModelEntry } from './catalogue.ts';
import { questionOf } from './question.ts';
import type { Cells, Resolver } from './schema.ts';

/** Gets the rows for the root fields of one request. */
export class RootResolver implements Resolver {
  /** A statement that was still running when the request could wait no longer. */
  unfinished: Statement | undefined;
  /** Whether the default limit has cut the rows of any root field. */
  hasMore = false;
  /** Each starts with the name of its root field. */
  readonly warnings: string[] = [];
  readonly rollups = new Set<string>();
  readonly #service: Service;
  readonly #current: Current;
  readonly #catalogue: Catalogue;
  readonly #variables: Readonly<Record<string, unknown>>;
  #bytes = 0;

  constructor(
    service: Service,
    current: Current,
    catalogue: Catalogue,
    variables: Readonly<Record<string, unknown>>,
  ) {
    this.#service = service;
    this.#current = current;
    this.#catalogue = catalogue;
    this.#variables = variables;
  }

  async rows(info: GraphQLResolveInfo, model: ModelEntry | undefined): Promise<Cells[]> {
    const { query, shown } = questionOf({
      catalogue: this.#catalogue,
      info,
      model,
      variables: this.#variables,
    });
    const { statements, backend } = this.#service;
    const job = await semanticJob(backend, this.#current, query);
    const { statement } = statements.submit(job, backend.askedAs);
    await statement.wait(this.#service.maxWaitMs);
    if (statement.table) {
      const { hasMore = false, warnings = [], rollups = [] } = statement.table;
      for (const rollup of rollups) this.rollups.add(rollup);
      this.hasMore ||= hasMore;
      this.warnings.push(...warnings.map((warning) => `${info.path.key}: ${warning}`));
      return this.#cellsOf(statement.table, shown);
    }
    if (!statement.failure) {
      this.unfinished ??= statement;
      return [];
    }
    const { message, ...extensions } = statement.failure;
    throw new GraphQLError(message, { extensions });
  }

  #cellsOf({ columns, rows }: Table, shown: readonly string[]): Cells[] {
    const indexes = new Map(columns.map(({ name }, index) => [name, index]));
    const table = rows.map(
      (row): Cells =>
        (reference) =>
          row[indexes.get(reference) ?? -1],
    );
    // Aliases can make a response many times as large as the result.
    for (const cells of table) {
      for (const reference of shown) this.#bytes += weigh(cells(reference) ?? null);
      checkWeight(this.#bytes);
    }
    return table;
  }
}
