import type { RuntimeName } from '../project/settings/settings.ts';
import { refuseOtherEngine } from './pins.ts';
import type { Launch } from './record.ts';
import type { Runtime } from './runtime.ts';

/** The runtime of an earlier start, and for a cluster that may hold data, the very engine. */
export async function reopenRuntime(launch: Launch, root: string, projectId: string): Promise<Runtime> {
  const runtime = await openRuntime(launch.runtime, root, projectId);
  if (launch.pinned) await refuseOtherEngine(launch, runtime);
  return runtime;
}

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
