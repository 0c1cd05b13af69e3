import { upstreamOf } from '../../project/models/graph.ts';
import { checkSetting, releaseOf } from '../current-quality.ts';
import { fingerprint } from '../plan/definition.ts';
import { definitionOf, tableIn } from '../plan/plan.ts';
import { appliedDefinitions } from '../prepare/goals.ts';
import { auditChecks, type DeclaredCheck } from '../quality/declared.ts';
import { type Basis, checkKey, isBad, type QualityResult } from '../quality/result.ts';
import { sampleLines } from '../quality/sample.ts';
import { dataVersions } from '../table-versions.ts';
import type { Writer } from '../writer.ts';
import type { Job } from './job.ts';

/** What an audit saw: a table as it is, a table as a load will leave it, or only the window that a load replaces. */
export type AuditedPart = 'table' | 'load' | 'window';

/** One verdict, with how things stood when it was given. */
interface Verdict {
  readonly job: Job;
  readonly check: DeclaredCheck;
  readonly part: AuditedPart;
  readonly result: QualityResult;
  /** Whether this audit or another of the same rows stopped the work. */
  readonly isRejected: boolean;
  /** How often the table had been loaded. Undefined while it was still being built. */
  readonly loads: number | undefined;
  /** The data versions of all that the check reads, and of that without the model itself. */
  readonly data: string;
  readonly others: string;
}

/** Gives `work` a place to report audits, and keeps their verdicts in state, whatever then happens. */
export async function recordingAudits(
  writer: Writer,
  environment: string,
  work: (report: Job['report']) => Promise<void>,
): Promise<void> {
  const byCheck = new Map<string, Verdict[]>();
  try {
    await work((job, part, results) => {
      for (const verdict of verdictsOf(job, part, results)) {
        const key = checkKey(verdict.check);
        const earlier = byCheck.get(key);
        if (earlier) earlier.push(verdict);
        else byCheck.set(key, [verdict]);
      }
    });
  } finally {
    const groups = [...byCheck.values()];
    const history = groups.flat().some(addsToEarlierRows)
      ? await writer.store.qualityHistory(environment)
      : [];
    const results = groups.flatMap((verdicts) => [...onTable(verdicts, history), ...rejection(verdicts)]);
    if (results.length > 0) await writer.store.recordQuality(environment, results);
    for (const result of results.filter((each) => isBad(each) && !each.blocking)) {
      // On a gateway this is the only time that the rows are shown.
      const rows = writer.remote && result.sample ? sampleLines(result.sample) : [];
      const heading = `The audit ${result.name} of ${result.model}: ${result.message}`;
      writer.progress.warn([heading, ...rows].join('\n    '));
    }
  }
}

function verdictsOf(job: Job, audited: AuditedPart, results: readonly QualityResult[]): Verdict[] {
  const {
    config,
    ledger: { state },
  } = job.writer;
  const checks = auditChecks(job.model, checkSetting({ config, state, environment: job.environment }));
  const table = tableIn(state, job.release[job.model.key]?.table);
  // A view that is already served shows its rows whatever the verdict.
  const isServed = audited === 'load' && table?.type === 'view' && table.complete;
  const part = isServed ? 'table' : audited;
  const isRejected = !isServed && results.some(({ blocking, status }) => blocking && status === 'fail');
  return results.flatMap((result) => {
    const check = checks.find(({ name }) => name === result.name);
    return check ? [{ job, check, part, result, isRejected, ...standing(job, check) }] : [];
  });
}

function standing(job: Job, check: DeclaredCheck): Pick<Verdict, 'loads' | 'data' | 'others'> {
  const { state } = job.writer.ledger;
  const table = tableIn(state, job.release[job.model.key]?.table);
  const dataOf = dataVersions(state, job.release);
  const others = check.reads.filter((key) => job.release[key]).map((model) => dataOf({ model, reads: [] }));
  return {
    loads: table?.complete ? (table.loads ?? 0) : undefined,
    data: dataOf(check),
    others: others.join(),
  };
}

/** The verdict on the table as the work leaves it. One that cannot speak for it has no data version. */
function onTable(verdicts: readonly Verdict[], history: readonly QualityResult[]): QualityResult[] {
  const accepted = verdicts.filter(({ isRejected }) => !isRejected);
  const last = accepted.at(-1);
  if (!last) return [];
  const { job, check, part, loads, others } = last;
  const now = standing(job, check);
  const hasLanded = now.loads !== undefined && (part === 'table' || loads === undefined || now.loads > loads);
  const { result } = (part === 'window' && accepted.findLast((each) => isBad(each.result))) || last;
  const [first = last] = accepted;
  const hidesEarlierRows =
    addsToEarlierRows(last) &&
    !isBad(result) &&
    history.findLast(({ basis }) => basis?.rule === check.rule && basis.data === first.data)?.status !==
      'pass';
  const holds = hasLanded && now.others === others && !hidesEarlierRows;
  return [{ ...result, basis: { ...basisOf(last), data: holds ? now.data : '' } }];
}

/** An audit that does not block has let in whatever the earlier windows held. */
function addsToEarlierRows({ part, loads, result }: Verdict): boolean {
  return part === 'window' && loads !== undefined && !result.blocking;
}

function rejection(verdicts: readonly Verdict[]): QualityResult[] {
  return verdicts
    .filter(({ isRejected }) => isRejected)
    .map((verdict) => ({
      ...verdict.result,
      unpublished: true,
      basis: { ...basisOf(verdict), data: '', ...(isBad(verdict.result) && { edits: editsBehind(verdict) }) },
    }));
}

function basisOf({ job, check: { rule, reads } }: Verdict): Omit<Basis, 'data'> {
  return { environment: job.environment, rule, reads, inputs: job.release[job.model.key]?.inputs };
}

/** The models that decide the verdict and are not as the environment has them, each with its fingerprint. */
function editsBehind({ job, check }: Verdict): Record<string, string> {
  const { state } = job.writer.ledger;
  const published = releaseOf({ state, environment: job.environment });
  const planned = appliedDefinitions(job.release, state);
  const read = [job.model.key, ...check.reads];
  const models = planned.map(({ model }) => model);
  const deciding = new Set([...read, ...upstreamOf(models, read)]);
  return Object.fromEntries(
    planned.flatMap((definition) => {
      const { key } = definition.model;
      const before = published[key] && fingerprint(definitionOf(published[key], state));
      return deciding.has(key) && before !== fingerprint(definition) ? [[key, fingerprint(definition)]] : [];
    }),
  );
}
