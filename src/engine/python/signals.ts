import { bindTables } from '../../core/sql/bind-tables.ts';
import type { Interval } from '../../core/sql/macro-context.ts';
import { isMaterialized } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { macroContext } from '../../project/models/scope.ts';
import { type RenderSite, resolver } from '../bindings.ts';
import { splitEvery, subtract } from '../plan/intervals.ts';
import type { Workspace } from '../workspace.ts';
import { callWithReader } from './reading-call.ts';

/** Time that a model is about to load for the first time. */
interface Candidate {
  readonly model: Model;
  readonly time: readonly Interval[];
}

interface Occasion {
  readonly site: RenderSite;
  readonly environment: string;
  readonly executionTime: number;
}

/** By model key, the time that a signal says is not ready. Python starts only if there is a signal to ask. */
export async function askSignals(
  workspace: Workspace,
  candidates: readonly Candidate[],
  occasion: Occasion,
): Promise<Map<string, Interval[]>> {
  const unready = new Map<string, Interval[]>();
  for (const { model, time } of candidates) {
    const owners = time.length > 0 && isMaterialized(model.kind) ? signalOwners(model, occasion.site) : [];
    if (owners.length === 0) continue;
    let ready = time.flatMap((interval) => splitEvery(interval, 1, model.schedule.unit));
    for (const owner of owners) ready = await readyIntervals(workspace, owner, ready, occasion);
    const rest = subtract(time, ready);
    if (rest.length > 0) unready.set(model.key, rest);
  }
  return unready;
}

/** A view holds no rows, so its signals hold back its readers. */
function signalOwners(model: Model, { bindings }: RenderSite): Model[] {
  const found = new Set([model]);
  for (const { reads } of found) {
    for (const parent of reads.flatMap((key) => bindings.get(key)?.model ?? []))
      if (!isMaterialized(parent.kind)) found.add(parent);
  }
  return [...found].filter(({ signals }) => signals);
}

function readyIntervals(
  workspace: Workspace,
  { key, place, scope, signals }: Model,
  intervals: readonly Interval[],
  { site, ...when }: Occasion,
): Promise<Interval[]> {
  const { config } = workspace;
  const moment = { ...when, stage: 'evaluating' } as const;
  const { variables } = macroContext(scope, config, moment);
  return callWithReader(
    'ready_intervals',
    { model: key, file: place.file, signals, variables, intervals },
    {
      ...workspace,
      bind: (query) => bindTables(query, config.catalog, resolver(site, moment)),
    },
  );
}
