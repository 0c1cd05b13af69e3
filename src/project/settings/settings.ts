import { resolve } from 'node:path';
import * as z from 'zod';
import { type Place, UserError } from '../../core/errors.ts';
import { type CatalogSetting, readCatalogSettings } from '../catalogs/settings.ts';
import { imageName } from '../catalogs/values.ts';
import { loadEnvironment } from '../config/environment.ts';
import { expandHome } from '../files/home.ts';
import { isFile } from '../files/text-file.ts';
import { parseYaml, readYamlFile, type Yaml } from '../yaml/file.ts';
import { flag, listOf, mapping, section, text, wholeNumber, word } from '../yaml/schema.ts';
import { type FixtureSetting, fixturesSchema, readFixtureSettings } from './fixtures.ts';
import { formatMemory, LEAST_NODE_MB } from './memory.ts';

export type RuntimeName = 'docker' | 'native';

export const OLDEST_VERSION = 434;

export const SETTINGS_FILE = 'ldk.yaml';
export const DEFAULT_WORKERS = 2;
export const DEFAULT_PORT = 18_080;
export const MOST_WORKERS = 32;
/** Lower ports need root. */
export const PORT_RANGE = { lowest: 1024, highest: 65_535 } as const;

/** ldk.yaml. What the file leaves unsaid is undefined, because defaults depend on the machine. */
export interface Settings {
  readonly engine: 'ldk' | 'vulcan' | 'sqlmesh';
  readonly runtime: Setting<RuntimeName | 'auto'> | undefined;
  readonly trino: TrinoSettings;
  readonly catalogs: readonly CatalogSetting[];
  readonly fixtures: readonly FixtureSetting[];
  /** The columns that every `ldk pull` hashes or blanks. */
  readonly pull: { readonly hash: readonly string[]; readonly blank: readonly string[] };
  /** Whether the deploy manifest fills in what this file leaves unsaid. */
  readonly followsManifest: boolean;
  /** The rules that `ldk check` leaves out. */
  readonly skippedRules: Setting<readonly string[]>;
}

export interface TrinoSettings {
  /** As written, or else from the image's tag. */
  readonly version: Setting<number> | undefined;
  readonly image: Setting<string> | undefined;
  readonly etcDir: Setting<string> | undefined;
  /** Absolute. */
  readonly home: Setting<string> | undefined;
  readonly port: Setting<number> | undefined;
  readonly workers: Setting<number> | undefined;
  readonly memoryMb: Setting<number> | undefined;
  readonly fullJit: boolean;
}

export interface Setting<Value> {
  readonly value: Value;
  readonly place: Place;
}

const MEMORY = /^(\d+(?:\.\d+)?) ?([MG])i?B?$/i;

/** Every unit counts in 1,024s, as it does for Java and Docker. */
const memoryMb = text
  .pipe(z.string().regex(MEMORY, 'must be an amount with a unit, such as 2Gi or 1536Mi'))
  .transform((amount) => Math.round(Number.parseFloat(amount) * (/g/i.test(amount) ? 1024 : 1)))
  .refine(
    (mb) => mb >= LEAST_NODE_MB,
    `is too little memory for a node, which needs ${formatMemory(LEAST_NODE_MB)}`,
  );

export const settingsSchema = section({
  engine: word(['ldk', 'vulcan', 'sqlmesh']).default('ldk'),
  runtime: word(['auto', 'docker', 'native']).optional(),
  trino: section({
    version: wholeNumber.pipe(z.number().min(OLDEST_VERSION)).optional(),
    image: imageName.optional(),
    etc_dir: z
      .string()
      .regex(/^(\/[\w.-]+)+\/?$/, 'must be a path in the image, such as /etc/trino')
      .optional(),
    home: z.string().min(1).optional(),
    port: wholeNumber.pipe(z.number().min(PORT_RANGE.lowest).max(PORT_RANGE.highest)).optional(),
    workers: wholeNumber.pipe(z.number().max(MOST_WORKERS)).optional(),
    memory: memoryMb.optional(),
    jit: word(['quick', 'full']).optional(),
  }).optional(),
  catalogs: mapping.optional(),
  fixtures: fixturesSchema.optional(),
  pull: section({ hash: listOf(text).optional(), blank: listOf(text).optional() }).optional(),
  manifest: flag.default(true),
  check: section({ skip: listOf(text).optional() }).optional(),
});

/** A project with no ldk.yaml gets the defaults. */
export async function loadSettings(root: string): Promise<Settings> {
  const yaml = await readSettingsFile(root);
  const { engine, runtime, trino = {}, fixtures = {}, pull, manifest, check } = yaml.parse(settingsSchema);
  const setting = <Value>(value: Value | undefined, ...path: string[]): Setting<Value> | undefined =>
    value === undefined ? undefined : { value, place: yaml.at(...path).place };
  const image = setting(trino.image, 'trino', 'image');
  const etcDir = setting(trino.etc_dir, 'trino', 'etc_dir');
  if (etcDir && !image) {
    throw new UserError('trino.etc_dir describes an image, but trino.image names none.', {
      code: 'settings',
      place: etcDir.place,
      fix: 'Add trino.image, or remove trino.etc_dir.',
    });
  }
  return {
    engine,
    runtime: setting(runtime, 'runtime'),
    trino: {
      version: agreedVersion(setting(trino.version, 'trino', 'version'), image),
      image,
      etcDir,
      home: setting(trino.home && resolve(root, expandHome(trino.home)), 'trino', 'home'),
      port: setting(trino.port, 'trino', 'port'),
      workers: setting(trino.workers, 'trino', 'workers'),
      memoryMb: setting(trino.memory, 'trino', 'memory'),
      fullJit: trino.jit === 'full',
    },
    catalogs: readCatalogSettings(root, yaml.at('catalogs')),
    fixtures: readFixtureSettings(fixtures, yaml.at('fixtures')),
    pull: { hash: pull?.hash ?? [], blank: pull?.blank ?? [] },
    followsManifest: manifest,
    skippedRules: { value: check?.skip ?? [], place: yaml.at('check', 'skip').place },
  };
}

async function readSettingsFile(root: string): Promise<Yaml> {
  if (isFile(root, SETTINGS_FILE))
    return readYamlFile(root, SETTINGS_FILE, { environment: loadEnvironment(root) });
  if (!isFile(root, 'ldk.yml')) return parseYaml('', SETTINGS_FILE);
  throw new UserError(`ldk reads its settings from ${SETTINGS_FILE}.`, {
    code: 'settings',
    place: { file: 'ldk.yml' },
    fix: `Rename ldk.yml to ${SETTINGS_FILE}.`,
  });
}

function agreedVersion(
  written: Setting<number> | undefined,
  image: Setting<string> | undefined,
): Setting<number> | undefined {
  const value = image && versionInTag(image.value);
  if (!image || !value) return written;
  if (value >= OLDEST_VERSION && value === (written?.value ?? value))
    return written ?? { value, place: image.place };
  const wanted = written ? `trino.version is ${written.value}` : `ldk needs ${OLDEST_VERSION} or later`;
  throw new UserError(`trino.image is Trino ${value}, but ${wanted}.`, {
    code: 'settings',
    place: image.place,
    fix: written ? 'Remove trino.version, or make the two agree.' : 'Use a newer image.',
  });
}

export function versionInTag(image: string): number | undefined {
  return Number(/:([4-9]\d\d)(?:-a[a-z\d]+64)?(?:@.+)?$/.exec(image)?.[1]) || undefined;
}
