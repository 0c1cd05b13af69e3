import { UserError } from '../../core/errors.ts';
import type { Cached } from '../../core/project-cache.ts';
import type { Tokens } from '../../core/sql/lexer.ts';
import {
  type KnownColumn,
  type QueryLineage,
  queryLineage,
  unknownLineage,
} from '../../core/sql/lineage/query-lineage.ts';
import { tableKey } from '../../core/sql/names.ts';
import type { Config } from '../../project/config/config.ts';
import { isMaterialized, rulesOf } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { canonicalQuery, sampleQuery } from '../../project/models/reads.ts';
import { holdsNoSecret, sqlMask } from '../../project/secrets.ts';

export type Resolved = Pick<QueryLineage, 'outputs' | 'rows'>;

export type Columns = readonly KnownColumn[];

/** A project's tables. A query is parsed only once it is asked about, or a reader needs its columns. */
export interface ProjectTables {
  /** Undefined unless all are known. */
  columnsOf(key: string): Columns | undefined;
  /** Undefined for a seed or a source. */
  queryOf(key: string): Resolved | undefined;
  /** Of other SQL. `identity` is all that its tokens depend on. */
  resolve(identity: unknown, reads: readonly string[], tokens: () => Tokens): Resolved;
}

/** `given` has the columns that need no query: those of sources and seeds, and of models that are built. */
export function projectTables(
  config: Config,
  models: ReadonlyMap<string, Model>,
  given: ReadonlyMap<string, Columns>,
  cached: Cached<Resolved>,
): ProjectTables {
  const queries = new Map<string, Resolved | undefined>();
  const stated = (key: string): Columns | undefined => {
    const model = models.get(key);
    const declared = model && (isMaterialized(model.kind) || model.readsItself) ? model.columns : undefined;
    return given.get(key) ?? (model && declared && withAdded(model, declared));
  };
  const columns = new Map<string, Columns | undefined>();
  const columnsOf = (key: string): Columns | undefined => {
    if (!columns.has(key)) columns.set(key, findColumns(key));
    return columns.get(key);
  };
  const findColumns = (key: string): Columns | undefined => {
    const [model, known] = [models.get(key), stated(key)];
    if (known || !model) return known;
    const outputs = queryOf(key)?.outputs;
    if (!outputs || outputs.some(({ isOpen }) => isOpen)) return undefined;
    return withAdded(
      model,
      outputs.map(({ name = '', type }) => ({ name, type })),
    );
  };
  const mayKeep = holdsNoSecret(config);
  const resolve: ProjectTables['resolve'] = (identity, reads, tokens) => {
    const read = new Map(reads.map((key) => [key, columnsOf(key)]));
    const compute = (): Resolved => {
      const { outputs, rows } = queryLineage(tokens(), {
        catalog: config.catalog,
        columnsOf: (name) => read.get(tableKey(name)),
      });
      return { outputs, rows };
    };
    return cached([identity, config.catalog, JSON.stringify([...read])], compute, mayKeep);
  };
  const resolveModel = (model: Model): Resolved | undefined => {
    if (model.python) return unknownLineage(`${model.key} is a Python model.`, model.place);
    if (!model.query) return undefined;
    try {
      // The text and the macros' definitions decide the places.
      const identity = [canonicalQuery(model, config), JSON.stringify([model.query, model.scope])];
      const reads = model.readsItself && stated(model.key) ? [...model.reads, model.key] : model.reads;
      return resolve(identity, reads, () => sampleQuery(model, config));
    } catch (error) {
      // An applied model may use a variable that has since been removed.
      if (error instanceof UserError) return unknownLineage(sqlMask(config)(error.message), model.place);
      throw error;
    }
  };
  const queryOf = (key: string): Resolved | undefined => {
    // Parents first, and with no recursion, since a chain of models can be deeper than the call stack.
    const pending = [key];
    for (let next = pending.at(-1); next !== undefined; next = pending.at(-1)) {
      const model = queries.has(next) ? undefined : models.get(next);
      const waits =
        model?.reads.filter((each) => models.has(each) && !queries.has(each) && !stated(each)) ?? [];
      if (waits.length > 0) pending.push(...waits);
      else if (pending.pop() && model) queries.set(next, resolveModel(model));
    }
    return queries.get(key);
  };
  return { columnsOf, queryOf, resolve };
}

function withAdded({ kind }: Model, columns: Columns): Columns {
  const { added = [] } = rulesOf(kind).columns;
  return [...columns.filter(({ name }) => !added.some((column) => column.name === name)), ...added];
}
