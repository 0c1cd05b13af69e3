import { expect, test } from 'vitest';
import { type Breakage, type Edits, expectBreakage, goodProject, MANIFEST } from './good-project.ts';

const edit = (find, put): Edits => ({ [MANIFEST]: [[find, put]] });
const block = (role, key, ...lines): [RegExp, string] => [
  new RegExp(`${role}:[\\s\\S]*?trinoServerConfig:\n`),
  `$&        ${key}: |\n${lines.map((line) => `          ${line}\n`).join('')}`,
];
const withBlock = (role, key, ...lines): Edits => ({ [MANIFEST]: [block(role, key, ...lines)] });
const PORT = 'http-server.http.port=8080';
const worker = (...lines) => withBlock('workers', 'configProperties', 'coordinator=false', PORT, ...lines);
const override = (key, name) =>
  edit('  trino:\n', `$&    ${key}:\n      - name: ${name}\n        properties: { a.b: 1 }\n`);
const OWN_RESOURCES = / {6}resource:\n {8}request.*\n.*\n/;

const BREAKAGES: Breakage[] = [
  { finding: 'fail manifest-schema', edits: edit('engine: trino', 'engine: spark'), at: 'spark' },
  { finding: 'fail manifest-schema', edits: edit('type: vulcan-trino', 'type: vulcan'), at: 'trino:' },
  { finding: 'fail manifest-schema', edits: edit(/ {2}compute: .*\n/, ''), at: 'spec:' },
  { finding: 'fail manifest-schema', edits: edit('your-compute-pool', '<pool>'), at: '<pool>' },
  { finding: 'fail manifest-schema', edits: edit('syncFlags', 'syncFlag'), at: 'syncFlag' },
  { finding: 'warn manifest-schema', edits: edit('  api:', '  colour: blue\n  api:'), at: 'colour' },
  { finding: 'fail manifest-schema', edits: edit('memory: 1Gi', 'memory: 3Gi'), at: '3Gi' },
  { finding: 'fail manifest-schema', edits: edit('memory: 1Gi', 'memory: 1GB'), at: '1GB' },
  {
    finding: 'fail manifest-schema',
    edits: edit('  engine: trino', '  engine: trino\n  engine: trino'),
    at: 'engine',
  },
  {
    finding: 'fail heap',
    edits: edit(/ *-Xmx3G\n/, ''),
    at: 'jvmConfig',
    fixed: '|\n          -Xmx3072M\n          -server',
  },
  { finding: 'fail heap', edits: edit('-Xmx3G', '-Xmx5g'), at: '5g' },
  { finding: 'fail heap', edits: edit('-Xmx3G', '-Xmx3Gi'), at: '3Gi' },
  { finding: 'warn heap', edits: edit('-Xmx3G', '-Xmx1G\n          -Xmx4096m'), at: '4096m' },
  {
    finding: 'fail heap',
    edits: {
      [MANIFEST]: [
        ['-Xmx3G', '-Xmx4G'],
        [/memory: 4Gi([\s\S]*?)memory: 4Gi/, 'memory: 4G$1memory: 4G'],
      ],
    },
    at: '-Xmx4G',
  },
  { finding: 'fail heap', edits: edit(OWN_RESOURCES, ''), at: '-Xmx3G' },
  { finding: 'fail memory-caps', edits: worker('query.max-memory-per-node=2.5GB'), at: 'per-node' },
  { finding: 'fail memory-caps', edits: worker('query.max-memory=7GB'), at: '7GB' },
  { finding: 'warn memory-caps', edits: worker('query.max-total-memory=4GB'), at: '4GB' },
  { finding: 'fail memory-caps', edits: worker('query.max-memory=1G'), at: '=1G' },
  {
    finding: 'fail injected-keys',
    edits: worker('discovery.uri=http://x:8080'),
    at: 'discovery',
    fixed: `${PORT}\n        jvmConfig`,
  },
  {
    finding: 'fail role-lines',
    edits: withBlock('workers', 'configProperties', PORT),
    at: 'configProperties',
    fixed: `coordinator=false\n          ${PORT}`,
  },
  {
    finding: 'fail role-lines',
    edits: withBlock('workers', 'configProperties', PORT, 'coordinator = true'),
    at: '= true',
    fixed: 'coordinator = false',
  },
  {
    finding: 'fail node-environment',
    edits: withBlock('workers', 'nodeProperties', 'node.environment=prod'),
    at: '=prod',
    fixed: 'node.environment=dataos',
  },
  {
    finding: 'fail node-environment',
    edits: withBlock('coordinator', 'nodeProperties', 'node.data-dir=/d'),
    at: 'nodeProperties',
    fixed: 'node.environment=dataos',
  },
  {
    finding: 'fail node-id',
    edits: withBlock('workers', 'nodeProperties', 'node.id=w', 'node.environment=dataos'),
    at: 'node.id',
    fixed: '|\n          node.environment',
  },
  { finding: 'fail retry-policy', edits: worker('retry-policy=TASK'), at: 'TASK' },
  {
    finding: 'warn autoscaling',
    edits: edit('replicas: 2', 'replicas: 2\n      autoscaling: { maxReplicas: 4 }'),
    at: 'autoscaling',
  },
  { finding: 'warn replicas', edits: edit(/ *replicas: 2\n/, ''), at: 'workers:' },
  { finding: 'fail replicas', edits: edit('replicas: 2', 'replicas: 0'), at: 'replicas: 0' },
  {
    finding: 'fail first-depot',
    edits: edit('lakehouse?purpose=rw', 'lakehouse?purpose=r'),
    at: 'lakehouse',
  },
  {
    finding: 'fail first-depot',
    edits: edit(/lakehouse\?([\s\S]*)shop\?purpose=r/, 'shop?$1lakehouse?purpose=rw'),
    at: 'shop',
  },
  { finding: 'warn first-depot', edits: edit('//lakehouse', '//lake'), at: '//lake' },
  {
    finding: 'fail first-depot',
    edits: { 'models/x.sql': 'MODEL (name shop.gold.x);\nSELECT 1 AS a' },
    at: 'MODEL',
  },
  { finding: 'fail mounted-catalogs', edits: edit('//shop', '//shops'), at: 'FROM shop.' },
  { finding: 'fail catalog-overrides', edits: override('overideCatalogConfig', 'lakehous'), at: 'lakehous' },
  {
    finding: 'fail catalog-overrides',
    edits: override('overrideCatalogConfig', 'lakehouse'),
    at: 'override',
    fixed: 'overideCatalogConfig:',
  },
  { finding: 'fail crons', edits: edit('30 0 * * *', '61 0 * * *'), at: '61' },
  { finding: 'warn crons', edits: edit('["30 0 * * *"]', '[]'), at: 'crons' },
  { finding: 'warn timezone', edits: edit('UTC', 'Europe/Paris'), at: 'Paris' },
  {
    finding: 'warn timezone',
    edits: edit('UTC', 'Asia/Kolkata # ours'),
    at: 'Kolkata',
    fixed: '["0 19 * * *"]',
  },
  ...[
    ['Europe/Paris # ours', '@hourly', 'timezone: UTC # ours'],
    ['Asia/Tokyo', '@weekly", "0 12 1 * *', '["0 15 * * 6", "0 3 1 * *"]'],
    ['Asia/Tokyo', '@daily", "@monthly'],
    // The cron cannot be found in its line, so the zone must stay too.
    ['Asia/Tokyo', '0\\x2012 * * *'],
  ].map(([zone, crons, fixed]) => ({
    finding: 'warn timezone',
    edits: {
      [MANIFEST]: [
        ['UTC', zone],
        ['30 0 * * *', crons],
      ],
    },
    at: zone,
    fixed,
  })),
  {
    finding: 'warn end-on',
    edits: edit('2029-01-01', '2027-06-14'),
    at: 'endOn',
    fixed: '"2029-01-01T00:00:00Z" #',
  },
  { finding: 'fail end-on', edits: edit('2029', '2026'), at: 'endOn', fixed: '2029' },
  {
    finding: 'fail concurrency-policy',
    edits: edit('Forbid', '"Allow"'),
    at: 'Allow',
    fixed: 'concurrencyPolicy: Forbid',
  },
  {
    finding: 'fail concurrency-policy',
    edits: edit(/ *concurrencyPolicy.*\n/, ''),
    at: 'schedule:',
    fixed: '      concurrencyPolicy: Forbid\n      crons',
  },
  { finding: 'warn api-sizing', edits: edit(/ {2}api:[\s\S]*/, ''), at: 'spec:' },
  { finding: 'warn api-sizing', edits: edit(/2Gi }\n$/, '1Gi }\n'), at: 'limit' },
];

