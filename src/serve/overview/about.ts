import { basename } from 'node:path';
import { writtenDefinitions } from '../../engine/prepare/goals.ts';
import { entriesOf, summaryOf } from './activity.ts';
import { type Facts, isoTime } from './facts.ts';
import { graphOf } from './lineage.ts';
import type { About, GraphNode } from './views.ts';

/** `graph` is for a caller that has the whole one already. */
export function aboutOf(facts: Facts, graph: readonly GraphNode[] = graphOf(facts)): About {
  const { config, state, environment } = facts;
  const applied = state.environments.get(environment);
  const description = config.yaml.at('description').value;
  const [last] = entriesOf(facts);
  const states = { failed: 0, warning: 0, due: 0, current: 0, source: 0 };
  for (const node of graph) states[node.state] += 1;
  return {
    name: config.name ?? basename(config.root),
    description: typeof description === 'string' ? description.trim() : undefined,
    gateway: config.gateway,
    catalog: config.catalog,
    environment,
    plannedAt: applied && isoTime(applied.updatedAt),
    environments: [...state.environments.keys()].sort(),
    models: writtenDefinitions(applied?.release ?? {}, state).length,
    states,
    lastCommand: last && summaryOf(last, facts),
  };
}
