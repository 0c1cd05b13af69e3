import { chmod, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { create } from 'tar';
import { UserError } from '../../core/errors.ts';
import { VOLUME_DIR } from '../render/catalogs.ts';
import { NODE_LABEL, PROJECT_LABEL } from '../render/compose-file.ts';
import { engineFailure, findEngine } from './engine.ts';

/** Copies a local folder's files into a folder of the warehouse's volume, through the running coordinator. */
export async function copyIntoVolume(projectId: string, from: string, to: string): Promise<void> {
  const { api, streams } = await findEngine();
  const filters = { label: [`${PROJECT_LABEL}=${projectId}`, `${NODE_LABEL}=coordinator`] };
  const [coordinator] = await api.listContainers({ filters }).catch(engineFailure);
  if (!coordinator) {
    throw new UserError("This Docker engine does not run the project's coordinator.", {
      code: 'docker',
      fix: 'Choose the `docker context` that the cluster was started in, or run `ldk up`.',
    });
  }
  const files = await readdir(from);
  // They arrive as root's, and Trino must read them whatever the user's umask.
  for (const file of files) await chmod(join(from, file), 0o644);
  await streams
    .getContainer(coordinator.Id)
    .putArchive(Readable.from(create({ cwd: from, portable: true }, files)), { path: `${VOLUME_DIR}/${to}` })
    .catch(engineFailure);
}
