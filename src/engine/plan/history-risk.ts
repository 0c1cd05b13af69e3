import { digest } from '../../core/digest.ts';
import type { Place } from '../../core/errors.ts';
import { tokenize } from '../../core/sql/lexer.ts';
import { type Column, tableKey } from '../../core/sql/names.ts';
import { canonicalText } from '../../core/sql/print.ts';
import type { ChangePolicy } from '../../project/models/header/incremental.ts';
import { isIncremental, rulesOf } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { fieldChanges } from '../columns.ts';
import { PROD } from '../names.ts';
import { type Plan, type PlannedModel, tableIn } from './plan.ts';

/** Something that a plan would do to rows that the source cannot give back. */
export interface HistoryRisk {
  readonly model: string;
  readonly place?: Place | undefined;
  readonly type: 'destructive' | 'additive';
  readonly what: string;
  readonly policy: ChangePolicy;
}

/** Outside prod, a model that prod has too is only a copy. `columnsOf` gives each model's new columns. */
export function historyRisks(plan: Plan, columnsOf: (key: string) => readonly Column[]): HistoryRisk[] {
  const { state, environment } = plan.request;
  const originals = environment === PROD ? {} : (state.environments.get(PROD)?.release ?? {});
  const removals = plan.removed
    .filter(({ deployed }) => tableIn(state, deployed.table)?.keepsHistory)
    .map(
      ({ before }): HistoryRisk => ({
        model: before.model.key,
        type: 'destructive',
        what: 'it is removed',
        policy: 'error',
      }),
    );
  const risks = [...removals, ...plan.models.flatMap((planned) => risksOf(planned, plan, columnsOf))];
  return risks.filter(({ model }) => !originals[model]);
}

function risksOf(
  planned: PlannedModel,
  plan: Plan,
  columnsOf: (key: string) => readonly Column[],
): HistoryRisk[] {
  const { definition, placement, deployed } = planned;
  const { key, kind, place } = definition.model;
  const current = tableIn(plan.request.state, deployed?.table);
  if (!current?.keepsHistory || !deployed) return [];
  const risk = (
    what: string,
    type: HistoryRisk['type'] = 'destructive',
    policy: ChangePolicy = 'error',
  ): HistoryRisk => ({
    model: key,
    place,
    type,
    what,
    policy,
  });
  if (placement.action === 'keep' || placement.action === 'create' || !isIncremental(kind)) {
    const stays = placement.table && tableKey(placement.table) === tableKey(current.name);
    return stays ? [] : [risk(`it is rebuilt from its source as ${kind.name}`)];
  }
  const columns = columnsOf(key);
  const changesFrom = (before: readonly Column[]): ReturnType<typeof fieldChanges>[] =>
    columns.map((column) =>
      fieldChanges(before.find(({ name }) => name === column.name) ?? column, column.type),
    );
  const lossy = changesFrom(current.columns).flatMap(({ narrowed }) =>
    narrowed.map((what) => `column ${what}`),
  );
  const fields = changesFrom(deployed.columns);
  // Undoing a plan hides the columns and fields that it added, and their values stay in the table.
  const [dropped, added] = plan.request.restoring
    ? [[], []]
    : [
        [...namesMissingFrom(columns, deployed.columns), ...fields.flatMap((each) => each.dropped)],
        [...namesMissingFrom(deployed.columns, columns), ...fields.flatMap((each) => each.added)],
      ];
  const regrouped = planned.before && regrouping(planned.before.model, definition.model, current.columns);
  return [
    ...(regrouped ? [risk(regrouped)] : []),
    ...[...lossy, ...dropped.map((name) => `column ${name} is dropped`)].map((what) =>
      risk(what, 'destructive', kind.onDestructiveChange),
    ),
    ...added.map((name) => risk(`column ${name} is added`, 'additive', kind.onAdditiveChange)),
  ];
}

/** How the next batch would come to replace, or fail to match, other old rows than before. */
function regrouping(before: Model, after: Model, stored: readonly Column[]): string | undefined {
  const keyOf = ({ kind }: Model): string => {
    const { key } = rulesOf(kind).history;
    const parts = key === 'partition' ? [] : key.map((part) => canonicalText(tokenize(part)));
    return parts.sort().join(', ');
  };
  if (keyOf(before) !== keyOf(after))
    return `its unique_key goes from (${keyOf(before)}) to (${keyOf(after)})`;
  if (rulesOf(after.kind).history.key !== 'partition') return undefined;
  const fields = new Set(after.partitionedBy.map(digest));
  const isFiner =
    before.partitionedBy.every((field) => fields.has(digest(field))) &&
    after.partitionedBy.every(({ column }) => stored.some(({ name }) => name === column));
  return isFiner ? undefined : 'its partitions change, so a batch may replace rows that it did not before';
}

function namesMissingFrom(columns: readonly Column[], others: readonly Column[]): string[] {
  return others.map(({ name }) => name).filter((name) => !columns.some((column) => column.name === name));
}

/** Iceberg cannot change most types in place, so these models need a copy of their table. */
export function retypedModels(plan: Plan, columnsOf: (key: string) => readonly Column[]): string[] {
  return plan.models.flatMap(({ definition: { model }, placement }) => {
    if (placement.action !== 'extend') return [];
    const differs = ({ name, type }: Column): boolean =>
      placement.source.columns.some((stored) => stored.name === name && stored.type !== type);
    return columnsOf(model.key).some(differs) ? [model.key] : [];
  });
}
