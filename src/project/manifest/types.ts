import type { Place, UserError } from '../../core/errors.ts';
import type { Yaml } from '../yaml/file.ts';

/** A deploy manifest. Whatever it leaves out, or gives in a form that cannot be read, is undefined. */
export interface Manifest {
  readonly file: string;
  /** `vulcan-trino` brings its own cluster; `vulcan` connects to one that exists. */
  readonly type: Located<'vulcan-trino' | 'vulcan'> | undefined;
  readonly name: Located<string> | undefined;
  readonly engine: Located<string> | undefined;
  readonly compute: Located<string> | undefined;
  readonly gitSecret: Located<string> | undefined;
  /** In order: models land in the first. */
  readonly depots: readonly Depot[];
  /** `spec.trino`. A `vulcan-trino` manifest always has one, and no other does. */
  readonly cluster: ManagedCluster | undefined;
  readonly schedule: ManifestSchedule | undefined;
  readonly workflowResources: Resources;
  readonly api: Api | undefined;
  /** Values that are missing or cannot be read. */
  readonly problems: readonly UserError[];
  /** Those at or below a path, such as `spec`, `trino`. */
  problemsAt(...path: string[]): UserError[];
  /** The whole file, for the place of what it leaves out. */
  readonly yaml: Yaml;
}

export interface Located<Value> {
  readonly value: Value;
  readonly place: Place;
}

export interface Depot {
  /** Lower-case, as the name of its catalog. */
  readonly name: string;
  /** Such as `r` or `rw`. */
  readonly purpose: string | undefined;
  readonly place: Place;
}

export interface ManagedCluster {
  readonly coordinator: RoleSpec;
  readonly workers: RoleSpec;
  /** `overideCatalogConfig`. */
  readonly catalogOverrides: readonly CatalogOverride[];
  /** `catalog.config`: the secrets, as `tenant:name`, whose keys and values become catalogs. */
  readonly catalogSecrets: readonly Located<string>[];
}

export interface RoleSpec {
  readonly role: 'coordinator' | 'workers';
  /** Of `trinoServerConfig`, or of the nearest thing around it that exists. */
  readonly place: Place;
  readonly replicas: Located<number> | undefined;
  /** The role's own, or else the workflow's. */
  readonly resources: Resources;
  /** Each replaces the platform's file whole. Comments and empty lines are left out. */
  readonly jvmConfig: Located<readonly Located<string>[]> | undefined;
  readonly configProperties: PropertiesBlock | undefined;
  readonly nodeProperties: PropertiesBlock | undefined;
  readonly logProperties: PropertiesBlock | undefined;
}

/** In the order written, repeats included. */
export type PropertiesBlock = Located<readonly Property[]>;

/** With the escapes of a properties file resolved. */
export interface Property extends Located<string> {
  readonly key: string;
}

export interface CatalogOverride {
  /** Lower-case. */
  readonly name: string;
  readonly place: Place;
  readonly properties: readonly Property[];
}

export interface Resources {
  readonly request: Amounts;
  readonly limit: Amounts;
}

export interface Amounts {
  readonly cores: Located<number> | undefined;
  readonly memoryBytes: Located<number> | undefined;
}

export interface ManifestSchedule {
  readonly place: Place;
  readonly crons: readonly Located<string>[];
  /** One for each cron that is not valid. The manifest's own `problems` leave these out. */
  readonly cronProblems: readonly UserError[];
  /** Epoch milliseconds. */
  readonly endOn: Located<number> | undefined;
  readonly timezone: Located<string> | undefined;
  readonly concurrencyPolicy: Located<'Allow' | 'Forbid' | 'Replace'> | undefined;
}

interface Api {
  readonly place: Place;
  readonly replicas: Located<number> | undefined;
  readonly resources: Resources;
}

/** What the platform runs when `workers.replicas` is not set. */
export const DEFAULT_REPLICAS = 2;
