import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { folderSize } from '../../core/folder-size.ts';
import { listIfPresent } from '../../core/own-files.ts';
import { postgresCatalog, postgresName } from '../render/postgres.ts';
import { type Volumes, WAREHOUSE } from '../volumes.ts';

export function folderVolumes(dataDir: string, postgresDir: string): Volumes {
  const folderOf = (name: string): string =>
    name === WAREHOUSE ? dataDir : join(postgresDir, postgresCatalog(name));
  return {
    warehousePath: dataDir,
    async list() {
      const catalogs = (await listIfPresent(postgresDir)).filter((name) => !name.startsWith('.'));
      return [...(existsSync(dataDir) ? [WAREHOUSE] : []), ...catalogs.map((name) => postgresName({ name }))];
    },
    bytes: async () => (await folderSize(dataDir)) + (await folderSize(postgresDir)),
    async read(name, use) {
      const { create } = await import('tar');
      return use(create({ cwd: folderOf(name), strict: true }, ['.']));
    },
    async create(name, file) {
      const { extract } = await import('tar');
      await mkdir(folderOf(name), { recursive: true, mode: 0o700 });
      await extract({ file, cwd: folderOf(name), strict: true });
    },
  };
}