test.each(BREAKAGES)('$finding at $at', expectBreakage);

test.each<Edits>([
  worker('query.max-memory-per-node=2GB', 'query.max-memory=2GB', 'retry-policy=NONE', '# discovery.uri=x'),
  withBlock('coordinator', 'nodeProperties', 'node.id=c', 'node.environment=dataos'),
  edit('2029-01-01', '2027-06-15'),
  override('overideCatalogConfig', 'Lakehouse'),
])('sound manifest %# gets no finding', async (edits) => {
  expect(await goodProject(edits).faults()).toEqual([]);
});

// The shapes of the deployment recipes in Vulcan's manual.

test('a heap that equals the workflow limit, which both roles fall back to, is only a warning', async () => {
  const own = new RegExp(OWN_RESOURCES, 'g');
  const project = goodProject({
    [MANIFEST]: [
      [own, ''],
      [/-Xmx3G/g, '-Xmx2G'],
    ],
  });
  expect(await project.findings()).toEqual(['warn heap', 'warn heap']);
});

test('a catalog that a secret may make is no failure', async () => {
  const withSecret = (name) =>
    goodProject({
      [MANIFEST]: [[/.*shop\?.*\n {2}trino:\n/, `  trino:\n    catalog: { config: ["team:${name}"] }\n`]],
    });
  expect(await withSecret('shop').findings()).toEqual([]);
  expect(await withSecret('other').findings()).toEqual(['warn mounted-catalogs']);
});

