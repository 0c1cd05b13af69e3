import { floorTo } from '../../engine/plan/intervals.ts';
import { UserError } from '../../errors.ts';
import { lastTick } from '../../project/cron.ts';
import { findProjectRoot } from '../../project/find-root.ts';
import type { Schedule } from '../../project/model.ts';
import { hasWindow } from '../../project/model-reads.ts';
import { loadProject } from '../../project/project.ts';
import { renderModel } from '../../project/render-model.ts';
import { findModel } from '../../project/select.ts';
import { parseEnd, parseTime } from '../../project/time.ts';
import type { Interval } from '../../sql/macro-context.ts';
import type { CommandContext, Outcome } from '../command.ts';
import type { GatewayOptions } from '../model-options.ts';

interface Options extends GatewayOptions {
  readonly start?: string;
  readonly end?: string;
  readonly executionTime?: string;
}

export async function run(
  context: CommandContext,
  options: Options,
  [typed = '']: readonly string[],
): Promise<Outcome> {
  const project = await loadProject(findProjectRoot(context.dir), options.gateway);
  const model = findModel(project.models, typed, project.config.catalog);
  const executionTime = parseTime(options.executionTime ?? 'now', Date.now());
  const asked = chooseWindow(options, model.schedule, executionTime);
  const window = hasWindow(model.kind) ? asked : undefined;
  if (!window && (options.start ?? options.end) !== undefined) {
    context.progress.warn(`A ${model.kind.name} model has no window, so --start and --end change nothing.`);
  }
  const environment = project.config.defaultEnvironment;
  const rendered = renderModel(project, model, { stage: 'evaluating', executionTime, window, environment });
  const statements = [...rendered.preStatements, rendered.query, ...rendered.postStatements];
  return {
    text: statements.length > 1 ? `${statements.join(';\n\n')};` : rendered.query,
    json: {
      model: model.key,
      executionTime: iso(executionTime),
      window: window && { start: iso(window.start), end: iso(window.end) },
      ...rendered,
    },
  };
}

/** By default, what a run would load at the latest cron tick. */
function chooseWindow(options: Options, schedule: Schedule, now: number): Interval {
  const tick = lastTick(schedule, now);
  const due = schedule.allowPartials ? tick : floorTo(tick, schedule.unit);
  const end = options.end === undefined ? due : parseEnd(options.end, now);
  const previousTick = lastTick(schedule, (options.end === undefined ? tick : end) - 1);
  const start =
    options.start === undefined ? floorTo(previousTick, schedule.unit) : parseTime(options.start, now);
  if (start < end) return { start, end };
  throw new UserError(`The window from ${iso(start)} up to ${iso(end)} is empty.`, {
    fix: 'Give an --end that is later than --start.',
    exitCode: 2,
  });
}

function iso(time: number): string {
  return new Date(time).toISOString();
}
