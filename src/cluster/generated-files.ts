import { existsSync } from 'node:fs';
import { chmod, mkdir, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { UserError } from '../core/errors.ts';
import { listIfPresent, readIfPresent } from '../core/own-files.ts';
import { SCHEMA_FILE, writeSettingsSchema } from '../project/settings/json-schema.ts';
import { GENERATED_DIR, ID_FILE } from './record.ts';
import { COMPILER_FILES } from './render/compiler.ts';
import { type Files, GENERATED_MARK, RULES_FILE } from './render/etc-files.ts';
import { KEYSTORE_FILE, PASSWORD_FILE } from './render/login.ts';
import { COMPOSE_FILE, ROLES } from './render/stack-files.ts';

const ETC_DIRS = ROLES.flatMap((role) => [`${role}/etc`, `${role}/etc/catalog`]);

/** Their formats have no place for a mark. */
const UNMARKED = [RULES_FILE, KEYSTORE_FILE, PASSWORD_FILE, ...COMPILER_FILES];

const OVERRIDES = ['..', '.'].flatMap((dir) =>
  ['yml', 'yaml'].map((end) => `${dir}/docker-compose.override.${end}`),
);

/** The user's Compose override files, beside ldk.yaml or beside the generated file, relative to `.ldk`. */
export function composeOverrides(root: string): string[] {
  return OVERRIDES.filter((path) => existsSync(join(root, GENERATED_DIR, path)));
}

/** Makes `.ldk` hold exactly these files. It is refused if one that would go is not ldk's. */
export async function writeGeneratedFiles(root: string, projectId: string, files: Files): Promise<void> {
  const dir = join(root, GENERATED_DIR);
  const existing = await readExisting(dir);
  for (const [path, text] of existing) refuseForeign(path, text);

  // The container's user must read what is mounted, whatever the umask. The closed top folder keeps
  // the shared secret and the TLS key from the machine's other users.
  await makeDir(dir, 0o700);
  for (const etcDir of ETC_DIRS) await makeDir(join(dir, etcDir), 0o755);
  await writeFile(join(dir, ID_FILE), `${projectId}\n`);
  await writeFile(join(dir, '.gitignore'), '*\n');
  writeSettingsSchema(join(root, SCHEMA_FILE));
  for (const path of existing.keys()) if (!(path in files)) await rm(join(dir, path));
  for (const [path, text] of Object.entries(files)) {
    if (existing.get(path) !== text) await writeFile(join(dir, path), text);
    await chmod(join(dir, path), 0o644);
  }
}

/** The files that Trino or Compose would read. */
async function readExisting(dir: string): Promise<Map<string, string>> {
  const paths = [COMPOSE_FILE, '.env'];
  for (const etcDir of ETC_DIRS) {
    const names = await listIfPresent(join(dir, etcDir));
    const read = names.filter((name) => /\.(properties|config)$/.test(name) || UNMARKED.includes(name));
    paths.push(...read.map((name) => `${etcDir}/${name}`));
  }
  const existing = new Map<string, string>();
  for (const path of paths) {
    const text = await readIfPresent(join(dir, path));
    if (text !== undefined) existing.set(path, text);
  }
  return existing;
}

/** An interrupted write leaves an empty file. */
function refuseForeign(path: string, text: string): void {
  if (text.startsWith(GENERATED_MARK) || text === '' || UNMARKED.includes(basename(path))) return;
  const isCatalog = basename(dirname(path)) === 'catalog';
  throw new UserError(
    'This file is among the generated ones, but ldk did not write it and will not replace it.',
    {
      code: 'file-exists',
      place: { file: `${GENERATED_DIR}/${path}` },
      fix: `Move it out of ${GENERATED_DIR}.${isCatalog ? ' Define the catalog under `catalogs:` in ldk.yaml.' : ''}`,
    },
  );
}

export async function makeDir(path: string, mode: number): Promise<void> {
  await mkdir(path, { recursive: true });
  await chmod(path, mode);
}
