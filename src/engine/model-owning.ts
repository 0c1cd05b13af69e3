import { type TableName, tableKey } from '../sql/names.ts';
import type { State } from '../state/state-store.ts';
import { modelBehind } from './names.ts';
import { publicViews } from './plan/swap.ts';

/** The model whose view or physical table has this name, if any. */
export function modelOwning({ tables, environments }: State, table: TableName): string | undefined {
  const key = tableKey(table);
  const views = [...environments.values()].flatMap(({ name, release }) => [...publicViews(name, release)]);
  return (
    tables.get(key)?.model ?? views.find(([, view]) => tableKey(view) === key)?.[0] ?? modelBehind(table)
  );
}
