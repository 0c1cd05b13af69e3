import { reach } from '../../project/models/graph.ts';
import { isMaterialized } from '../../project/models/kinds/model-kinds.ts';
import type { AuditUse, Model } from '../../project/models/model.ts';
import { tableIn } from '../plan/plan.ts';
import type { Job } from './job.ts';

// Most of the time of a statement over few rows goes into spreading it over nodes and threads.

const FEW_ROWS = 100_000;
/** SQL that makes many rows from few. */
const MULTIPLIES = /\b(CROSS\s+JOIN|UNNEST|RECURSIVE|DATE_SPINE)\b|\bTABLE\s*\(/i;
/** Session properties that the settings would replace or contradict. */
const RELATED = /task|writ|distinct/i;

/** The job for statements over this many rows. Undefined stands for an unknown number. */
export async function sizedJob(job: Job, rows: number | undefined): Promise<Job> {
  const { model, writer, trino } = job;
  const own = Object.keys({ ...writer.config.sessionProperties, ...model.sessionProperties });
  if (rows === undefined || rows > FEW_ROWS || hasStatements(model) || own.some((name) => RELATED.test(name)))
    return job;
  const properties = (await writer.nodes?.())?.smallQueries;
  return properties ? { ...job, trino: trino.withSession({ properties }) } : job;
}

/** The rows of all the tables that its query reads, also through views, if ldk has counted each of them. */
export function inputRows({ model, site, writer }: Job): number | undefined {
  const inlined = (key: string): Model | undefined => {
    const parent = site.bindings.get(key)?.model;
    return parent && !isMaterialized(parent.kind) ? parent : undefined;
  };
  if (!onlyReadsTables(model)) return undefined;
  let total = 0;
  for (const key of new Set([...model.reads, ...reach(model.reads, (each) => inlined(each)?.reads ?? [])])) {
    const parent = inlined(key);
    if (parent && onlyReadsTables(parent)) continue;
    const rows = tableIn(writer.ledger.state, site.bindings.get(key)?.table)?.rows;
    if (rows === undefined) return undefined;
    total += rows;
  }
  return total;
}

/** The rows that these audits read, given those of their model. */
export function auditedCount(audits: readonly AuditUse[], rows: number | undefined): number | undefined {
  const mayReadOthers = ({ custom, arguments: given }: AuditUse): boolean =>
    !!custom || Object.values(given).some(({ text }) => /\b(from|table)\b|[@{]/i.test(text));
  return audits.some(mayReadOthers) ? undefined : rows;
}

/** These may change the model's rows, or set session properties. */
export function hasStatements({ preStatements, postStatements }: Model): boolean {
  return preStatements.length + postStatements.length > 0;
}

function onlyReadsTables({ query, scope, reads, readsItself }: Model): boolean {
  if (!query || query.foreign || readsItself || reads.length === 0) return false;
  return ![query, ...scope.definitions].some(({ text }) => MULTIPLIES.test(text));
}
