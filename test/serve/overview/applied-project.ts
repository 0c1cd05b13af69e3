import { hostname } from 'node:os';
import { loadProject } from '../../../src/project/project.ts';
import { march, simulatedState } from '../../engine/simulation.ts';
import { model } from '../../support/models.ts';
import { scratchProject } from '../../support/scratch-project.ts';

const DAILY = "kind INCREMENTAL_BY_TIME_RANGE (time_column day), start '2026-03-01'";

export const MODELS = {
  daily: [`${DAILY}, description 'By day.', grain day`, 'SELECT day, amount FROM shop.raw.orders'],
  total: ["kind FULL, cron '@yearly'", 'SELECT sum(amount) AS amount FROM s.daily'],
  shown: ['kind VIEW', 'SELECT amount FROM s.total'],
  apart: ["kind FULL, cron '@yearly'", 'SELECT 1 AS one'],
} as const;

/** Facts about `models`, as applied on 5 March 2026, with their files in `root`. */
export async function appliedFacts(models = MODELS) {
  const files = Object.entries(models).map(([name, [header, query]]) => [
    `models/${name}.sql`,
    model(`s.${name}`, header, query),
  ]);
  const project = scratchProject(Object.fromEntries(files));
  const { config } = await loadProject(project.root);
  const simulation = simulatedState();
  simulation.apply(await simulation.plan(models));
  const { state } = simulation;
  Object.assign(state.environments.get('prod'), { updatedAt: march(5) });
  const facts = {
    config,
    environment: 'prod',
    state,
    results: [],
    notRun: [],
    running: undefined,
    now: march(5, 6),
  };
  const key = (table: string) => `${config.catalog}.s.${table}`;
  /** Adds a history entry. `loads` gives each table's outcome. With no outcome, the entry has no end. */
  const record = (command: string, outcome: string | undefined, loads = {}, more = {}) => {
    const id = state.history.size + 1;
    const startedAt = march(5) + id * 1000;
    state.history.set(String(id), {
      id,
      command,
      environment: 'prod',
      startedAt,
      process: { host: hostname(), pid: process.pid },
      end: outcome && { at: startedAt + 500, outcome },
      loads: Object.entries(loads).map(([table, ending]) => ({
        model: key(table),
        startedAt,
        durationMs: 400,
        outcome: ending,
        batches: 1,
        intervals: [],
        error: ending === 'failed' ? 'Division by zero' : undefined,
      })),
      ...more,
    });
  };
  return { facts, project, key, record };
}
