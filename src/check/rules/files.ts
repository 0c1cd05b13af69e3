import {
  type Fault,
  fail,
  insertAbove,
  type Repair,
  replaceMatch,
  replaceYamlValue,
  warn,
} from '../../project/fault.ts';
import { ignoreMatcher } from '../../project/files.ts';
import { isLoopback } from '../../project/gateway.ts';
import { manifestFiles } from '../../project/manifest.ts';
import { findPlugins, PLUGINS } from '../../project/plugins.ts';
import { isFile } from '../../project/text-file.ts';
import type { Yaml } from '../../project/yaml-file.ts';
import { lintProject } from '../../quality/lint.ts';
import { count } from '../../words.ts';
import { modelRule } from '../model-rule.ts';
import { faultOf, type Rule, Skip, verdict } from '../rule.ts';
import { isAboutTimeColumn } from './windows.ts';

export const configFile: Rule = {
  name: 'config-file',
  check: ({ unreadable: { config } }) => verdict(config ? [faultOf(config)] : [], 'config.yaml can be read.'),
};

export const settingsFile: Rule = {
  name: 'settings-file',
  check: ({ unreadable: { settings } }) =>
    verdict(settings ? [faultOf(settings)] : [], 'ldk.yaml can be read.'),
};

export const projectFiles: Rule = {
  name: 'project-files',
  async check({ sources, engine }) {
    const { project, problems } = await sources();
    const own = problems.filter(
      (problem) =>
        !isAboutTimeColumn(problem) &&
        (engine === 'ldk' || !problem.message.startsWith("ldk's engine does not")),
    );
    if (own.length === 0 && problems.length > 0)
      throw new Skip('Some files are left to another rule, or to another engine.');
    return verdict(
      own.map(faultOf),
      `${count(project.models.length, 'model')} and their audits, dq rules and tests can be read.`,
    );
  },
};

export const linter: Rule = modelRule(
  'linter',
  'The linter finds nothing.',
  ({ project, tests, problems }) => {
    if (!project.config.linter.enabled) throw new Skip('config.yaml does not enable the linter.');
    // It would blame a model for the columns of a parent that cannot be read.
    if (problems.length > 0) return [];
    return lintProject(project, tests).map(({ level, message, rule, place, fix }) =>
      (level === 'error' ? fail : warn)(`${message} (${rule})`, place, fix),
    );
  },
);

export const ignorePatterns: Rule = {
  name: 'ignore-patterns',
  check({ root, config }) {
    const files = manifestFiles(root);
    if (files.length === 0) throw new Skip('The project has no deploy manifest.');
    const setting = config().yaml.at('ignore_patterns');
    const exposed = files.filter((file) => !ignoreMatcher(config())(file));
    const patterns = [
      ...new Set(exposed.map((file) => JSON.stringify(file.replace(/^.*(?=-deploy\.)/, '*')))),
    ];
    const message = `ignore_patterns does not cover ${exposed.join(', ')}, so Vulcan may read it as a model.`;
    // Only that name is known to be taken for a model.
    const fault = (exposed.some((file) => file.includes('-deploy.')) ? fail : warn)(
      message,
      setting.place,
      `Add ${patterns.join(', ')} to ignore_patterns.`,
      patternRepairs(setting, patterns, root),
    );
    return verdict(exposed.length > 0 ? [fault] : [], 'ignore_patterns covers the deploy manifest.');
  },
};

export const looseJars: Rule = {
  name: 'loose-jars',
  check({ root }) {
    const faults = findPlugins(root).strays.map((file) =>
      fail(
        "This JAR is not directly in a plugin's folder, so it will not load.",
        { file },
        `Move it to ${PLUGINS}/<plugin>/.`,
      ),
    );
    return verdict(faults, `No JAR lies loose in ${PLUGINS}.`);
  },
};

export const duckDbState: Rule = {
  name: 'duckdb-state',
  check({ config }) {
    const state = config().gatewayYaml.at('state_connection');
    const { value: database } = state.at('database');
    const isDuckDb = String(state.at('type').value).toLowerCase() === 'duckdb';
    const isKept = isDuckDb && database != null && database !== ':memory:';
    const message =
      "The gateway's state is not a DuckDB file. ldk keeps its own in one, but Vulcan on this machine would not.";
    const fix = 'Give the local gateway `state_connection: { type: duckdb, database: ./.state/local.db }`.';
    return verdict(isKept ? [] : [warn(message, state.place, fix)], 'Local state is a DuckDB file.');
  },
};

export const gatewayHost: Rule = {
  name: 'gateway-host',
  check({ config }) {
    const connection = config().gatewayYaml.at('connection');
    const host = connection.at('host');
    const isHardWired = isLiteral(host) && isLoopback(String(host.value));
    return verdict(
      isHardWired ? [hardWired(connection)] : [],
      'The gateway is not hard-wired to this machine.',
    );
  },
};

function hardWired(connection: Yaml): Fault {
  const template = (key: string): string =>
    `"{{ env_var('TRINO_${key.toUpperCase()}', '${connection.at(key).value}') }}"`;
  return warn(
    `The gateway's host is hard-wired to ${connection.at('host').value}, where production has no Trino.`,
    connection.at('host').place,
    `Write host: ${template('host')}, and the same for port.`,
    ['host', 'port']
      .filter((key) => isLiteral(connection.at(key)))
      .map((key) => replaceYamlValue(connection.at(key).place, key, template(key))),
  );
}

function isLiteral({ value, parts }: Yaml): boolean {
  return value != null && parts.every((part) => typeof part === 'string');
}

function patternRepairs({ value, place, at }: Yaml, patterns: readonly string[], root: string): Repair[] {
  if (!isFile(root, place.file)) return [];
  if (value === undefined) {
    const lines = patterns.map((pattern) => `  - ${pattern}\n`).join('');
    return [{ at: { file: place.file }, edit: (end) => `${end}\nignore_patterns:\n${lines}` }];
  }
  if (value === null) return [replaceMatch(place, /(?<=^\w+:)(?= *(#.*)?$)/m, ` [${patterns.join(', ')}]`)];
  const first = at(0);
  if (first.value !== undefined && first.place.line > place.line) {
    return patterns.map((pattern) => insertAbove(first.place, `- ${pattern}`, '-'));
  }
  return [
    replaceMatch(place, /(?<=^\w+: *\[)/, patterns.join(', ') + (first.value === undefined ? '' : ', ')),
  ];
}
