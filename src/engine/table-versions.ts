import { digest } from '../core/digest.ts';
import { tableKey } from '../core/sql/names.ts';
import { definitionOf, tableIn } from './plan/plan.ts';
import type { DeclaredCheck } from './quality/declared.ts';
import type { Release } from './state/records.ts';
import type { State } from './state/state-store.ts';

type Reader = Pick<DeclaredCheck, 'model' | 'reads'>;

/** Gives a digest of the rows that a check reads in `release`: which tables, and which load of each. */
export function dataVersions(state: State, release: Release): (check: Reader) => string {
  const known = new Map<string, string>();
  const readsOf = (key: string): readonly string[] =>
    release[key] ? definitionOf(release[key], state).model.reads : [];
  const versionOf = (key: string): string => {
    const version = known.get(key) ?? digest(factsOf(key));
    known.set(key, version);
    return version;
  };
  const factsOf = (key: string): unknown[] => {
    const deployment = release[key];
    if (!deployment) return [key, state.fixtures.get(key)];
    const { table: name, inputs, columns } = deployment;
    const table = tableIn(state, name);
    // While a commit is in doubt, nobody knows which rows are there.
    const own = name ? [name, table?.writtenAt, table?.loads, state.intents.has(tableKey(name))] : inputs;
    return [own, columns, !name || table?.type === 'view' ? readsOf(key).map(versionOf) : []];
  };
  /** ldk does not see a source table change, so it takes each load from it as a sign that it has. */
  const loadsFrom = (source?: string): string[] => {
    const built = Object.keys(release).filter((key) => release[key]?.table);
    const readers = built.filter((key) => source !== undefined && readsOf(key).includes(source));
    return (readers.length > 0 ? readers : built).sort().map(versionOf);
  };
  return ({ model, reads }) => {
    const tables = model === undefined ? reads : [model, ...reads];
    if (model !== undefined && release[model]) return digest(tables.map(versionOf));
    if (tables.length === 0) return digest(loadsFrom());
    return digest(tables.map((key) => [versionOf(key), release[key] ? [] : loadsFrom(key)]));
  };
}
