import { keywords } from '../../core/sql/grammar.ts';
import { findReferences } from '../../core/sql/references.ts';
import { nest } from '../../core/sql/token-groups.ts';
import type { Config } from '../../project/config/config.ts';
import { reach } from '../../project/models/graph.ts';
import { isMaterialized } from '../../project/models/kinds/model-kinds.ts';
import type { AuditUse, Model } from '../../project/models/model.ts';
import { sampleQuery } from '../../project/models/reads.ts';
import { attempt } from '../../project/problems.ts';
import { tableIn } from '../plan/plan.ts';
import type { Job } from './job.ts';

// Most of the time of a statement over few rows goes into spreading it over nodes and threads.

const FEW_ROWS = 100_000;
/** These make many rows from few, as any join can. */
const MULTIPLIERS = keywords('CUBE JSON_TABLE RECURSIVE TABLE UNNEST');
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
  if (!addsNoRows(model, site.config)) return undefined;
  let total = 0;
  for (const key of new Set([...model.reads, ...reach(model.reads, (each) => inlined(each)?.reads ?? [])])) {
    const parent = inlined(key);
    if (parent && addsNoRows(parent, site.config)) continue;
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

/** A view is asked about by each of its readers, and rendering is slow. */
const verdicts = new WeakMap<Model, boolean>();

/** Whether its query handles about as many rows as its tables have, at most. */
export function addsNoRows(model: Model, config: Config): boolean {
  const judge = (): boolean => {
    const { query, reads, readsItself } = model;
    if (!query || query.foreign || readsItself || reads.length === 0) return false;
    // A view's variable from the environment may have changed since its plan.
    const tokens = attempt([], () => sampleQuery(model, config));
    return (
      !!tokens && !tokens.some(({ key }) => MULTIPLIERS.has(key)) && !findReferences(nest(tokens)).hasJoin
    );
  };
  const verdict = verdicts.get(model) ?? judge();
  verdicts.set(model, verdict);
  return verdict;
}
