import { chooseCatalogs } from '../../src/cluster/choose-catalogs.ts';
import { fitStack } from '../../src/cluster/fit-stack.ts';
import { readSecrets } from '../../src/cluster/login/secrets.ts';
import { newRecord } from '../../src/cluster/record.ts';
import { stackFiles } from '../../src/cluster/render/stack-files.ts';
import type { Runtime } from '../../src/cluster/runtime.ts';
import { silentProgress } from '../../src/core/progress.ts';
import { loadConfig } from '../../src/project/config/config.ts';
import { loadEnvironment } from '../../src/project/config/environment.ts';
import { loadSettings } from '../../src/project/settings/settings.ts';

/** What `ldk up` would start on that runtime, with the files it would write. */
export async function describedStack(
  root: string,
  runtime: Runtime,
  port = 18_080,
  sparePorts?: Record<string, number>,
) {
  const [config, settings] = [await loadConfig(root), await loadSettings(root)];
  const catalogs = await chooseCatalogs(config, settings);
  const secrets = readSecrets(catalogs, loadEnvironment(root));
  const warnings: string[] = [];
  const progress = { ...silentProgress, warn: (message: string) => void warnings.push(message) };
  const request = { config, settings, flags: {}, progress, signal: new AbortController().signal };
  const stack = { ...(await fitStack(request, await newRecord(root), runtime, catalogs)), port, sparePorts };
  return { stack, catalogs, secrets, warnings, files: stackFiles(stack, []) };
}

/** Describes a machine with Docker that this one is not, and starts nothing. */
export function dockerOn(availableMb = 32_768, hostAccess = 'network') {
  return {
    name: 'docker',
    memory: async () => ({ availableMb, owner: 'the Docker engine' }),
    install: async () => ({ runtime: 'docker', image: 'trinodb/trino:476', version: 476 }),
    hostAccess: async () => hostAccess,
  } as unknown as Runtime;
}
