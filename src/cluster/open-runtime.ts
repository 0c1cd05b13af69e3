import { UserError } from '../errors.ts';
import type { RuntimeName } from '../stack/stack.ts';
import type { Runtime } from './runtime.ts';

/** Loads only the runtime in use. */
export async function openRuntime(name: RuntimeName, root: string, projectId: string): Promise<Runtime> {
  if (name === 'docker') {
    const { findEngine } = await import('./docker/engine.ts');
    const { DockerRuntime } = await import('./docker/docker-runtime.ts');
    return new DockerRuntime(await findEngine(), root, projectId);
  }
  const { NativeRuntime } = await import('./native/native-runtime.ts');
  return new NativeRuntime(root, projectId);
}

/** For a `catch`, where a runtime that is out of reach is not the end. */
export function asObstacle(error: unknown): UserError {
  if (error instanceof UserError) return error;
  throw error;
}
