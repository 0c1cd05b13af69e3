import fc from 'fast-check';
import { expect, test } from 'vitest';
import { propertyLines } from '../../src/project/catalogs/properties.ts';
import { parseProperties, placedLines } from '../../src/project/manifest/blocks.ts';
import { loadManifest, manifestFiles } from '../../src/project/manifest/manifest.ts';
import { readManifest } from '../../src/project/manifest/read.ts';
import { parseYaml } from '../../src/project/yaml/file.ts';
import { folderWith } from './folder.ts';

const TEXT = `type: vulcan-trino
name: a
spec:
  depots: [dataos://Lake?purpose=rw, nonsense, "dataos://crm"]
  trino:
    overideCatalogConfig: [{ name: lake, properties: { a.b: 1.10 } }]
    workers:
      replicas: "3"
      resource: { limit: { memory: 4G } }
      trinoServerConfig:
        configProperties: |

          # a comment
          a : b\\
            c
          d=e
  workflow:
    resource: { limit: { memory: 1Gi, cpu: 500m } }
    schedule: { crons: ["@daily"], endOn: 2030-01-01T01:00:00+01:00 }
`;
const properties = (text) => parseProperties(placedLines(text, { file: 'f' }));

test.each([TEXT, `\uFEFF${TEXT.replaceAll('\n', '\r\n')}`])(
  'values are typed and know their lines %#',
  (text) => {
    const { depots, cluster, schedule, problems } = loadManifest(folderWith({ 'a-deploy.yaml': text }));
    expect(depots).toMatchObject([
      { name: 'lake', purpose: 'rw' },
      { name: 'crm', purpose: undefined },
    ]);
    expect(problems.map(({ place }) => place.line)).toEqual([4]);
    expect(cluster.catalogOverrides[0].properties).toMatchObject([{ key: 'a.b', value: '1.10' }]);
    expect(cluster.coordinator.resources.limit.memoryBytes.value).toBe(2 ** 30);
    expect(cluster.workers).toMatchObject({
      replicas: { value: 3 },
      resources: { limit: { memoryBytes: { value: 4e9 }, cores: { value: 0.5 } } },
      configProperties: {
        value: [
          { key: 'a', value: 'bc', place: { line: 14 } },
          { key: 'd', value: 'e', place: { line: 16 } },
        ],
      },
    });
    expect(schedule.endOn.value).toBe(Date.UTC(2030, 0));
  },
);

test('a manifest is found by its type, and the one named after the project wins', () => {
  const root = folderWith({
    'a.yaml': 'type: "vulcan" # here',
    'b-deploy.yaml': TEXT,
    'c-deploy.yml': TEXT,
    'd-deploy.yaml': 'type: service',
    'e.yaml': 'a:\n  type: vulcan',
  });
  expect(manifestFiles(root)).toEqual(['b-deploy.yaml', 'c-deploy.yml', 'a.yaml']);
  expect([loadManifest(root, 'c').file, loadManifest(root, 'z').file]).toEqual([
    'c-deploy.yml',
    'b-deploy.yaml',
  ]);
  expect(loadManifest(folderWith({}))).toBeUndefined();
  expect(() => loadManifest(folderWith({ 'a-deploy.yaml': 'a: [' }))).toThrow('not valid YAML');
});

test('properties that ldk writes are read back', () => {
  const word = fc.string({ unit: 'grapheme', minLength: 1 });
  fc.assert(
    fc.property(word, word, (key, value) => {
      expect(properties(propertyLines({ [key]: value }).join('\n'))).toMatchObject([
        { key, value: value.trim() },
      ]);
    }),
    { seed: 1 },
  );
});

test('any value in any place is a problem at worst', () => {
  const paths = (yaml) =>
    yaml.entries().flatMap(([key, child]) => [[key], ...paths(child).map((path) => [key, ...path])]);
  const yaml = parseYaml(TEXT, 'f');
  fc.assert(
    fc.property(fc.constantFrom(...paths(yaml)), fc.jsonValue({ maxDepth: 2 }), (path, value) => {
      const changed = structuredClone(yaml.value);
      path.slice(0, -1).reduce((holder, key) => holder[key], changed)[path.at(-1)] = value;
      expect(readManifest(parseYaml(JSON.stringify(changed), 'f')).problems.every(({ place }) => place)).toBe(
        true,
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});
