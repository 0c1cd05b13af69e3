import { UserError } from '../core/errors.ts';
import { hasWork } from '../engine/prepare/prepare.ts';
import { watchSaves } from '../project/files/saves.ts';
import type { AllowOptions } from '../workflows/plan/allowances.ts';
import { type Preview, previewPlan } from '../workflows/up/preview.ts';
import type { CommandContext, Outcome } from './command.ts';
import { playRound } from './repeated-command.ts';
import { resultLines } from './reports/audit.ts';
import { planJson } from './reports/plan.ts';
import { withUnbuilt } from './reports/unbuilt.ts';
import { withUntimedRows } from './reports/untimed-rows.ts';
import type { UpResult } from './reports/up.ts';
import { paint, paintStatus } from './terminal/colour.ts';
import { printable } from './terminal/printable.ts';
import { layOutTable } from './terminal/table.ts';

const MOST_NAMES = 3;

/** `models`: a later round for a save in models/ alone, after one that passed. */
type Round = 'first' | 'later' | 'models';

/** `ldk up --watch`. Each round takes the lock for itself, so other commands work in between. */
export async function upOnEverySave(
  context: CommandContext,
  root: string,
  { allowAdditiveModel, allowDestructiveModel }: AllowOptions,
  up: (round: Round) => Promise<Outcome>,
): Promise<never> {
  if (allowAdditiveModel || allowDestructiveModel) {
    throw new UserError('With --watch, an --allow flag would accept edits that are not yet written.', {
      code: 'usage',
      fix: 'Accept this change with a plain `ldk up`, then start watching.',
      exitCode: 2,
    });
  }
  const { progress, signal } = context;
  // From before the first round, so that a save during the cluster's start counts.
  const saves = await watchSaves(root, signal);
  try {
    for (let round: Round = 'first'; ; ) {
      const began = performance.now();
      // What the first round did not refuse comes from a save, such as a misspelt `default_gateway`.
      const passed: boolean = await playRound(context, () => up(round), round === 'first' ? 'end' : 'report');
      const verdict = passed
        ? `Done in ${((performance.now() - began) / 1000).toFixed(1)} s.`
        : 'The last good data stays in place.';
      progress.note(paintStatus('dim', `${verdict} Watching for saves; Ctrl-C stops watching.`));
      const saved = await saves.next();
      progress.note(`\n${paintStatus('cyan', `── ${describeSave(saved)}`)}`);
      round = passed && saved.every((file) => file.startsWith('models/')) ? 'models' : 'later';
    }
  } finally {
    await saves.close();
  }
}

/** In place of the summary, which would be the same every time. */
export async function reportSave({ workspace, models, external }: UpResult): Promise<Outcome> {
  if (!models || models === 'none') return external ?? { json: {} };
  const { plan } = models;
  const preview = await previewPlan(workspace, plan);
  const json = { plan: planJson(plan, hasWork(plan)), ...preview };
  return withUnbuilt(
    withUntimedRows({ text: previewText(preview), json }, models.untimedRows),
    models.unbuilt,
  );
}

function previewText({ samples, findings }: Preview): string {
  const tables = samples.map(({ model, columns, rows }) => {
    const table = layOutTable(columns, rows);
    const body = rows.length === 0 ? paint('dim', '(no rows)\n') : table.lines(rows);
    return `\n${paint('cyan', printable(model))}\n${table.heading}${body}`;
  });
  return [...tables, ...findings.flatMap(resultLines)].join('\n');
}

function describeSave(files: readonly string[]): string {
  const more = files.length > MOST_NAMES ? ` and ${files.length - MOST_NAMES} more` : '';
  return printable(files.slice(0, MOST_NAMES).join(', ') + more);
}
