import { digest } from '../../core/digest.ts';
import { tokenize } from '../../core/sql/lexer.ts';
import { type TableName, tableKey } from '../../core/sql/names.ts';
import { isVolatile } from '../../core/sql/volatile.ts';
import { isMaterialized } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import type { Definition, Load, Release } from '../state/records.ts';
import type { State } from '../state/state-store.ts';

// A rollup is a FULL model, and besides its cron it follows every change to the rows under it. Counts of loads by
// time would miss some, such as a partial interval's, so its table records exactly what it was made from.

const NAMES_TIME = /\b(start|end|execution|latest)_(ds|ts|tstz|date|dt|dtntz|epoch|millis|hour)\b/i;
const CHANGES_ROWS = /\b(insert|update|delete|merge|truncate)\b/i;

interface Placed {
  readonly definition: Definition;
  readonly table?: TableName | undefined;
}

type Finder = (key: string) => Placed | undefined;

export function finderOf(release: Release, { definitions }: State): Finder {
  return (key) => {
    const definition = definitions.get(release[key]?.definition ?? '');
    return definition && { definition, table: release[key]?.table };
  };
}

/** The models that decide its rows: views, down to tables. None, if the rows can change with no load of ldk's. */
export function sourcesOf({ reads }: Pick<Model, 'reads'>, find: Finder): Placed[] | undefined {
  const keys = new Set(reads);
  const sources: Placed[] = [];
  for (const key of keys) {
    const source = find(key);
    if (!source) return undefined;
    sources.push(source);
    const { model } = source.definition;
    if (isMaterialized(model.kind)) continue;
    if (movesByItself(model)) return undefined;
    for (const parent of model.reads) keys.add(parent);
  }
  return sources;
}

function movesByItself({ query, scope }: Model): boolean {
  if (!query || query.foreign?.hasCode) return true;
  return [query, ...scope.definitions, ...Object.values(scope.bindings)].some((template) => {
    const macros = template.text.match(/@\{?\w+|\{[{%][^}]*/g) ?? [];
    return macros.some((macro) => NAMES_TIME.test(macro)) || isVolatile(tokenize(template));
  });
}

/** A digest that changes with the rows under a rollup. None while a commit to them is in doubt. */
export function sourceVersion(rollup: Model, find: Finder, { tables, intents }: State): string | undefined {
  const facts = sourcesOf(rollup, find)?.map(({ definition, table }) => {
    if (!table || !isMaterialized(definition.model.kind)) return definition.data;
    const key = tableKey(table);
    return intents.has(key) ? undefined : [key, tables.get(key)?.writtenAt, tables.get(key)?.loads];
  });
  return facts?.every(Boolean) ? digest(facts) : undefined;
}

export function isCurrent({ definition, table }: Placed, find: Finder, state: State): boolean {
  const madeFrom = table && state.tables.get(tableKey(table))?.madeFrom;
  return madeFrom !== undefined && madeFrom === sourceVersion(definition.model, find, state);
}

/** Whether its statements seem to change one of these models. It errs both ways, so it decides only when a rollup loads. */
export function mayWriteTo(
  { reads, preStatements, postStatements }: Model,
  keys: ReadonlySet<string>,
): boolean {
  return (
    [...preStatements, ...postStatements].some(({ text }) => CHANGES_ROWS.test(text)) &&
    reads.some((key) => keys.has(key))
  );
}

/** With a load for each rollup that is out of date, or will be after the other loads. */
export function withRollupLoads<M extends { readonly loads: readonly Load[] }>(
  models: readonly M[],
  describe: (model: M) => Placed & { readonly mayLoad: boolean },
  state: State,
): M[] {
  const described = models.map((each) => ({ ...describe(each), each }));
  const byKey = new Map(described.map((placed) => [placed.definition.model.key, placed]));
  const find: Finder = (key) => byKey.get(key);
  const isLoading = ({ definition: { model } }: Placed): boolean =>
    isMaterialized(model.kind) && !!byKey.get(model.key)?.each.loads.length;
  return described.map(({ each, mayLoad, ...placed }) => {
    const { model } = placed.definition;
    if (!model.isRollup || !mayLoad || each.loads.length > 0) return each;
    const sources = sourcesOf(model, find);
    if (!sources) return each;
    const keys = new Set(sources.map(({ definition }) => definition.model.key));
    const isWritten = described.some(
      (other) => other.each.loads.length > 0 && mayWriteTo(other.definition.model, keys),
    );
    const isDue = sources.some(isLoading) || isWritten || !isCurrent(placed, find, state);
    return isDue ? { ...each, loads: [{ covers: [] }] } : each;
  });
}
