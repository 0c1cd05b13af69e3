import * as z from 'zod';
import { asUserError, type UserError } from '../../core/errors.ts';
import { shortestGapMs } from '../models/cron.ts';
import { attempt } from '../problems.ts';
import type { Yaml } from '../yaml/file.ts';
import { mapping, text, wholeNumber } from '../yaml/schema.ts';
import { jvmOptions, parseProperties, placedLines } from './blocks.ts';
import type {
  Amounts,
  CatalogOverride,
  Located,
  ManagedCluster,
  Manifest,
  ManifestSchedule,
  PropertiesBlock,
  Resources,
  RoleSpec,
} from './types.ts';
import { cores, depotAddress, instant, memoryBytes, timeZone } from './values.ts';

/** Reads each value on its own, so that one mistake hides no other. */
interface Reader {
  readonly problems: { error: UserError; path: readonly string[] }[];
  required<Schema extends z.ZodType>(yaml: Yaml, schema: Schema): Located<z.output<Schema>> | undefined;
  optional<Schema extends z.ZodType>(yaml: Yaml, schema: Schema): Located<z.output<Schema>> | undefined;
  /** The same value, with a problem if it is there and is no mapping. */
  mapping(yaml: Yaml): Yaml;
  items(yaml: Yaml): Yaml[];
}

export function readManifest(yaml: Yaml): Manifest {
  const read = createReader();
  const spec = yaml.at('spec');
  const type = read.required(yaml.at('type'), z.enum(['vulcan-trino', 'vulcan']));
  read.required(spec, mapping);
  const workflow = read.mapping(spec.at('workflow'));
  const workflowResources = readResources(workflow.at('resource'), read);
  const problemsAt = (...steps: string[]): UserError[] =>
    read.problems
      .filter(({ path }) => steps.every((step, at) => step === path[at]))
      .map(({ error }) => error);
  const api = read.mapping(spec.at('api'));
  return {
    file: yaml.place.file,
    type,
    name: read.required(yaml.at('name'), text),
    engine: read.optional(spec.at('engine'), text),
    compute: read.optional(spec.at('compute'), text),
    gitSecret: read.optional(spec.at('repo', spec.at('repo', 'secret').value ? 'secret' : 'secretId'), text),
    depots: read.items(spec.at('depots')).flatMap((item) => {
      const depot = read.required(item, depotAddress);
      return depot ? [{ ...depot.value, place: depot.place }] : [];
    }),
    cluster:
      type?.value === 'vulcan-trino'
        ? readCluster(read.mapping(spec.at('trino')), workflowResources, read)
        : undefined,
    schedule: readSchedule(read.mapping(workflow.at('schedule')), read),
    workflowResources,
    api: api.value
      ? {
          place: api.place,
          replicas: read.optional(api.at('replicas'), wholeNumber),
          resources: readResources(api.at('resource'), read),
        }
      : undefined,
    problems: problemsAt(),
    problemsAt,
    yaml,
  };
}

function readCluster(trino: Yaml, fallback: Resources, read: Reader): ManagedCluster {
  return {
    coordinator: readRole('coordinator', read.mapping(trino.at('coordinator')), fallback, read),
    workers: readRole('workers', read.mapping(trino.at('workers')), fallback, read),
    catalogOverrides: read
      .items(trino.at('overideCatalogConfig'))
      .flatMap((item) => readOverride(item, read)),
    catalogSecrets: read
      .items(read.mapping(trino.at('catalog')).at('config'))
      .flatMap((item) => read.required(item, z.string()) ?? []),
  };
}

function readRole(role: RoleSpec['role'], yaml: Yaml, fallback: Resources, read: Reader): RoleSpec {
  const files = read.mapping(yaml.at('trinoServerConfig'));
  const lines = (key: string): Located<Located<string>[]> | undefined => {
    const block = read.optional(files.at(key), z.string());
    if (!block?.value.trim()) return undefined;
    return { value: placedLines(block.value, files.at(key).sql().place), place: block.place };
  };
  const properties = (key: string): PropertiesBlock | undefined => {
    const block = lines(key);
    return block && { ...block, value: parseProperties(block.value) };
  };
  const jvm = lines('jvmConfig');
  return {
    role,
    place: files.place,
    replicas: read.optional(yaml.at('replicas'), wholeNumber),
    resources: readResources(yaml.at('resource'), read, fallback),
    jvmConfig: jvm && { ...jvm, value: jvmOptions(jvm.value) },
    configProperties: properties('configProperties'),
    nodeProperties: properties('nodeProperties'),
    logProperties: properties('logProperties'),
  };
}

function readResources(yaml: Yaml, read: Reader, fallback?: Resources): Resources {
  read.mapping(yaml);
  const amounts = (key: keyof Resources): Amounts => {
    const section = read.mapping(yaml.at(key));
    const [cpu, memory] = [section.at('cpu'), section.at('memory')];
    return {
      cores: cpu.value == null ? fallback?.[key].cores : read.required(cpu, cores),
      memoryBytes: memory.value == null ? fallback?.[key].memoryBytes : read.required(memory, memoryBytes),
    };
  };
  return { request: amounts('request'), limit: amounts('limit') };
}

function readOverride(yaml: Yaml, read: Reader): CatalogOverride[] {
  if (!read.required(yaml, mapping)) return [];
  const name = read.required(yaml.at('name'), text);
  const entries = read.required(yaml.at('properties'), mapping) ? yaml.at('properties').entries() : [];
  const properties = entries.flatMap(([key, item]) =>
    read.required(item, text) ? [{ key, value: item.text(), place: item.place }] : [],
  );
  return name ? [{ name: name.value.toLowerCase(), place: name.place, properties }] : [];
}

function readSchedule(yaml: Yaml, read: Reader): ManifestSchedule | undefined {
  if (!yaml.value) return undefined;
  const cronProblems: UserError[] = [];
  return {
    place: yaml.place,
    cronProblems,
    crons: read
      .items(yaml.at('crons'))
      .flatMap((item) => read.required(item, z.string()) ?? [])
      .filter(({ value, place }) => attempt(cronProblems, () => shortestGapMs(value, place))),
    endOn: read.optional(yaml.at('endOn'), instant),
    timezone: read.optional(yaml.at('timezone'), timeZone),
    concurrencyPolicy: read.optional(yaml.at('concurrencyPolicy'), z.enum(['Allow', 'Forbid', 'Replace'])),
  };
}

function createReader(): Reader {
  const read: Reader = {
    problems: [],
    required(yaml, schema) {
      try {
        return { value: yaml.parse(schema), place: yaml.place };
      } catch (error) {
        read.problems.push({ error: asUserError(error), path: yaml.path });
        return undefined;
      }
    },
    optional: (yaml, schema) => (yaml.value == null ? undefined : read.required(yaml, schema)),
    mapping(yaml) {
      read.optional(yaml, mapping);
      return yaml;
    },
    items: (yaml) =>
      read.optional(yaml, z.array(z.unknown())) ? yaml.entries().map(([, item]) => item) : [],
  };
  return read;
}
