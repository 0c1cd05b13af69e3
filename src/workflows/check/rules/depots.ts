import { connectorOf } from '../../../cluster/render/catalogs.ts';
import { dottedName } from '../../../core/sql/grammar.ts';
import { didYouMean } from '../../../core/words.ts';
import { type Fault, fail, replaceMatch, warn } from '../../../project/fault.ts';
import type { Depot, ManagedCluster, Manifest } from '../../../project/manifest/types.ts';
import type { Project } from '../../../project/project.ts';
import type { Facts } from '../facts.ts';
import { clusterRule } from '../manifest-rule.ts';
import { headerValue, unlessUnread } from '../model-rule.ts';
import type { Rule } from '../rule.ts';

const LAKEHOUSE_CONNECTORS = ['iceberg', 'delta_lake', 'hive', 'lakehouse'];
const OVERRIDE_KEY = 'overideCatalogConfig';

export const firstDepot: Rule = clusterRule(
  {
    name: 'first-depot',
    finds: "A first depot that is read-only, is no lakehouse, or is not the models' catalog.",
    manual: 'S4 F5 O7',
  },
  "The first depot is writable, and is the models' catalog.",
  async (_cluster, manifest, facts) => {
    const [first] = manifest.depots;
    if (!first) {
      const fix = 'List a lakehouse depot first under spec.depots, with ?purpose=rw.';
      return [
        fail('There is no depot for the models to land in.', manifest.yaml.at('spec', 'depots').place, fix),
      ];
    }
    const faults = lakehouseFaults(first, facts);
    if (facts.unreadable.config && faults.length > 0) return faults;
    const { project, problems } = await facts.sources();
    faults.push(...gatewayFaults(first, manifest, project), ...modelFaults(first, project));
    return unlessUnread(faults, problems);
  },
);

export const mountedCatalogs: Rule = clusterRule(
  { name: 'mounted-catalogs', finds: 'SQL that names a catalog which is no depot.', manual: 'S3 F5' },
  'Each catalog that the SQL names is a depot.',
  async ({ catalogSecrets }, { depots, file }, facts) => {
    const secrets = catalogSecrets.map(({ value }) => value.replace(/^.*:/, '').toLowerCase());
    const mounted = [
      'system',
      ...depots.map(({ name }) => name),
      ...secrets,
      ...secrets.map((name) => name.replaceAll('-', '_')),
    ];
    const { mentions, problems } = await facts.sources();
    const missing = mentions.filter(({ hasCatalog, name }) => hasCatalog && !mounted.includes(name.catalog));
    const firsts = new Map(missing.toReversed().map(({ name, place }) => [name.catalog, place]));
    const faults = [...firsts].toReversed().map(([catalog, place]) => {
      const fix = `${didYouMean(catalog, mounted)}Add dataos://${catalog}?purpose=r to spec.depots in ${file}.`;
      return secrets.length > 0
        ? warn(
            `The catalog ${catalog} is no depot, so it is there only if a secret in catalog.config makes it.`,
            place,
            fix,
          )
        : fail(`The catalog ${catalog} is no depot, so production does not have it.`, place, fix);
    });
    return unlessUnread(faults, problems);
  },
);

export const catalogOverrides: Rule = clusterRule(
  {
    name: 'catalog-overrides',
    finds: "An `overideCatalogConfig` that names no depot, or has two r's. `--fix` mends the spelling.",
  },
  `Each entry of ${OVERRIDE_KEY} names a depot.`,
  (cluster, manifest) => [...spellingFaults(manifest), ...strayOverrides(cluster, manifest)],
);

function lakehouseFaults({ name, purpose, place }: Depot, { unreadable, settings }: Facts): Fault[] {
  const local = unreadable.settings
    ? undefined
    : settings().catalogs.find(({ catalog }) => catalog.name === name);
  const fix = 'List a lakehouse depot first, with ?purpose=rw.';
  const connector = local && connectorOf(local.catalog);
  if (connector && !LAKEHOUSE_CONNECTORS.includes(connector)) {
    return [
      fail(
        `Models land in the first depot, ${name}, which ldk.yaml says is ${connector} and no lakehouse.`,
        place,
        fix,
      ),
    ];
  }
  if (purpose === 'rw') return [];
  return [
    (purpose ? fail : warn)(
      `Models land in the first depot, ${name}, which is not mounted with purpose=rw.`,
      place,
      fix,
    ),
  ];
}

function gatewayFaults(first: Depot, { depots }: Manifest, { config }: Project): Fault[] {
  if (config.catalog === first.name) return [];
  const message = `Models land in ${config.catalog} here, and in the first depot, ${first.name}, in production.`;
  const fix = `List ${config.catalog} first, or make ${first.name} the gateway's catalog in config.yaml.`;
  // Where the platform fills in the gateway's catalog, a local name that is no depot is only a stand-in.
  const isFilledIn = config.gatewayYaml
    .at('connection', 'catalog')
    .parts.some((part) => typeof part !== 'string');
  const isStandIn = isFilledIn && !depots.some(({ name }) => name === config.catalog);
  return [(isStandIn ? warn : fail)(message, first.place, fix)];
}

function modelFaults(first: Depot, project: Project): Fault[] {
  return project.models
    .filter(({ name }) => name.catalog !== first.name)
    .filter(
      (model) =>
        model.name.catalog !== project.config.catalog ||
        dottedName(headerValue(model, project, 'NAME') ?? [], 0).length === 3,
    )
    .map(({ key, place }) =>
      fail(
        `${key} is not in the first depot, ${first.name}.`,
        place,
        'Leave the catalog out of its name, or list that depot first.',
      ),
    );
}

function spellingFaults({ yaml }: Manifest): Fault[] {
  const trino = yaml.at('spec', 'trino');
  return trino
    .entries()
    .filter(([key]) => key !== OVERRIDE_KEY && /^overr?ide_?catalog_?config$/i.test(key))
    .map(([key, { place }]) =>
      fail(
        `The platform does not read ${key}: it spells the key ${OVERRIDE_KEY}, with one r.`,
        place,
        `Write ${OVERRIDE_KEY}.`,
        trino.at(OVERRIDE_KEY).value === undefined
          ? [replaceMatch(place, new RegExp(key), OVERRIDE_KEY)]
          : [],
      ),
    );
}

function strayOverrides({ catalogOverrides: overrides }: ManagedCluster, { depots }: Manifest): Fault[] {
  const names = depots.map(({ name }) => name);
  return overrides
    .filter(({ name }) => !names.includes(name))
    .map(({ name, place }) =>
      fail(
        `${OVERRIDE_KEY} names ${name}, which is no depot.`,
        place,
        `${didYouMean(name, names)}Name one of spec.depots.`,
      ),
    );
}
