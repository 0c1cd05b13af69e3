import { join } from 'node:path';
import { execa } from 'execa';
import { DEFAULT_VERSION } from '../../src/cluster/render/versions.ts';
import { OFFICIAL_POSTGRES_IMAGE } from '../../src/cluster/services/postgres.ts';
import { engineAnswers } from './machine/docker-engine.ts';
import { BUILT_IMAGE, BUILT_POSTGRES, buildImage, buildPostgresImage } from './machine/images.ts';

const OFFICIAL_IMAGE = `trinodb/trino:${DEFAULT_VERSION}`;

/** The lifecycle project's set-up says so loudly when it is false, and fails in CI. */
export const hasDocker = await engineAnswers();

export async function docker(...args: string[]) {
  return (await execa('docker', args)).stdout;
}

/** One that the engine has, else the official one, else one that is built now. */
export async function testImage() {
  for (const image of [BUILT_IMAGE, OFFICIAL_IMAGE])
    if (await succeeds('image', 'inspect', image)) return image;
  if (await succeeds('pull', OFFICIAL_IMAGE)) return OFFICIAL_IMAGE;
  await buildImage();
  return BUILT_IMAGE;
}

/** Chosen like `testImage`. */
export async function postgresImage() {
  for (const image of [BUILT_POSTGRES, OFFICIAL_POSTGRES_IMAGE])
    if (await succeeds('image', 'inspect', image)) return image;
  if (await succeeds('pull', OFFICIAL_POSTGRES_IMAGE)) return OFFICIAL_POSTGRES_IMAGE;
  await buildPostgresImage();
  return BUILT_POSTGRES;
}

async function succeeds(...args: string[]) {
  return !(await execa('docker', args, { reject: false })).failed;
}

/** Plain Compose, as a user would run it in `.ldk`. */
export async function compose(root: string, env: Record<string, string>, ...args: string[]) {
  const hasPlugin = !(await execa('docker', ['compose', 'version'], { reject: false })).failed;
  const options = { cwd: join(root, '.ldk'), env };
  return hasPlugin ? execa('docker', ['compose', ...args], options) : execa('docker-compose', args, options);
}

export async function engineHost() {
  return process.env.DOCKER_HOST || docker('context', 'inspect', '--format', '{{.Endpoints.docker.Host}}');
}
