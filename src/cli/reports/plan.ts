import { structuredPatch } from 'diff';
import { tableKey } from '../../core/sql/names.ts';
import { count } from '../../core/words.ts';
import type { Category, Change } from '../../engine/plan/change.ts';
import { type PlannedModel, tableIn } from '../../engine/plan/plan.ts';
import { publicViews } from '../../engine/plan/swap.ts';
import { hasWork, type PreparedPlan } from '../../engine/prepare/prepare.ts';
import { scheduledModels } from '../../engine/unloaded-time.ts';
import { grantText } from '../../project/models/header/grants.ts';
import { isEmbedded, isMaterialized, isView } from '../../project/models/kinds/model-kinds.ts';
import { writtenPython } from '../../project/models/python-code.ts';
import type { LayerChange } from '../../semantic/changes.ts';
import type { Paint } from '../terminal/colour.ts';
import { loadsJson, loadsText } from '../terminal/time-text.ts';
import { waitingJson, waitingLines } from './waiting.ts';

/** Past this many changed lines a diff is no longer read, and takes long to work out. */
const MAX_DIFF_EDITS = 2_000;

type Label = Category | 'removed' | 'restated' | 'repaired' | 'backfilled';

interface Entry {
  readonly model: string;
  readonly kind: string;
  readonly change: Label;
  readonly reasons: readonly string[];
  /** How far the change reaches, in words. */
  readonly why: string;
  /** The only columns that differ, or null where any row may. */
  readonly columns: readonly string[] | null;
  /** What happens to its table, in words. */
  readonly action: string;
  readonly rebuilds: boolean;
  readonly intervals: ReturnType<typeof loadsJson>;
  readonly diff: readonly string[];
  /** Those that it gains, after a `+`, and those that it loses, after a `-`. */
  readonly grants: readonly string[];
}

const MARKS: Partial<Record<Label | LayerChange['change'], ['green' | 'red', string]>> = {
  added: ['green', '+'],
  removed: ['red', '-'],
};

export function planJson(plan: PreparedPlan, applied: boolean): object {
  return {
    environment: plan.request.environment,
    applied,
    changes: entriesOf(plan),
    kept: keptModels(plan),
    semantic: plan.semantic.changes,
    ...(plan.request.unready && waitingJson(scheduledModels(plan))),
  };
}

export function planText(plan: PreparedPlan, paint: Paint, showDiffs: boolean): string {
  const { environment } = plan.request;
  if (!hasWork(plan)) return `No changes: ${environment} matches the ${count(plan.models.length, 'model')}.`;
  const entries = entriesOf(plan);
  const kept = keptModels(plan);
  const nameWidth = Math.max(0, ...[...entries, ...kept].map(({ model }) => model.length));
  const lines = entries.flatMap(({ model, change, reasons, why, action, diff, grants }) => {
    const [colour, mark] = MARKS[change] ?? (['yellow', '~'] as const);
    const label = reasons.length > 0 ? `${change} (${reasons.join(', ')})` : change;
    const diffLines = diff.map(
      (line) => `      ${paint(line[0] === '+' ? 'green' : line[0] === '-' ? 'red' : 'dim', line)}`,
    );
    return [
      `  ${paint(colour, mark)} ${model.padEnd(nameWidth)}  ${label}: ${action}`,
      ...(why ? [`      ${paint('dim', why)}`] : []),
      ...grants.map(
        (line) => `      ${line}${plan.request.config.remote ? '' : paint('dim', ' (on a gateway only)')}`,
      ),
      ...(showDiffs ? diffLines : []),
    ];
  });
  const keptLines = kept.map(({ model, why }) =>
    paint('dim', `  = ${model.padEnd(nameWidth)}  kept: ${why}`),
  );
  const listed = new Set(entries.map(({ model }) => model));
  const viewsOnly = plan.swap.create.filter((key) => !listed.has(key)).length;
  const rest =
    viewsOnly > 0
      ? [`  ${paint('dim', `${count(viewsOnly, 'unchanged model')}: publish the view, no rebuild`)}`]
      : [];
  return [
    paint('bold', `Plan for ${environment}:`),
    ...lines,
    ...keptLines,
    ...rest,
    ...moveLines(plan),
    ...layerLines(plan, paint),
    ...(plan.request.unready ? waitingLines(scheduledModels(plan)) : []),
  ].join('\n');
}

/** A changed setting takes the old names from their readers, so the plan says so before it asks. */
function moveLines({ request: { state, environment }, release }: PreparedPlan): string[] {
  const wanted = publicViews(environment, release);
  return [...publicViews(environment, state.environments.get(environment)?.release ?? {})].flatMap(
    ([key, view]) => {
      const [from, to] = [tableKey(view), tableKey(wanted.get(key) ?? view)];
      return from === to ? [] : [`  The view ${from} moves to ${to}`];
    },
  );
}

/** `consent` is the flag that applies a plan without asking. */
export function notAppliedText({ explain }: { readonly explain?: boolean }, consent: string): string {
  return `Nothing was applied. To apply it, ${explain ? 'leave out --explain' : `add ${consent}`}.`;
}

function layerLines({ semantic: { changes } }: PreparedPlan, paint: Paint): string[] {
  const nameWidth = Math.max(0, ...changes.map(({ name }) => name.length));
  return changes.map(({ name, kind, change, reasons }) => {
    const [colour, mark] = MARKS[change] ?? (['yellow', '~'] as const);
    const why = reasons.length > 0 ? ` (${reasons.join(', ')})` : '';
    return `  ${paint(colour, mark)} ${name.padEnd(nameWidth)}  ${kind} ${change}${why}`;
  });
}

