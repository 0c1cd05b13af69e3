import { count } from '../../core/words.ts';
import { findDue } from '../../engine/plan/due.ts';
import { ALL_TIME } from '../../engine/plan/intervals.ts';
import type { Load } from '../../engine/state/records.ts';
import { isMaterialized } from '../../project/models/kinds/model-kinds.ts';
import { lineageOf } from '../../project/models/lineage.ts';
import { tryTableName } from '../../project/models/table-name.ts';
import type { Facts } from './facts.ts';
import { failures, newModels, shownModels } from './failures.ts';
import type { GraphNode, ModelState } from './views.ts';

/** For each table that it concerns, a sentence. */
type Reasons = ReadonlyMap<string, string>;

const NEW = 'It is new, and no plan has published it. `ldk plan` builds it.';

/** The models and their sources, parents first. With `focus`, only what feeds it and what it feeds. */
export function graphOf(facts: Facts, focus?: string): GraphNode[] {
  const due = [...dueLoads(facts).keys()].map((key) => [key, 'It is due. `ldk run` loads it.'] as const);
  const troubles: [ModelState, Reasons][] = [
    ['failed', failures(facts)],
    ['warning', warnings(facts)],
    ['due', new Map([...due, ...newModels(facts).map(({ key }) => [key, NEW] as const)])],
  ];
  return lineageOf(shownModels(facts), focus).map((node) => {
    const own = troubles.filter(([, reasons]) => reasons.has(node.name));
    const { schema = '', table = node.name } = tryTableName(node.name, facts.config.catalog) ?? {};
    return {
      ...node,
      schema,
      table,
      state: own[0]?.[0] ?? (node.kind === 'SOURCE' ? 'source' : 'current'),
      reasons: own.flatMap(([, reasons]) => reasons.get(node.name) ?? []),
    };
  });
}

/** What `ldk run` would load now, by model key. */
export function dueLoads({ state, environment: name, now }: Facts): Map<string, readonly Load[]> {
  const environment = state.environments.get(name);
  if (!environment) return new Map();
  const clock = { executionTime: now, ignoreCron: false, range: ALL_TIME };
  const selected = new Set(Object.keys(environment.release));
  return new Map(
    findDue({ state, environment, clock, now, selected, forced: new Set() })
      .filter(({ model, loads }) => loads.length > 0 && isMaterialized(model.kind))
      .map(({ model, loads }) => [model.key, loads]),
  );
}

function warnings({ results }: Facts): Reasons {
  const names = new Map<string, string[]>();
  for (const { model, name, status, unpublished } of results) {
    if (model && !unpublished && (status === 'fail' || status === 'warn'))
      names.set(model, [...(names.get(model) ?? []), name]);
  }
  return new Map(
    [...names].map(([model, checks]) => [
      model,
      `${count(checks.length, 'check')} found a problem: ${checks.join(', ')}.`,
    ]),
  );
}
