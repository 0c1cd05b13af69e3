import { UserError } from '../../core/errors.ts';
import { killable } from '../../core/signals.ts';
import type { Interval } from '../../core/sql/macro-context.ts';
import { floorTo } from '../../engine/plan/intervals.ts';
import type { Clock } from '../../engine/plan/schedule.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { lastTick } from '../../project/models/cron.ts';
import { rulesOf } from '../../project/models/kinds/model-kinds.ts';
import type { Schedule } from '../../project/models/model.ts';
import { renderModel } from '../../project/models/render.ts';
import { findModel } from '../../project/models/select.ts';
import { loadProject } from '../../project/project.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { clockFrom } from '../options/models.ts';

export const declaration = {
  usage: 'render <model>',
  summary: "Print a model's SQL with its macros expanded",
  arguments: { model: 'its name, such as gold.daily_sales' },
  options: [
    {
      flags: '-s, --start <time>',
      help: 'the start of the window (default: one cron period before its end)',
    },
    { flags: '-e, --end <time>', help: 'the end of the window; a date includes that day' },
    common.executionTime,
    common.gatewaySettings,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(
  context: CommandContext,
  options: Options,
  [typed = '']: readonly string[],
): Promise<Outcome> {
  const clock = clockFrom(options);
  const { executionTime } = clock;
  const project = await loadProject(findProjectRoot(context.dir), options.gateway);
  const model = findModel(project.models, typed, project.config.catalog);
  const window = rulesOf(model.kind).schedule.hasWindow ? chooseWindow(clock, model.schedule) : undefined;
  if (!window && (options.start ?? options.end) !== undefined) {
    context.progress.warn(`A ${model.kind.name} model has no window, so --start and --end change nothing.`);
  }
  const environment = project.config.defaultEnvironment;
  const rendered = await killable(() =>
    renderModel(project, model, { stage: 'evaluating', executionTime, window, environment }),
  );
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
function chooseWindow({ executionTime, range }: Clock, schedule: Schedule): Interval {
  const tick = lastTick(schedule, executionTime);
  const due = schedule.allowPartials ? tick : floorTo(tick, schedule.unit);
  const hasEnd = Number.isFinite(range.end);
  const end = hasEnd ? range.end : due;
  const previousTick = lastTick(schedule, (hasEnd ? end : tick) - 1);
  const start = Number.isFinite(range.start) ? range.start : floorTo(previousTick, schedule.unit);
  if (start < end) return { start, end };
  throw new UserError(`The window from ${iso(start)} up to ${iso(end)} is empty.`, {
    code: 'usage',
    fix: 'Give an --end that is later than --start.',
    exitCode: 2,
  });
}

function iso(time: number): string {
  return new Date(time).toISOString();
}
