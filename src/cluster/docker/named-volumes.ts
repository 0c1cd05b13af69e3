import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { Container, VolumeInspectInfo } from 'dockerode';
import { VOLUME_DIR } from '../render/catalogs.ts';
import { composeProject, PROJECT_LABEL } from '../render/compose-file.ts';
import { isService } from '../services/services.ts';
import { type Volumes, WAREHOUSE } from '../volumes.ts';
import { type Engine, engineFailure, unlessGone } from './engine.ts';

// The engine copies files only to and from containers. One that is never started will do, and that needs
// no program, so its image is empty and nothing is pulled.

export const COMPOSE_LABEL = 'com.docker.compose.project';
const EMPTY_IMAGE = 'ldk-empty';
const EMPTY_TAR = Buffer.alloc(1024);
const MOUNT = '/volume';

export function namedVolumes(engine: Engine, projectId: string): Volumes {
  const { api } = engine;
  const project = composeProject(projectId);
  return {
    warehousePath: VOLUME_DIR,
    async list() {
      const filters = { label: [`${PROJECT_LABEL}=${projectId}`] };
      const { Volumes: found } = await api.listVolumes({ filters }).catch(engineFailure);
      const names = (found ?? []).map(({ Name }) => Name.slice(project.length + 1));
      return names.filter((name) => name === WAREHOUSE || isService(name));
    },
    async bytes() {
      const usage = (await api.df().catch(engineFailure)) as { Volumes: VolumeInspectInfo[] | null };
      const own = (usage.Volumes ?? []).filter(({ Labels }) => Labels?.[PROJECT_LABEL] === projectId);
      // The engine gives -1 for a size that it does not know.
      return own.reduce((sum, { UsageData }) => sum + Math.max(UsageData?.Size ?? 0, 0), 0);
    },
    read: (name, use) =>
      withHolder(engine, project, name, async (holder) =>
        use(chunksOf(await holder.getArchive({ path: MOUNT }).catch(engineFailure))),
      ),
    async create(name, archiveFile) {
      const Labels = {
        [PROJECT_LABEL]: projectId,
        [COMPOSE_LABEL]: project,
        'com.docker.compose.volume': name,
      };
      await api.createVolume({ Name: `${project}-${name}`, Labels }).catch(engineFailure);
      await withHolder(engine, project, name, (holder) =>
        holder.putArchive(createReadStream(archiveFile), { path: '/' }).catch(engineFailure),
      );
    },
  };
}

async function withHolder<T>(
  engine: Engine,
  project: string,
  volume: string,
  use: (holder: Container) => Promise<T>,
): Promise<T> {
  const { api, streams } = engine;
  const name = `${project}-holder`;
  const remove = (): Promise<unknown> => api.getContainer(name).remove({ force: true }).catch(unlessGone);
  await ensureEmptyImage(engine);
  await remove();
  await api
    .createContainer({
      name,
      Image: EMPTY_IMAGE,
      Cmd: ['none'],
      // So that stopping the cluster removes one that a killed command has left.
      Labels: { [COMPOSE_LABEL]: project },
      HostConfig: { Binds: [`${project}-${volume}:${MOUNT}`], NetworkMode: 'none' },
    })
    .catch(engineFailure);
  return use(streams.getContainer(name)).finally(remove);
}

async function ensureEmptyImage({ api }: Engine): Promise<void> {
  if (await api.getImage(EMPTY_IMAGE).inspect().catch(unlessGone)) return;
  await api
    .importImage(Readable.from([EMPTY_TAR]), { repo: EMPTY_IMAGE })
    .then(text)
    .catch(engineFailure);
}

async function* chunksOf(archive: NodeJS.ReadableStream): AsyncGenerator<Uint8Array> {
  try {
    yield* archive as AsyncIterable<Uint8Array>;
  } catch (error) {
    engineFailure(error as Error);
  }
}
