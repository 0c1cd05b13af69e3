import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { DEFAULT_VERSION } from '../../../src/cluster/render/versions.ts';
import { PACKAGE_ROOT } from '../project-folder.ts';
import { trinoRelease } from '../release.ts';

// Images in the layout of the official ones, for a machine that reaches no container registry.

export const BUILT_IMAGE = `ldk-trino:${DEFAULT_VERSION}`;
export const BUILT_POSTGRES = 'ldk-postgres:15';

export async function buildImage() {
  const { home, java } = await trinoRelease(DEFAULT_VERSION);
  await build('build-image.sh', home, dirname(dirname(java.path)), BUILT_IMAGE);
}

export function buildPostgresImage() {
  return build('build-postgres-image.sh', BUILT_POSTGRES);
}

function build(script: string, ...args: string[]) {
  return execa(join(PACKAGE_ROOT, 'docker', script), args, { stdin: 'ignore' });
}
