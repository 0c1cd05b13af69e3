import { type Place, UserError } from '../errors.ts';
import { didYouMean } from '../words.ts';
import type { Rule } from './rule.ts';
import { catalogSchemas, catalogWrite, externalColumns, sourceRows } from './rules/catalogs.ts';
import { nodeVersions, runningConfig, selectOne, workerCount } from './rules/cluster.ts';
import { credentials } from './rules/credentials.ts';
import { catalogOverrides, firstDepot, mountedCatalogs } from './rules/depots.ts';
import {
  configFile,
  duckDbState,
  gatewayHost,
  ignorePatterns,
  linter,
  looseJars,
  projectFiles,
  settingsFile,
} from './rules/files.ts';
import { identifierCase } from './rules/identifier-case.ts';
import { disk, imageArchitecture, memory, openFiles, port, runtime } from './rules/machine.ts';
import { manifestSchema } from './rules/manifest-schema.ts';
import { qualifiedNames, undeclaredSources } from './rules/names.ts';
import { PLATFORM_RULES } from './rules/platform.ts';
import { concurrencyPolicy, crons, endOn, timezone } from './rules/schedule.ts';
import { semanticColumns, semanticNames } from './rules/semantic.ts';
import { apiSizing, autoscaling, replicas, SERVER_CONFIG_RULES } from './rules/sizing.ts';
import { planApplied, runSucceeded } from './rules/state.ts';
import { timestampPartitions, timestampPrecision } from './rules/timestamps.ts';
import { truthTests, unitTestsOnDuckDb, validatedKinds } from './rules/unvalidated.ts';
import { python, vulcanWheel } from './rules/vulcan.ts';
import { timeColumn, windowFilter } from './rules/windows.ts';

/** Every rule, in the order of the report. docs/check.md has a row for each. */
export const GROUPS: Readonly<Record<string, readonly Rule[]>> = {
  Machine: [runtime, memory, port, disk, openFiles, imageArchitecture, python, vulcanWheel],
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
    duckDbState,
    gatewayHost,
    validatedKinds,
    timestampPartitions,
    truthTests,
    unitTestsOnDuckDb,
    planApplied,
    runSucceeded,
  ],
  Manifest: [
    manifestSchema,
    ...SERVER_CONFIG_RULES,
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

/** These say nothing about a gateway's cluster. */
export const LOCAL_RULES: readonly Rule[] = [
  ...(GROUPS.Machine ?? []),
  workerCount,
  runningConfig,
  duckDbState,
];

/** The error for a name that no rule has. With no place, it came from the command line. */
export function unknownRule(name: string, place?: Place): UserError | undefined {
  const known = Object.values(GROUPS).flatMap((rules) => rules.map((rule) => rule.name));
  if (known.includes(name)) return undefined;
  return new UserError(`There is no rule called ${name}.`, {
    place,
    fix: `${didYouMean(name, known)}\`ldk check\` shows the name of every rule.`,
    exitCode: place ? 1 : 2,
  });
}
