import { rm } from 'node:fs/promises';
import { join } from 'node:path';

/** Each is also the name of its program. */
export const EXTERNAL_ENGINES = ['vulcan', 'sqlmesh'] as const;

export type ExternalEngine = (typeof EXTERNAL_ENGINES)[number];

/** Holds the engine's state, and the folder that it runs in. */
export function engineDir(root: string, engine: ExternalEngine): string {
  return join(root, '.state', `engine-${engine}`);
}

/** The folders hold links to the user's files, which `rm` does not follow. */
export async function eraseExternalState(root: string): Promise<void> {
  for (const engine of EXTERNAL_ENGINES) await rm(engineDir(root, engine), { recursive: true, force: true });
}
