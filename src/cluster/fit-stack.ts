import type { CatalogSetting } from '../project/catalog-settings.ts';
import type { Config } from '../project/config.ts';
import type { Settings } from '../project/settings.ts';
import { nodeMemoryMb } from '../stack/memory.ts';
import type { Stack } from '../stack/stack.ts';
import { installTrino } from './choose-runtime.ts';
import type { ClusterRecord } from './record.ts';
import type { Runtime, Task } from './runtime.ts';

// `ldk up` starts what these give, and `ldk check` compares the running cluster with it.

const DEFAULT_WORKERS = 2;

export interface StackWishes {
  readonly config: Config;
  readonly settings: Settings;
  readonly flags: { readonly workers?: number | undefined };
}

/** The cluster that the project's files describe, fitted to this machine. Only its port is still open. */
export async function fitStack(
  request: StackWishes & Task,
  { projectId, sharedSecret, launch }: ClusterRecord,
  runtime: Runtime,
  catalogs: readonly CatalogSetting[],
): Promise<Omit<Stack, 'port'>> {
  return {
    projectId,
    sharedSecret,
    ...(await fitSize(request, runtime)),
    install: await installTrino(runtime, request.settings.trino, launch, request),
    catalogs: catalogs.map(({ catalog }) => catalog),
  };
}

export async function fitSize(
  { settings, flags }: StackWishes,
  runtime: Runtime,
): Promise<Pick<Stack, 'workers' | 'memoryMb'>> {
  const workers = flags.workers ?? settings.trino.workers?.value ?? DEFAULT_WORKERS;
  return {
    workers,
    memoryMb: nodeMemoryMb({ workers, wanted: settings.trino.memoryMb, ...(await runtime.memory()) }),
  };
}
