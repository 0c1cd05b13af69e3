import { applyPlan } from '../engine/apply/apply-plan.ts';
import { hasQuietEdits, hasWork, type PreparedPlan } from '../engine/prepare/prepare.ts';
import type { Writer } from '../engine/writer.ts';
import type { Model } from '../project/models/model.ts';
import { type AllowOptions, warnOfRisks } from '../workflows/plan/allowances.ts';
import type { CommandContext } from './command.ts';
import { planText } from './reports/plan.ts';
import { paint } from './terminal/colour.ts';

interface Offer {
  readonly options: AllowOptions & { readonly diff?: boolean; readonly explain?: boolean };
  readonly accepts: () => Promise<boolean>;
}

/** Shows the plan, and applies it if it is safe and accepted. Gives the models evaluated, or nothing if declined. */
export async function offerPlan(
  context: CommandContext,
  writer: Writer,
  plan: PreparedPlan,
  { options, accepts }: Offer,
): Promise<Model[] | undefined> {
  if (!context.json) await context.write(`${planText(plan, paint, options.diff ?? true)}\n`);
  warnOfRisks(writer, plan, options);
  if (options.explain) return undefined;
  const asksForQuietEdits = writer.remote !== undefined && !hasWork(plan) && hasQuietEdits(plan);
  if (asksForQuietEdits) {
    writer.progress.note(
      "Some edits, such as those to comments, change no table. The gateway's state takes them only if the plan is applied.",
    );
  }
  const needsConsent = hasWork(plan) || asksForQuietEdits;
  return !needsConsent || (await accepts()) ? applyPlan(writer, plan) : undefined;
}