function entriesOf(plan: PreparedPlan): Entry[] {
  const changed = plan.models.flatMap((planned): Entry[] => {
    const { definition, placement, loads } = planned;
    const { model } = definition;
    const change = labelOf(planned, plan);
    if (!change) return [];
    return [
      {
        model: model.key,
        kind: model.kind.name,
        change,
        reasons: planned.change.reasons,
        why: whyOf(planned, plan),
        columns: changedColumns(planned.change),
        action: [actionOf(planned), loadsText(loads)].filter(Boolean).join(', '),
        rebuilds: placement.action === 'create' && isMaterialized(model.kind),
        intervals: loadsJson(loads),
        diff: queryDiff(planned),
        grants: grantsDiff(planned),
      },
    ];
  });
  const removed = plan.removed.map(
    ({ before: { model } }): Entry => ({
      model: model.key,
      kind: model.kind.name,
      change: 'removed',
      reasons: [],
      why: '',
      columns: null,
      action: 'drop the view',
      rebuilds: false,
      intervals: [],
      diff: [],
      grants: [],
    }),
  );
  return [...changed, ...removed];
}

/** Those that have no entry, and lie downstream of a change that does not reach them. */
function keptModels(plan: PreparedPlan): { model: string; kind: string; why: string }[] {
  return plan.models
    .filter((planned) => isSpared(planned) && !labelOf(planned, plan))
    .map((planned) => {
      const { key, kind } = planned.definition.model;
      return { model: key, kind: kind.name, why: whyOf(planned, plan) };
    });
}

function isSpared({ change, inputs, deployed }: PlannedModel): boolean {
  return change.impact === 'none' && inputs !== deployed?.inputs;
}

function whyOf(planned: PlannedModel, { models, byKey }: PreparedPlan): string {
  const { impact, uses, cause } = planned.change;
  if (isSpared(planned)) {
    const { reads } = planned.definition.model;
    const changed = reads.filter((key) => (byKey.get(key)?.change.impact ?? 'none') !== 'none');
    if (changed.length > 0) return `it uses no changed column of ${changed.join(', ')}`;
    return models.every(({ change }) => change.impact === 'none')
      ? 'only a name has changed'
      : 'the change reaches none of its parents';
  }
  const columns = typeof impact === 'object' ? impact.changed : undefined;
  return [
    uses.length > 0 && `it uses ${uses.join(', ')}`,
    cause && `any row may change, since ${cause}`,
    columns && (columns.length > 0 ? `it changes only ${columns.join(', ')}` : 'it changes no value'),
  ]
    .filter(Boolean)
    .join('; ');
}

function changedColumns({ impact }: Change): readonly string[] | null {
  if (impact === 'breaking') return null;
  return impact === 'none' ? [] : impact.changed;
}

function labelOf(planned: PlannedModel, { request }: PreparedPlan): Label | undefined {
  const { change, definition, placement, loads, deployed, inputs } = planned;
  if (change.category) return change.category;
  if (request.restate.has(definition.model.key)) return 'restated';
  // A view is redefined over a parent's new table without anything changing for its readers.
  if (placement.action !== 'keep') {
    const isLost = deployed?.inputs === inputs && !tableIn(request.state, deployed.table);
    return isLost ? 'repaired' : undefined;
  }
  return loads.length > 0 ? 'backfilled' : undefined;
}

function actionOf({ definition: { model }, placement, deployed, loads }: PlannedModel): string {
  if (isEmbedded(model.kind)) return 'inline in its readers';
  if (placement.action === 'extend') return 'keep its history';
  if (placement.action === 'copy') return 'copy its history to a new table';
  if (placement.action === 'create')
    return isView(model.kind) ? 'create the view' : deployed ? 'rebuild' : 'build';
  const isSameTable = placement.table?.table === deployed?.table?.table;
  if (loads.length > 0) return isSameTable ? 'load' : 'reuse the built table and load';
  return isSameTable ? 'no rebuild' : 'reuse the built table';
}

function grantsDiff({ before, definition }: PlannedModel): string[] {
  const [old = [], current = []] = [before, definition].map((each) => {
    const { list = [], layer = 'virtual' } = each?.model.grants ?? {};
    const targets = { virtual: ['view'], physical: ['table'], all: ['view', 'table'] }[layer];
    return targets.flatMap((target) => list.map((grant) => `grant ${grantText(grant)} on its ${target}`));
  });
  return [
    ...old.filter((line) => !current.includes(line)).map((line) => `- ${line}`),
    ...current.filter((line) => !old.includes(line)).map((line) => `+ ${line}`),
  ];
}

function queryDiff({ before, definition }: PlannedModel): string[] {
  if (!before || ['query', 'Python code'].every((aspect) => before.data[aspect] === definition.data[aspect]))
    return [];
  const [old = '', current = ''] = [before, definition].map(
    ({ model }) => `${writtenPython(model) ?? model.query?.text.replaceAll('\r\n', '\n') ?? ''}\n`,
  );
  const patch = structuredPatch('', '', old, current, '', '', { context: 2, maxEditLength: MAX_DIFF_EDITS });
  if (!patch) return ['(too many changed lines to show)'];
  if (patch.hunks.length === 0) return ['(the text is the same, but a variable or a macro in it changed)'];
  return patch.hunks.flatMap(({ lines }, index) => [...(index > 0 ? ['…'] : []), ...lines]);
}
