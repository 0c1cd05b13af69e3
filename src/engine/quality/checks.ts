import { mapAtOnce } from '../../core/at-once.ts';
import { groupBy } from '../../core/collections.ts';
import type { Resolver } from '../../core/sql/bind-tables.ts';
import { sql } from '../../core/sql/fragment.ts';
import type { Moment } from '../../core/sql/macro-context.ts';
import type { Column, TableName } from '../../core/sql/names.ts';
import { describeQuery } from '../../core/trino/describe.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import type { Trino } from '../../core/trino/trino.ts';
import type { Model } from '../../project/models/model.ts';
import type { Project } from '../../project/project.ts';
import { type AuditSetting, compileQuery } from './audit/compile.ts';
import { judgeAudits } from './audit/judge.ts';
import { runAudits } from './audits.ts';
import { type QualityPack, readPacks } from './dq/packs.ts';
import { planRule, runRules } from './dq/run-rules.ts';
import { maskResults } from './mask-results.ts';
import { type ColumnProfile, profileColumns } from './profiles.ts';
import type { CheckId, QualityResult } from './result.ts';
import { sourceOf } from './subject.ts';
import { withUniqueNames } from './unique-names.ts';

export type { QualityPack };

interface QualityRun {
  readonly trino: Trino;
  readonly project: Pick<Project, 'config' | 'standaloneAudits' | 'externalModels'>;
  readonly packs: readonly QualityPack[];
  /** For their profiles. */
  readonly models: readonly Model[];
  /** Maps each model to its whole table. */
  readonly resolve: Resolver;
  readonly columnsOf: (key: string) => Promise<readonly Column[] | undefined>;
  readonly executionTime: number;
  /** For `@this_env`. */
  readonly environment?: string;
  /** Earlier results, for the rules that compare with them. */
  readonly history: readonly QualityResult[];
  readonly isDue: (check: CheckId) => boolean;
}

/** Reads every dq file, and refuses a malformed rule before anything is built. */
export async function loadQualityPacks(project: Project, files?: readonly string[]): Promise<QualityPack[]> {
  const packs = readPacks(project, files);
  const setting = { config: project.config, resolve: () => undefined, executionTime: 0 };
  for (const pack of packs) for (const rule of pack.rules) planRule(rule, pack, setting);
  return packs;
}

/** The checks that never block: dq rules, profiles, standalone audits and the audits of external models. */
export async function runQualityChecks(run: QualityRun): Promise<QualityResult[]> {
  const { trino, project, packs, resolve, executionTime, isDue } = run;
  const tables = new Map([
    ...run.models.map(({ key, name }) => [key, name] as const),
    ...packs.map(({ key, table }) => [key, table] as const),
  ]);
  const { config } = project;
  const packsOf = groupBy(packs, ({ key }) => key);
  const profilesOf = groupBy([...run.models, ...packs], ({ key }) => key);
  const historyOf = groupBy(run.history, ({ model }) => model);
  const ofTables = await mapAtOnce([...tables], config.concurrentTasks, async ([key, name]) => {
    const profiled = (profilesOf.get(key) ?? [])
      .flatMap(({ profiles }) => profiles)
      .filter((name) => isDue({ kind: 'profile', model: key, name: name.toLowerCase() }));
    const about = { kind: 'profile', model: key, blocking: false, checkedAt: executionTime } as const;
    return [
      ...(await runRules({ ...run, config, history: historyOf.get(key) ?? [] }, packsOf.get(key) ?? [])),
      ...(await takeProfiles(run, key, name, profiled)).map((profile) => ({ ...about, ...profile })),
    ];
  });
  const setting = {
    config,
    resolve,
    moment: wholeTableMoment(executionTime, run.environment),
  };
  const ofSources = await mapAtOnce(project.externalModels, config.concurrentTasks, async (model) =>
    (await runAudits({ ...setting, trino, model }, isDue)).map((result) => ({ ...result, blocking: false })),
  );
  return maskResults([...ofTables, ...ofSources, await runStandaloneAudits(run, setting)].flat(), config);
}

/** For an audit that sees a whole table, the window is all of time so far. */
export function wholeTableMoment(executionTime: number, environment: string | undefined): Moment {
  return { stage: 'auditing', executionTime, environment, window: { start: 0, end: executionTime } };
}

async function takeProfiles(
  run: QualityRun,
  key: string,
  table: TableName,
  names: readonly string[],
): Promise<ColumnProfile[]> {
  if (names.length === 0) return [];
  const source = sourceOf(table, run.resolve);
  try {
    const columns =
      (await run.columnsOf(key)) ?? (await describeQuery(run.trino, sql`SELECT * FROM ${source}`));
    return await profileColumns({ trino: run.trino, source, columns, names });
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    return names.map((name) => ({ name, status: 'fail', message: `could not run: ${error.message}` }));
  }
}

async function runStandaloneAudits(run: QualityRun, setting: AuditSetting): Promise<QualityResult[]> {
  const audits = withUniqueNames(run.project.standaloneAudits)
    .filter(({ name }) => run.isDue({ kind: 'audit', name }))
    .map((audit) => ({ ...audit, blocking: false, test: compileQuery(audit, audit.arguments, setting) }));
  return judgeAudits({ trino: run.trino }, audits, { checkedAt: run.executionTime });
}
