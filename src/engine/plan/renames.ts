import { digest } from '../../core/digest.ts';
import { editedItems } from '../../core/sql/edited-items.ts';
import { tokensOf } from '../../core/sql/lexer.ts';
import { queryOf } from '../../core/sql/select-scope.ts';
import type { Config } from '../../project/config/config.ts';
import { keepsHistory } from '../../project/models/kinds/model-kinds.ts';
import { renamedSql } from '../../project/models/renamed-sql.ts';
import { PROD } from '../names.ts';
import type { Definition, Deployment, PhysicalTable, Release } from '../state/records.ts';
import type { State } from '../state/state-store.ts';

/** The key that a model had, by the one that it has now. */
export type Renames = ReadonlyMap<string, string>;

interface Search {
  readonly state: State;
  readonly config: Config;
  /** Parents before children. */
  readonly definitions: readonly Definition[];
  readonly restoring?: Release | undefined;
}

/** The models that `baseline` has and the definitions lack. */
type Gone = ReadonlyMap<string, Definition>;

/** What decides a model's rows, with itself and its parents under names that a rename does not change. */
interface Form {
  readonly query: string;
  readonly rest: string;
}

const ITSELF = 'this.model';

/**
 * Pairs new models with those that have gone. A wrong pair would mix two histories, so it takes proof: a plan in
 * any environment has made that rename, or nothing else differs, or only columns were added to a history.
 */
export function findRenames(search: Search, baseline: Release, gone: Gone): Renames {
  const renames = new Map<string, string>();
  const added = search.definitions.filter(({ model }) => !baseline[model.key]);
  if (gone.size === 0 || added.length === 0) return renames;
  const free = new Map(
    [...gone].map(([key, definition]) => [key, formOf(definition, new Map(), search.config)]),
  );
  for (const definition of added) {
    const { key, kind } = definition.model;
    const form = formOf(definition, renames, search.config);
    const alike = [...free].flatMap(([old, was]) => (was && was.rest === form?.rest ? { old, was } : []));
    const only = (found: typeof alike): string | undefined =>
      found.length === 1 ? found[0]?.old : undefined;
    const old =
      recordedNames(key, search, baseline).find((name) => free.has(name)) ??
      only(alike.filter(({ was }) => was.query === form?.query)) ??
      only(form && keepsHistory(kind) ? alike.filter(({ was }) => onlyGains(was.query, form.query)) : []);
    if (old === undefined) continue;
    renames.set(key, old);
    free.delete(old);
  }
  return renames;
}

function recordedNames(key: string, { state, restoring }: Search, baseline: Release): string[] {
  if (restoring) return Object.keys(baseline).filter((each) => baseline[each]?.formerKeys?.includes(key));
  return [...state.environments.values()].flatMap(({ release }) => release[key]?.formerKeys ?? []);
}

function formOf({ model, data }: Definition, renames: Renames, config: Config): Form | undefined {
  const sql = renamedSql(model, (key) => (key === model.key ? ITSELF : (renames.get(key) ?? key)), config);
  const others = { ...data, query: undefined, statements: sql?.statements };
  // A table cannot move to another catalog.
  return sql && { query: sql.query, rest: digest([model.name.catalog, others]) };
}

function onlyGains(before: string, after: string): boolean {
  const [old, current] = [before, after].map((text) => queryOf(tokensOf(text)));
  const edit = old && current && editedItems(old, current);
  return !!edit && 'items' in edit && edit.items.every(({ source }) => source === current.source);
}

/** The applied definition as it would be if the models had always had today's names. */
export function underNewNames(
  before: Definition,
  after: Definition,
  renames: Renames,
  config: Config,
): Definition {
  const { key, reads } = after.model;
  if (![key, ...reads].some((each) => renames.has(each))) return before;
  const was = renamedSql(before.model, (each) => each, config);
  const is = renamedSql(after.model, (each) => renames.get(each) ?? each, config);
  const same = (['query', 'statements'] as const).filter(
    (part) => was && digest(was[part]) === digest(is?.[part] ?? ''),
  );
  const aspects = Object.entries(after.data).filter(([name]) => same.some((part) => part === name));
  return { ...before, data: { ...before.data, ...Object.fromEntries(aspects) } };
}

/** What `Deployment.formerKeys` becomes when `deployed` goes on under `key`. */
export function formerKeysOf(
  key: string,
  deployed: Deployment | undefined,
  renames: Renames,
): string[] | undefined {
  const keys = [...(deployed?.formerKeys ?? []), renames.get(key) ?? []]
    .flat()
    .filter((each) => each !== key);
  return keys.length > 0 ? keys : undefined;
}

/** The records of tables that speak of a renamed model. They keep the old key too, which other environments use. */
export function renamedTables(
  { tables }: State,
  renames: Renames,
  environment: string,
): [string, PhysicalTable][] {
  if (renames.size === 0) return [];
  const newKeys = new Map([...renames].map(([key, old]) => [old, key]));
  return [...tables].flatMap(([key, table]): [string, PhysicalTable][] => {
    const { model, revisions } = table;
    const gained = Object.entries(revisions?.parents ?? {}).flatMap(([old, read]) => {
      const parent = newKeys.get(old);
      return parent && !revisions?.parents[parent] ? [[parent, read] as const] : [];
    });
    const owner = environment === PROD ? newKeys.get(model) : undefined;
    if (gained.length === 0 && !owner) return [];
    const parents = { ...revisions?.parents, ...Object.fromEntries(gained) };
    return [[key, { ...table, model: owner ?? model, revisions: revisions && { ...revisions, parents } }]];
  });
}
