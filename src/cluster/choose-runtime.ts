import { asUserError } from '../core/errors.ts';
import type { Progress } from '../core/progress.ts';
import type { RuntimeName, Settings, TrinoSettings } from '../project/settings/settings.ts';
import { openRuntime, reopenRuntime } from './open-runtime.ts';
import { refuseOtherRelease, refuseOtherRuntime, releaseOf } from './pins.ts';
import type { ClusterRecord, Launch } from './record.ts';
import type { Install } from './render/stack.ts';
import type { InstallRequest, Runtime, Task } from './runtime.ts';

/** The flag, else ldk.yaml, else the runtime that holds the project's data, else what this machine has. */
export async function chooseRuntime(
  root: string,
  { projectId, launch }: ClusterRecord,
  settings: Settings,
  flag: RuntimeName | 'auto' | undefined,
  progress: Progress,
): Promise<Runtime> {
  const asked = flag ?? settings.runtime?.value ?? 'auto';
  if (launch?.pinned) {
    if (asked !== 'auto') refuseOtherRuntime(launch, asked, flag ? undefined : settings.runtime?.place);
    return reopenRuntime(launch, root, projectId);
  }
  return openRuntime(
    asked === 'auto' ? await suitableRuntime(settings.trino, progress) : asked,
    root,
    projectId,
  );
}

async function suitableRuntime({ image, home }: TrinoSettings, progress: Progress): Promise<RuntimeName> {
  if (image && !home) return 'docker';
  if (home && !image) return 'native';
  const obstacle = await checkDocker().catch(asUserError);
  if (obstacle) progress.note(`${obstacle.message} The cluster will run natively.`);
  return obstacle ? 'native' : 'docker';
}

async function checkDocker(): Promise<undefined> {
  await (await import('./docker/engine.ts')).findEngine();
  await (await import('./docker/compose.ts')).findCompose();
}

/** Gets the release that ldk.yaml names, else the one that wrote the project's data, else the default. */
export async function installTrino(
  runtime: Runtime,
  trino: TrinoSettings,
  launch: Launch | undefined,
  task: Task,
  jars?: InstallRequest['jars'],
): Promise<Install> {
  const [source, ignored] = runtime.name === 'docker' ? [trino.image, trino.home] : [trino.home, trino.image];
  if (ignored && !source) {
    task.progress.warn(
      `The ${runtime.name} runtime does not use ${ignored.value} (ldk.yaml:${ignored.place.line}).`,
    );
  }
  const pin = launch?.pinned ? launch : undefined;
  // Checked here too, so that a release that would be refused is not downloaded first.
  if (pin && trino.version) refuseOtherRelease(pin, trino.version.value, trino.version.place);
  const kept = !source && typeof pin?.release === 'number' ? pin.release : undefined;
  const version = trino.version?.value ?? kept;
  const install = await runtime.install({ ...trino, version, launch, jars }, task);
  if (pin) refuseOtherRelease(pin, releaseOf(install), source?.place);
  return install;
}
