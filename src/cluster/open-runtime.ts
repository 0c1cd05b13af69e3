import { UserError } from '../errors.ts';
import type { RuntimeName } from '../stack/stack.ts';
import type { Runtime } from './runtime.ts';

/** Loads only the runtime in use. `auto` takes Docker when an engine answers and Compose is there. */
export async function openRuntime(
  name: RuntimeName | 'auto',
  root: string,
  projectId: string,
): Promise<Runtime> {
  if (name === 'docker' || (name === 'auto' && (await isDockerUsable()))) {
    const { findEngine } = await import('./docker/engine.ts');
    const { DockerRuntime } = await import('./docker/docker-runtime.ts');
    return new DockerRuntime(await findEngine(), root, projectId);
  }
  const { NativeRuntime } = await import('./native/native-runtime.ts');
  return new NativeRuntime(root, projectId);
}

async function isDockerUsable(): Promise<boolean> {
  try {
    await (await import('./docker/engine.ts')).findEngine();
    await (await import('./docker/compose.ts')).findCompose();
    return true;
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}
