import { groupBy } from '../../core/collections.ts';
import { digest } from '../../core/digest.ts';
import { editedItems } from '../../core/sql/edited-items.ts';
import { tokensOf } from '../../core/sql/lexer.ts';
import { queryOf } from '../../core/sql/select-scope.ts';
import { wordIndex } from '../../core/word-index.ts';
import type { Config } from '../../project/config/config.ts';
import { keepsHistory } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { renamedPython, renamedSql } from '../../project/models/renamed-sql.ts';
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

/** A new model, one that has gone and that it may be, and their queries. */
interface Match {
  readonly key: string;
  readonly old: string;
  readonly was: string;
  readonly is: string;
}

type QueryTest = (before: string, after: string) => boolean;

const ITSELF = 'this.model';

/**
 * Pairs new models with those that have gone. A wrong pair would mix two histories, so it takes proof: a plan in
 * any environment has made that rename, or nothing else differs, or only columns were added to a history.
 */
export function findRenames(search: Search, baseline: Release, gone: Gone): Renames {
  const renames = new Map<string, string>();
  const added = search.definitions.filter(({ model }) => !baseline[model.key]);
  if (gone.size === 0 || added.length === 0) return renames;
  const free = new Map(gone);
  const pair = (key: string, old: string | undefined): void => {
    if (old !== undefined && free.delete(old)) renames.set(key, old);
  };
  for (const { model } of added)
    pair(
      model.key,
      recordedNames(model.key, search, baseline).find((name) => free.has(name)),
    );
  const unpaired = added.filter(({ model }) => !renames.has(model.key));
  if (free.size === 0 || unpaired.length === 0) return renames;
  const matchesOf = matcher([...free.values()], search.config);
  const siblings = groupBy(unpaired, ({ model }) => `${model.reads}`);
  const [matches, claims] = [new Map<string, Match[]>(), new Map<string, Map<string, Match[]>>()];
  for (const { model } of unpaired) {
    const { key, kind, python } = model;
    const reads = `${model.reads}`;
    // By now the parents have been paired, which all of these share.
    if (!claims.has(reads)) {
      const found = (siblings.get(reads) ?? []).flatMap((each) => matchesOf(each, renames));
      for (const [each, own] of groupBy(found, (match) => match.key)) matches.set(each, own);
      claims.set(
        reads,
        groupBy(found, ({ old }) => old),
      );
    }
    const only = (test: QueryTest): string | undefined => {
      const fits = ({ was, is }: Match): boolean => test(was, is);
      const [match, second] = (matches.get(key) ?? []).filter((each) => free.has(each.old) && fits(each));
      if (!match || second) return undefined;
      // Any model with the same query may have a table that can be rebuilt, but only one can claim a history.
      const rivals = keepsHistory(kind) ? (claims.get(reads)?.get(match.old) ?? []) : [];
      return rivals.some((each) => each.key !== key && !renames.has(each.key) && fits(each))
        ? undefined
        : match.old;
    };
    pair(key, only(isSame) ?? (keepsHistory(kind) && !python ? only(losesNothing) : undefined));
  }
  return renames;
}

/** Gives a function that finds those of `gone` that a model may be: it has all the words of their queries, and nothing else differs. */
function matcher(
  gone: readonly Definition[],
  config: Config,
): (added: Definition, renames: Renames) => Match[] {
  const olds = gone.flatMap((definition) => {
    const form = formOf(definition, new Map(), config);
    return form ? [{ ...form, old: definition.model.key }] : [];
  });
  const find = wordIndex(new Map(olds.map((each) => [each, `${each.rest} ${each.query}`])));
  return (added, renames) => {
    const form = formOf(added, renames, config);
    if (!form) return [];
    return find(`${form.rest} ${form.query}`)
      .filter(({ rest }) => rest === form.rest)
      .map(({ old, query }) => ({ key: added.model.key, old, was: query, is: form.query }));
  };
}

function recordedNames(key: string, { state, restoring }: Search, baseline: Release): string[] {
  if (restoring) return Object.keys(baseline).filter((each) => baseline[each]?.formerKeys?.includes(key));
  return [...state.environments.values()].flatMap(({ release }) => release[key]?.formerKeys ?? []);
}

function formOf({ model, data }: Definition, renames: Renames, config: Config): Form | undefined {
  const rename = (key: string): string => (key === model.key ? ITSELF : (renames.get(key) ?? key));
  const sql = renamedSql(model, rename, config);
  const code = renamedPython(model, rename);
  const others = { ...data, query: undefined, statements: sql?.statements, 'Python code': code };
  // A table cannot move to another catalog.
  return sql && { query: sql.query, rest: digest([model.name.catalog, others]) };
}

function isSame(before: string, after: string): boolean {
  return before === after;
}

function losesNothing(before: string, after: string): boolean {
  if (before === after) return true;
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
  if (![key, ...reads].some((each) => renames.has(each)) || mayBranchOnTime(after.model)) return before;
  const was = renamedSql(before.model, (each) => each, config);
  const is = renamedSql(after.model, (each) => renames.get(each) ?? each, config);
  const same = (['query', 'statements'] as const).filter(
    (part) => was && digest(was[part]) === digest(is?.[part] ?? ''),
  );
  const aspects = Object.entries(after.data).filter(([name]) => same.some((part) => part === name));
  return { ...before, data: { ...before.data, ...Object.fromEntries(aspects) } };
}

/** Its translation at one moment would not show an edit to a branch that is taken at another. */
function mayBranchOnTime({ query }: Model): boolean {
  if (!query?.foreign?.reads.some((part) => part === 'window' || part === 'executionTime')) return false;
  return query.foreign.hasCode || /@IF\b|\{%/i.test(query.text);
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
