import * as z from 'zod';
import { firstBuild } from '../../core/command-text.ts';
import { UserError } from '../../core/errors.ts';
import { requireEnvironment } from '../../engine/prepare/goals.ts';
import { lineageOf } from '../../project/models/lineage.ts';
import { findTable } from '../../project/models/select.ts';
import { activityOf } from '../overview/activity.ts';
import { columnLineageOf } from '../overview/column-lineage.ts';
import type { Facts } from '../overview/facts.ts';
import { graphOf } from '../overview/lineage.ts';
import { modelDetail, resolveTable } from '../overview/model-detail.ts';
import { qualityOf } from '../overview/quality.ts';
import { pageOf } from './output.ts';
import { defineTool, keys, modelName, paging, READS_ONLY } from './tool.ts';

const LOADS_PER_COMMAND = 20;

export const lineage = defineTool({
  name: 'lineage',
  title: 'Lineage and model details',
  description:
    'Lists the SQL models and source tables, parents first, with what each reads and its state: current, due, ' +
    'failed, warning (a quality check found a problem) or source. With `model`, it gives only what feeds that ' +
    'table and what it feeds, and also its columns, SQL and loaded intervals. With `column` too, it gives ' +
    'the links from the sources to that column (upstream), and on to columns, dimensions, measures, metrics, ' +
    'audits and dq rules (downstream). A link is `direct` if values flow along it, and not if it only filters, ' +
    'joins or groups. One marked `unknown` is only possible. It sends no query to Trino.',
  input: keys({
    model: modelName.describe('A SQL model or source table, as `schema.table` or `catalog.schema.table`.'),
    column: z.string().optional().describe('A column of `model`, to follow upstream and downstream.'),
    ...paging(200, 1000),
  }),
  annotations: READS_ONLY,
  async answer({ model: typed, column, ...window }, kit) {
    const facts = await kit.facts();
    if (column !== undefined) {
      if (typed === undefined)
        throw new UserError('`column` needs `model`.', {
          code: 'usage',
          fix: 'Name the model that has the column.',
        });
      const { focus, nodes, links, notes } = await columnLineageOf(facts, typed, column);
      const origins = new Map(nodes.map(({ id, origin }) => [id, origin]));
      const { items, nextOffset } = pageOf(
        links.map((link) => ({ ...link, origin: origins.get(link.from) })),
        window,
      );
      return {
        focus,
        ...(notes.length > 0 && { note: notes.join(' ') }),
        total: links.length,
        links: items,
        nextOffset,
      };
    }
    const { nodes, ...rest } = facts.state.environments.has(facts.environment)
      ? appliedLineage(facts, typed)
      : unbuiltLineage(facts, typed);
    const { items, nextOffset } = pageOf(nodes, window);
    return { ...rest, total: nodes.length, nodes: items, nextOffset };
  },
});

interface Lineage {
  readonly model?: object;
  readonly note?: string;
  readonly nodes: readonly object[];
}

function appliedLineage(facts: Facts, typed: string | undefined): Lineage {
  const model = typed === undefined ? undefined : modelDetail(facts, typed);
  const nodes = graphOf(facts, model?.name).map(({ name, kind, state, reasons, reads }) => ({
    name,
    kind,
    state,
    reasons: reasons.length > 0 ? reasons : undefined,
    reads,
  }));
  // `quality` and `activity` give those two.
  return { nodes, ...(model && { model: { ...model, quality: undefined, runs: undefined } }) };
}

function unbuiltLineage({ files, config, state, environment }: Facts, typed: string | undefined): Lineage {
  if (!files) requireEnvironment(state, environment, config.defaultEnvironment);
  const models = files?.models ?? [];
  return {
    note: `No plan has been applied yet, so this is the lineage of the project's files. ${firstBuild(environment)} builds them.`,
    nodes: lineageOf(models, typed && findTable(models, typed, config.catalog)),
  };
}

export const quality = defineTool({
  name: 'quality',
  title: 'Quality results',
  description:
    'Gives the current result of each audit, data-quality rule and column profile, worst first, with sample rows ' +
    'for those that found a problem. Checks run when a plan or a run loads their model: this tool runs none, ' +
    'and sends no query to Trino.',
  input: keys({
    model: modelName.describe('Only the checks on this SQL model or source table, as `schema.table`.'),
    ...paging(50, 500),
  }),
  annotations: READS_ONLY,
  async answer({ model, ...window }, kit) {
    const facts = await kit.facts();
    const { counts, checks } = qualityOf(facts, model && resolveTable(facts, model));
    const { items, nextOffset } = pageOf(checks, window);
    return {
      counts,
      ...(checks.length === 0 && { note: 'There are no checks.' }),
      checks: items,
      nextOffset,
    };
  },
});

export const activity = defineTool({
  name: 'activity',
  title: 'Run history',
  description:
    'Lists recent plans, runs and rollbacks, newest first: when, how long, the outcome (running, success, idle, failed ' +
    `or interrupted), any error with its fix, and up to ${LOADS_PER_COMMAND} of the models loaded, failures first. ` +
    'A command that had nothing to do is not recorded. It sends no query to Trino.',
  input: keys({
    model: modelName.describe('Only what was done to this SQL model, as `schema.table`.'),
    command: z.enum(['plan', 'run', 'rollback']).optional().describe('Only commands of this kind.'),
    ...paging(10, 200),
  }),
  annotations: READS_ONLY,
  async answer({ model, command, ...window }, kit) {
    const facts = await kit.facts();
    const commands = activityOf(facts, { command, model: model && resolveTable(facts, model) }).map(
      (each) => ({
        ...each,
        loads: each.loads
          .slice(0, LOADS_PER_COMMAND)
          .map((load) => ({ ...load, commandId: undefined, command: undefined })),
      }),
    );
    const { items, nextOffset } = pageOf(commands, window);
    return { commands: items, nextOffset };
  },
});
