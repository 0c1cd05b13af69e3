import { structuredPatch } from 'diff';
import { count } from '../../core/words.ts';
import type { Category } from '../../engine/plan/change.ts';
import { type PlannedModel, tableIn } from '../../engine/plan/plan.ts';
import { hasWork, type PreparedPlan } from '../../engine/prepare/prepare.ts';
import { isEmbedded, isMaterialized, isView } from '../../project/models/kinds/model-kinds.ts';
import type { LayerChange } from '../../semantic/changes.ts';
import type { Paint } from '../terminal/colour.ts';
import { loadsJson, loadsText } from '../terminal/time-text.ts';

/** Past this many changed lines a diff is no longer read, and takes long to work out. */
const MAX_DIFF_EDITS = 2_000;

type Label = Category | 'removed' | 'restated' | 'repaired' | 'backfilled';

interface Entry {
  readonly model: string;
  readonly kind: string;
  readonly change: Label;
  readonly reasons: readonly string[];
  /** What happens to its table, in words. */
  readonly action: string;
  readonly rebuilds: boolean;
  readonly intervals: ReturnType<typeof loadsJson>;
  readonly diff: readonly string[];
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
    semantic: plan.semantic.changes,
  };
}

export function planText(plan: PreparedPlan, paint: Paint, showDiffs: boolean): string {
  const { environment } = plan.request;
  if (!hasWork(plan)) return `No changes: ${environment} matches the ${count(plan.models.length, 'model')}.`;
  const entries = entriesOf(plan);
  const nameWidth = Math.max(0, ...entries.map(({ model }) => model.length));
  const lines = entries.flatMap(({ model, change, reasons, action, diff }) => {
    const [colour, mark] = MARKS[change] ?? (['yellow', '~'] as const);
    const why = reasons.length > 0 ? `${change} (${reasons.join(', ')})` : change;
    const diffLines = diff.map(
      (line) => `      ${paint(line[0] === '+' ? 'green' : line[0] === '-' ? 'red' : 'dim', line)}`,
    );
    return [
      `  ${paint(colour, mark)} ${model.padEnd(nameWidth)}  ${why}: ${action}`,
      ...(showDiffs ? diffLines : []),
    ];
  });
  const listed = new Set(entries.map(({ model }) => model));
  const viewsOnly = plan.swap.create.filter((key) => !listed.has(key)).length;
  const rest =
    viewsOnly > 0
      ? [`  ${paint('dim', `${count(viewsOnly, 'unchanged model')}: publish the view, no rebuild`)}`]
      : [];
  return [paint('bold', `Plan for ${environment}:`), ...lines, ...rest, ...layerLines(plan, paint)].join(
    '\n',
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
        action: [actionOf(planned), loadsText(loads)].filter(Boolean).join(', '),
        rebuilds: placement.action === 'create' && isMaterialized(model.kind),
        intervals: loadsJson(loads),
        diff: queryDiff(planned),
      },
    ];
  });
  const removed = plan.removed.map(
    ({ before: { model } }): Entry => ({
      model: model.key,
      kind: model.kind.name,
      change: 'removed',
      reasons: [],
      action: 'drop the view',
      rebuilds: false,
      intervals: [],
      diff: [],
    }),
  );
  return [...changed, ...removed];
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

function queryDiff({ before, definition }: PlannedModel): string[] {
  if (!before || before.data.query === definition.data.query) return [];
  const [old = '', current = ''] = [before, definition].map(
    ({ model }) => `${model.query?.text.replaceAll('\r\n', '\n') ?? ''}\n`,
  );
  const patch = structuredPatch('', '', old, current, '', '', { context: 2, maxEditLength: MAX_DIFF_EDITS });
  if (!patch) return ['(too many changed lines to show)'];
  if (patch.hunks.length === 0) return ['(the text is the same, but a variable or a macro in it changed)'];
  return patch.hunks.flatMap(({ lines }, index) => [...(index > 0 ? ['…'] : []), ...lines]);
}
