import { type Place, UserError } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { CONFIG_FILES } from '../files/find-root.ts';
import { isFile } from '../files/text-file.ts';
import { attempt } from '../problems.ts';
import { asProjectSql } from '../python/project-sql.ts';
import { PYTHON_CONFIG, readPythonConfig } from '../python/python-config.ts';
import { loadSettings } from '../settings/settings.ts';
import { parseYaml, readYamlFile, textsByKey, type Yaml } from '../yaml/file.ts';
import { readCurrentEnvironment } from './current-environment.ts';
import { type Environment, loadEnvironment } from './environment.ts';
import { catalogOf, chooseGateway, connectionOptions, pinnedPortOf, statePathOf } from './gateway.ts';
import { readHooks } from './hooks.ts';
import { readMacroFiles } from './macro-files.ts';
import { refuseOverrides } from './overrides.ts';
import { refusedSettings } from './refusals.ts';
import { configSchema } from './schema.ts';
import { DEFAULT_VIEW_NAMING, readViewNaming, type ViewNaming } from './view-naming.ts';

/** config.yaml, as it applies to the cluster in use. It can hold secrets: never print or store it. */
export interface Config {
  readonly root: string;
  readonly name?: string | undefined;
  /** The name of the gateway in use. */
  readonly gateway: string;
  /** Whether commands work on the cluster that the gateway names, and not on the local one. */
  readonly remote: boolean;
  readonly catalog: string;
  /** Absolute, and always a local DuckDB file. A remote gateway may keep its state in PostgreSQL instead. */
  readonly statePath: string;
  readonly pinnedPort?: number | undefined;
  readonly concurrentTasks: number;
  readonly registerComments: boolean;
  readonly sessionProperties: Readonly<Record<string, string>>;
  /** Each may hold several statements. */
  readonly beforeAll: readonly SqlTemplate[];
  readonly afterAll: readonly SqlTemplate[];
  /** Those in macros/. */
  readonly jinjaMacros: readonly SqlTemplate[];
  readonly linter: LinterConfig;
  /** `default_target_environment`. */
  readonly configuredEnvironment: string;
  /** What `ldk use` chose in its place. */
  readonly currentEnvironment?: string | undefined;
  /** For a command that names none: the current one on the local cluster, or else the configured one. */
  readonly defaultEnvironment: string;
  readonly viewNaming: ViewNaming;
  /** As written: read them with `ttlMs`. */
  readonly unusedTableTtl: string;
  readonly environmentTtl: string;
  readonly pinnedEnvironments: readonly string[];
  readonly ignorePatterns: readonly string[];
  readonly inferNames: boolean;
  readonly timeColumnFormat: string;
  /** By lower-case name, the gateway's over the project's. Resolved only when SQL uses one. */
  readonly variables: ReadonlyMap<string, Yaml>;
  /** The whole file, the gateway in use and its connection, with their places. */
  readonly yaml: Yaml;
  readonly gatewayYaml: Yaml;
  readonly connectionYaml: Yaml;
  /** Faults that matter only to ldk's own engine. `loadProject` raises them; `down` must still work. */
  readonly engineProblems: readonly UserError[];
}

/** Rule names are lower-case, and `all` stands for every rule. */
export interface LinterConfig {
  readonly enabled: boolean;
  readonly rules: readonly string[];
  readonly warnRules: readonly string[];
  readonly ignoredRules: readonly string[];
  readonly place: Place;
}

/**
 * A project with no config.yaml or config.py gets the defaults. Only `remoteGateway` leads away from the local cluster.
 * `engine` is the one that the command asked for, in place of that of ldk.yaml.
 */
export async function loadConfig(root: string, remoteGateway?: string, engine?: string): Promise<Config> {
  const environment = loadEnvironment(root);
  const yaml = await readConfigFile(root, environment, engine);
  const config = toConfig(root, yaml, remoteGateway, await readCurrentEnvironment(root));
  refuseOverrides(config, environment);
  const hooks = (written: readonly SqlTemplate[]): SqlTemplate[] =>
    written.map((hook) => asProjectSql(hook, config));
  return { ...config, beforeAll: hooks(config.beforeAll), afterAll: hooks(config.afterAll) };
}

function toConfig(
  root: string,
  yaml: Yaml,
  remoteGateway: string | undefined,
  currentEnvironment: string | undefined,
): Config {
  const file = yaml.parse(configSchema);
  const gateway = chooseGateway(yaml, remoteGateway, file.default_gateway);
  const engineProblems = refusedSettings(yaml, gateway.connection);
  const variables = [...yaml.at('variables').entries(), ...gateway.yaml.at('variables').entries()];
  const configuredEnvironment = file.default_target_environment.toLowerCase();
  return {
    root,
    name: file.name,
    gateway: gateway.name,
    remote: gateway.remote,
    catalog: catalogOf(gateway),
    statePath: statePathOf(root, gateway),
    pinnedPort: pinnedPortOf(gateway),
    ...connectionOptions(gateway),
    sessionProperties:
      attempt(engineProblems, () => textsByKey(gateway.connection.at('session_properties'))) ?? {},
    beforeAll: attempt(engineProblems, () => readHooks(root, yaml.at('before_all'))) ?? [],
    afterAll: attempt(engineProblems, () => readHooks(root, yaml.at('after_all'))) ?? [],
    jinjaMacros: readMacroFiles(root, file.ignore_patterns, engineProblems),
    linter: {
      enabled: file.linter?.enabled ?? false,
      rules: file.linter?.rules ?? [],
      warnRules: file.linter?.warn_rules ?? [],
      ignoredRules: file.linter?.ignored_rules ?? [],
      place: yaml.at('linter').place,
    },
    configuredEnvironment,
    currentEnvironment,
    defaultEnvironment: (gateway.remote ? undefined : currentEnvironment) ?? configuredEnvironment,
    viewNaming: attempt(engineProblems, () => readViewNaming(yaml)) ?? DEFAULT_VIEW_NAMING,
    unusedTableTtl: file.snapshot_ttl,
    environmentTtl: file.environment_ttl,
    pinnedEnvironments: file.pinned_environments,
    ignorePatterns: file.ignore_patterns,
    inferNames: file.model_naming?.infer_names ?? false,
    timeColumnFormat: file.time_column_format,
    variables: new Map(variables.map(([name, value]) => [name.toLowerCase(), value])),
    yaml,
    gatewayYaml: gateway.yaml,
    connectionYaml: gateway.connection,
    engineProblems,
  };
}

/** The name that `--gateway` gave, if any. */
export function askedGateway({ remote, gateway }: Config): string | undefined {
  return remote ? gateway : undefined;
}

async function readConfigFile(
  root: string,
  environment: Environment,
  engine: string | undefined,
): Promise<Yaml> {
  // Another engine runs config.py itself, in its own Python.
  const runsPython = isFile(root, PYTHON_CONFIG) && (engine ?? (await loadSettings(root)).engine) === 'ldk';
  const [file, other] = [...CONFIG_FILES, ...(runsPython ? [PYTHON_CONFIG] : [])].filter((name) =>
    isFile(root, name),
  );
  if (other) {
    throw new UserError(`The project has both ${file} and ${other}.`, {
      code: 'config',
      place: { file: other },
      fix: 'Keep one of the two.',
    });
  }
  if (!file) return parseYaml('', CONFIG_FILES[0]);
  if (runsPython) return readPythonConfig(root, environment);
  return readYamlFile(root, file, { environment, jinja: true });
}