test('a resource for an existing cluster has its templates left as text, and its cluster rules skipped', async () => {
  const use = (template) => `  use:
    projection:
      projections:
        envVars:
          - { key: TRINO_PASSWORD, template: "${template}" }
  workflow:`;
  const external = (template) =>
    goodProject({
      [MANIFEST]: [
        ['vulcan-trino', 'vulcan'],
        [/ {2}depots:[\s\S]*? {2}workflow:/, use(template)],
      ],
    });
  const project = external("{{ secrets['a'].TRINO_PASSWORD | base64_decode }}");
  expect(await project.findings()).toEqual([]);
  expect((await project.check()).find(({ rule }) => rule === 'heap').status).toBe('skip');
  expect(await external('hunter2').findings()).toEqual(['fail credentials']);
});

test('a block that both roles share through an alias is mended once, and never for one role alone', async () => {
  const shared = (lines) =>
    goodProject({
      [MANIFEST]: [
        [/ {6}trinoServerConfig:[\s\S]*?(?= {4}workers)/, `      trinoServerConfig: &both\n${lines}`],
        [/trinoServerConfig:\n[\s\S]*?(?= {2}workflow)/, 'trinoServerConfig: *both\n'],
      ],
    });
  const project = shared(
    `        jvmConfig: |\n          -server\n        configProperties: |\n          coordinator=true\n`,
  );
  const before = project.read(MANIFEST);
  await project.fix();
  expect(project.read(MANIFEST)).toBe(before.replace('-server', '-Xmx3072M\n          -server'));
});

test.each([
  ['timezone', edit('timezone: UTC', 'timezone: Mars/Base')],
  ['end-on', edit(/endOn: ".*"/, 'endOn: soon')],
  ['crons', edit(/crons: \[.*\]/, 'crons: [5]')],
  ['replicas', edit('replicas: 2', 'replicas: two')],
  ['heap', { 'other-deploy.yaml': 'type: vulcan-trino\nspec: [' }],
  ['mounted-catalogs', { 'models/x.sql': 'MODEL (name a.b, colour blue); SELECT id FROM erp.a.b' }],
  ['first-depot', { 'models/x.sql': 'MODEL (name erp.a.b, colour blue); SELECT 1 AS id' }],
  ['credentials', { 'catalog/erp.properties': Buffer.from('connection-password=caf\xe9', 'latin1') }],
])('%s does not pass on what cannot be read', async (name, edits) => {
  const [[file, change]] = Object.entries(edits);
  const project = goodProject(Array.isArray(change) ? edits : {});
  if (!Array.isArray(change)) project.write({ [file]: change });
  expect((await project.check()).find(({ rule }) => rule === name).status).toBe('skip');
});
