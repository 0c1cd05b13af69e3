import type { CheckedProject } from '../engine/checked-project.ts';
import { goalFromFiles } from '../engine/goals.ts';
import { PROD } from '../engine/names.ts';
import type { Clock } from '../engine/plan/schedule.ts';
import { hasWork, preparePlan } from '../engine/prepare.ts';
import { checkQuality, passUnitTests } from '../engine/quality-steps.ts';
import { runEnvironment } from '../engine/run.ts';
import { openWriter, type Writer } from '../engine/writer.ts';
import { count } from '../words.ts';
import type { CommandContext, Outcome } from './command.ts';
import { environmentFrom } from './model-options.ts';
import { type AllowOptions, offerPlan } from './offer-plan.ts';
import { planJson } from './plan-report.ts';
import { loadedModels, runJson, runText } from './run-report.ts';

/** The model half of `ldk up`: `plan --auto-apply`, then `run`. */
export async function bringUpModels(
  context: CommandContext,
  writer: Writer,
  checked: CheckedProject,
  { clock, ...options }: AllowOptions & { readonly clock: Clock },
): Promise<Outcome> {
  const { models, config } = checked.project;
  const environment = environmentFrom(undefined, config);
  const plan = await preparePlan(writer, goalFromFiles(writer, models, [], { environment, clock }));
  if (models.length === 0 && !hasWork(plan))
    return { text: 'There are no models yet: add SQL files under models/.' };
  await passUnitTests(writer, checked, plan.shapes);
  const built = await offerPlan(context, writer, plan, { options, accepts: async () => true });
  const runner = hasWork(plan) || writer.resumed ? await openWriter(writer) : writer;
  const request = { environment, clock, select: [], autoUpstream: true, force: false };
  const due = await runEnvironment(runner, request);
  const evaluated = [
    ...(built ?? []),
    ...due.filter(({ loads }) => loads.length > 0).map(({ model }) => model),
  ];
  await checkQuality(runner, checked, { environment, models: evaluated, executionTime: clock.executionTime });
  if (!context.json && (loadedModels(due).length > 0 || !hasWork(plan)))
    await context.write(`${runText(due, request)}\n`);
  const [example] = due
    .filter(({ table }) => table)
    .map(({ model }) => model.key)
    .slice(-1);
  const hint = example && environment === PROD ? ` Try: ldk sql 'SELECT * FROM ${example} LIMIT 10'` : '';
  return {
    text: `${count(models.length, 'model is', 'models are')} up to date.${hint}`,
    json: { plan: planJson(plan, hasWork(plan)), run: runJson(due, request) },
  };
}
