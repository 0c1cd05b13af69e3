import { isLoopback } from '../../../project/config/gateway.ts';
import {
  type Fault,
  fail,
  insertAbove,
  type Repair,
  replaceMatch,
  replaceYamlValue,
  warn,
} from '../../../project/fault.ts';
import { ignoreMatcher } from '../../../project/files/list.ts';
import { isFile } from '../../../project/files/text-file.ts';
import { manifestFiles } from '../../../project/manifest/manifest.ts';
import type { Yaml } from '../../../project/yaml/file.ts';
import { type Rule, Skip, verdict } from '../rule.ts';

// Settings of config.yaml that ldk can work with, and Vulcan cannot.

export const ignorePatterns: Rule = {
  name: 'ignore-patterns',
  finds: 'An `ignore_patterns` that does not cover the deploy manifest. `--fix` mends it.',
  manual: 'F14',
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

export const duckDbState: Rule = {
  name: 'duckdb-state',
  isLocal: true,
  finds: "Warns that the gateway's state is not a DuckDB file.",
  manual: 'L3',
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
  finds: 'Warns of a literal `localhost`, which production cannot override. `--fix` mends it.',
  manual: 'L3 F5',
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
