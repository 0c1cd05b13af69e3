import { STARTUP_RULES } from '../../cluster/manifest/startup-rules.ts';
import { type Place, UserError } from '../../core/errors.ts';
import { didYouMean } from '../../core/words.ts';
import { clusterRule } from './manifest-rule.ts';
import type { Rule } from './rule.ts';
import { catalogSchemas, catalogWrite, externalColumns, sourceRows } from './rules/catalogs.ts';
import { changedExpressions, translatedValues } from './rules/changed-expressions.ts';
import { nodeVersions, runningConfig, selectOne, workerCount } from './rules/cluster.ts';
import { duckDbState, gatewayHost, ignorePatterns } from './rules/config.ts';
import { credentials } from './rules/credentials.ts';
import { catalogOverrides, firstDepot, mountedCatalogs } from './rules/depots.ts';
import { configFile, linter, looseJars, projectFiles, settingsFile } from './rules/files.ts';
import { identifierCase } from './rules/identifier-case.ts';
import { koraliumPlugin } from './rules/koralium.ts';
import { disk, memory, openFiles, port } from './rules/machine.ts';
import { manifestSchema } from './rules/manifest-schema.ts';
import { qualifiedNames, undeclaredSources } from './rules/names.ts';
import { partitionLimit } from './rules/partition-limit.ts';
import { PLATFORM_RULES } from './rules/platform.ts';
import { imageArchitecture, runtime } from './rules/runtime.ts';
import { concurrencyPolicy, crons, endOn, timezone } from './rules/schedule.ts';
import { seedValues } from './rules/seeds.ts';
import { semanticColumns, semanticNames } from './rules/semantic.ts';
import { apiSizing, autoscaling, heap, memoryCaps, replicas } from './rules/sizing.ts';
import { planApplied, runSucceeded } from './rules/state.ts';
import { timestampPartitions, timestampPrecision } from './rules/timestamps.ts';
import {
  pythonModelsOnTrino,
  rightCalls,
  truthTests,
  unitTestsOnDuckDb,
  validatedKinds,
} from './rules/unvalidated.ts';
import { python, vulcanWheel } from './rules/vulcan.ts';
import { timeColumn, windowFilter } from './rules/windows.ts';

export const MACHINE_RULES: readonly Rule[] = [
  runtime,
  memory,
  port,
  disk,
  openFiles,
  imageArchitecture,
  python,
  vulcanWheel,
];

/** Every rule, in the order of the report. */
export const GROUPS: Readonly<Record<string, readonly Rule[]>> = {
  Machine: MACHINE_RULES,
  Cluster: [
    selectOne,
    workerCount,
    nodeVersions,
    runningConfig,
    catalogSchemas,
    sourceRows,
    catalogWrite,
    externalColumns,
    semanticColumns,
  ],
  Project: [
    configFile,
    settingsFile,
    projectFiles,
    linter,
    semanticNames,
    identifierCase,
    qualifiedNames,
    undeclaredSources,
    timestampPrecision,
    timeColumn,
    windowFilter,
    ignorePatterns,
    credentials,
    looseJars,
    koraliumPlugin,
    duckDbState,
    gatewayHost,
    validatedKinds,
    pythonModelsOnTrino,
    timestampPartitions,
    partitionLimit,
    truthTests,
    rightCalls,
    changedExpressions,
    translatedValues,
    unitTestsOnDuckDb,
    seedValues,
    planApplied,
    runSucceeded,
  ],
  Manifest: [
    manifestSchema,
    heap,
    memoryCaps,
    ...STARTUP_RULES.map(({ otherwise, faultsOf, ...info }) => clusterRule(info, otherwise, faultsOf)),
    autoscaling,
    replicas,
    firstDepot,
    mountedCatalogs,
    catalogOverrides,
    crons,
    timezone,
    endOn,
    concurrencyPolicy,
    apiSizing,
  ],
  Platform: PLATFORM_RULES,
};

/** The error for a name that no rule has. With no place, it came from the command line. */
export function unknownRule(name: string, place?: Place): UserError | undefined {
  const known = Object.values(GROUPS).flatMap((rules) => rules.map((rule) => rule.name));
  if (known.includes(name)) return undefined;
  return new UserError(`There is no rule called ${name}.`, {
    code: 'not-found',
    place,
    fix: `${didYouMean(name, known)}\`ldk check\` shows the name of every rule.`,
    exitCode: place ? 1 : 2,
  });
}
