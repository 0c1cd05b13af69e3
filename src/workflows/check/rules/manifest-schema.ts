import { didYouMean } from '../../../core/words.ts';
import { type Fault, fail, warn } from '../../../project/fault.ts';
import type { Manifest, Resources } from '../../../project/manifest/types.ts';
import type { Yaml } from '../../../project/yaml/file.ts';
import { isMapping } from '../../../project/yaml/schema.ts';
import { requireManifests } from '../manifest-rule.ts';
import { faultOf, type Rule, verdict } from '../rule.ts';

/** The keys of a mapping. `true` stands for a value whose keys, if it has any, are not looked at. */
interface Shape {
  readonly [key: string]: Shape | true;
}

const AMOUNTS = keys('cpu memory');
const RESOURCE = { request: AMOUNTS, limit: AMOUNTS };
const STEP = keys('command arguments');
const ROLE = {
  replicas: true,
  resource: RESOURCE,
  trinoServerConfig: keys('jvmConfig configProperties nodeProperties logProperties'),
} as const;
const KNOWN: Shape = {
  ...keys('version type name owner description tags layer workspace'),
  spec: {
    ...keys('runAsUser compute engine depots use'),
    repo: keys('url syncFlags baseDir secret secretId'),
    trino: { coordinator: ROLE, workers: ROLE, catalog: keys('config'), overideCatalogConfig: true },
    workflow: {
      ...keys('logLevel type'),
      schedule: keys('crons endOn timezone concurrencyPolicy'),
      resource: RESOURCE,
      plan: STEP,
      run: STEP,
    },
    api: { ...keys('replicas logLevel'), resource: RESOURCE },
  },
};
/** Other rules have more to say about these. */
const LEFT_TO_OTHERS = /^overr?ide_?catalog_?config$|autoscal/i;
const REQUIRED = ['version', 'spec.engine', 'spec.compute', 'spec.repo.url', 'spec.workflow'];

export const manifestSchema: Rule = {
  name: 'manifest-schema',
  finds: 'Bad YAML, a missing or misspelt key, a bad value, or a `<placeholder>`.',
  manual: 'P1',
  check(facts) {
    const manifests = facts.unreadableManifests.length > 0 ? facts.manifests : requireManifests(facts);
    const faults = manifests.flatMap((manifest) => [
      ...manifest.problems.map(faultOf),
      ...missingKeys(manifest),
      ...shapeFaults(manifest),
      ...unknownKeys(manifest.yaml, KNOWN, []),
      ...placeholders(manifest.yaml),
      ...resourcesOf(manifest).flatMap(requestsAboveLimits),
    ]);
    const files = manifests.map(({ file }) => file).join(', ');
    return verdict(
      [...facts.unreadableManifests.map(faultOf), ...faults],
      `${files} has the keys that the platform needs.`,
    );
  },
};

function keys(list: string): Shape {
  return Object.fromEntries(list.split(' ').map((key) => [key, true]));
}

function missingKeys({ yaml, type }: Manifest): Fault[] {
  if (!isMapping(yaml.at('spec').value)) return [];
  return [...REQUIRED, ...(type?.value === 'vulcan-trino' ? ['spec.trino'] : [])].flatMap((path) => {
    const { value, place } = yaml.at(...path.split('.'));
    return value == null || value === '' ? [fail(`${path} is missing.`, place, `Add ${path}.`)] : [];
  });
}

function shapeFaults({ yaml, type, engine }: Manifest): Fault[] {
  const trino = yaml.at('spec', 'trino');
  return [
    ...(engine && engine.value !== 'trino'
      ? [fail(`spec.engine is ${engine.value}.`, engine.place, 'Write engine: trino.')]
      : []),
    ...(type?.value === 'vulcan' && trino.value != null
      ? [
          fail(
            'With type: vulcan, no cluster is made from spec.trino.',
            trino.place,
            'Write type: vulcan-trino, or remove spec.trino.',
          ),
        ]
      : []),
  ];
}

/** The platform may know more keys than its manual shows, so only a near miss is a failure. */
function unknownKeys(yaml: Yaml, shape: Shape, path: readonly string[]): Fault[] {
  if (!isMapping(yaml.value)) return [];
  return yaml.entries().flatMap(([key, child]) => {
    const known = Object.hasOwn(shape, key) ? shape[key] : undefined;
    if (known) return known === true ? [] : unknownKeys(child, known, [...path, key]);
    if (LEFT_TO_OTHERS.test(key)) return [];
    const name = [...path, key].join('.');
    const suggestion = didYouMean(
      key,
      Object.keys(shape).filter((other) => !Object.hasOwn(yaml.value as object, other)),
    );
    return suggestion
      ? [fail(`Unknown key ${name}.`, child.place, `${suggestion}Correct it.`)]
      : [warn(`ldk does not know the key ${name}.`, child.place, 'Check its spelling and its indentation.')];
  });
}

function placeholders(yaml: Yaml): Fault[] {
  if (typeof yaml.value === 'string' && /^<[\w -]+>$/.test(yaml.value)) {
    return [fail(`${yaml.value} is a placeholder.`, yaml.place, 'Fill it in.')];
  }
  return yaml.entries().flatMap(([, child]) => placeholders(child));
}

function resourcesOf({ cluster, api, workflowResources }: Manifest): Resources[] {
  return [
    workflowResources,
    ...[cluster?.coordinator, cluster?.workers, api].flatMap((part) => part?.resources ?? []),
  ];
}

function requestsAboveLimits({ request, limit }: Resources): Fault[] {
  return (['cores', 'memoryBytes'] as const).flatMap((amount) => {
    const [asked, allowed] = [request[amount], limit[amount]];
    if (!asked || !allowed || asked.value <= allowed.value) return [];
    const message = `This request for ${amount === 'cores' ? 'cpu' : 'memory'} is above its limit on line ${allowed.place.line}.`;
    return [fail(message, asked.place, 'Lower the request, or raise the limit.')];
  });
}
