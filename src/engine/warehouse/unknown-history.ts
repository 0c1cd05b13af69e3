import { UserError } from '../../core/errors.ts';
import { tableKey } from '../../core/sql/names.ts';
import { keepsHistory } from '../../project/models/kinds/model-kinds.ts';
import { isTableOf, type ModelView, PROD } from '../names.ts';
import type { Plan } from '../plan/plan.ts';
import type { Writer } from '../writer.ts';

/** A table of this project's that holds a model's history, and that state does not know: it was lost, or is older. */
export interface UnknownHistory {
  readonly model: string;
  readonly table: string;
}

/** The history that readers would no longer find once the views of `published` have moved. */
export function unknownHistory(
  { inventory, views, loadRecords, ledger, projectId }: Writer,
  { request: { state, environment } }: Plan,
  published: readonly ModelView[],
): UnknownHistory[] {
  const unknown = [...inventory].filter(
    ([key, name]) => name.table.includes(projectId) && !ledger.state.tables.has(key) && !views.has(key),
  );
  const built = new Set([...state.tables.values()].map(({ model }) => model));
  // Outside prod, a model that prod has too is only a copy.
  const originals = environment === PROD ? {} : (state.environments.get(PROD)?.release ?? {});
  return published.flatMap(({ model: { key: model, name, kind }, view }) => {
    if (originals[model]) return [];
    const text = views.get(tableKey(view)) ?? '';
    const own = unknown.filter(([, table]) => isTableOf(table, name, projectId));
    // A renamed model's table still has the old name.
    const served = unknown.filter(([, { table }]) => text.includes(table));
    // A table that has no load record tells its kind only by its columns.
    const isHistory = (key: string): boolean =>
      loadRecords.get(key)?.keepsHistory ?? (keepsHistory(kind) || /"valid_from".*"valid_to"/s.test(text));
    return (served.length > 0 || built.has(model) ? served : own)
      .filter(([key]) => isHistory(key))
      .map(([table]) => ({ model, table }));
  });
}

export function refuseUnknownHistory(found: readonly UnknownHistory[], allowed: ReadonlySet<string>): void {
  const refused = found.filter(({ model }) => !allowed.has(model));
  if (refused.length === 0) return;
  const flags = new Set(refused.map(({ model }) => `--allow-destructive-model ${model}`));
  throw new UserError(
    'This plan would hide history that the state does not know: the state was lost, or is an older copy. Nothing was changed.',
    {
      code: 'history-at-risk',
      details: refused.map(({ model, table }) => `${model}: its history is in ${table}`),
      fix: `Put the latest state back, or run \`ldk snapshot restore NAME\`. To go on without that history, which stays in its table, add ${[...flags].join(' ')}.`,
    },
  );
}
