import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { type Place, UserError } from '../../core/errors.ts';
import type { Step } from '../../core/progress.ts';
import type { Task } from '../runtime.ts';
import { type Engine, engineFailure, unlessGone } from './engine.ts';

interface PullEvent {
  readonly id?: string;
  readonly status?: string;
  readonly progressDetail?: { readonly current?: number; readonly total?: number };
  readonly error?: string;
}

/** Pulls the image unless the engine has it. `place` is where ldk.yaml names it, and `otherwise` how to do without. */
export async function ensureImage(
  engine: Engine,
  image: string,
  place: Place | undefined,
  { progress, signal }: Task,
  otherwise: string = 'docker/build-image.sh and set trino.image',
): Promise<void> {
  if (await engine.api.getImage(image).inspect().catch(unlessGone)) return;
  await progress.step(`Pull ${image}`, async (step) => {
    try {
      await pullWithProgress(engine, image, step, signal);
    } catch (cause) {
      signal.throwIfAborted();
      const reason = (cause as Error).message.replace(/^\(HTTP code \d+\)[^-]*- /, '').trim();
      if (
        /denied|unauthorized|authenticat|auth cred|rate limit/i.test(reason) &&
        (await pullWithLogin(engine, image, signal))
      )
        return;
      throw new UserError(`The image ${image} could not be pulled.`, {
        code: 'image-pull',
        place,
        details: [reason],
        fix:
          'Check its name, the network and `docker login`. With no registry in reach, run ' +
          `\`ldk up --runtime native\`, or build an image with the package's ${otherwise}.`,
        cause,
      });
    }
  });
}

/** In hex. It changes when the name is given to another image. */
export async function imageId({ api }: Engine, image: string): Promise<string> {
  return (await api.getImage(image).inspect().catch(engineFailure)).Id.replace(/^\w+:/, '');
}

/** Reads the events itself, because dockerode's `followProgress` takes a failed pull for a success. */
async function pullWithProgress(
  engine: Engine,
  image: string,
  step: Step,
  signal: AbortSignal,
): Promise<void> {
  // Without a tag, the engine would pull every one.
  const tagged = /[:@][^/]+$/.test(image) ? image : `${image}:latest`;
  const input = await engine.streams.pull(tagged, { abortSignal: signal });
  const layers = new Map<string, { done: number; total: number }>();
  for await (const line of createInterface({ input })) {
    const { id = '', status, progressDetail, error } = JSON.parse(line) as PullEvent;
    if (error) throw new Error(error);
    const total = layers.get(id)?.total ?? progressDetail?.total;
    if (!total) continue;
    layers.set(id, { total, done: status === 'Downloading' ? (progressDetail?.current ?? 0) : total });
    const sum = (key: 'done' | 'total'): number =>
      [...layers.values()].reduce((bytes, layer) => bytes + layer[key], 0);
    step.update(`${Math.round(sum('done') / 1e6)} of ${Math.round(sum('total') / 1e6)} MB`);
  }
}

/** Only the `docker` command can reach the user's registry logins. */
async function pullWithLogin({ host }: Engine, image: string, signal: AbortSignal): Promise<boolean> {
  const { failed } = await execa('docker', ['pull', '--quiet', image], {
    env: { DOCKER_HOST: host, DOCKER_CONTEXT: undefined },
    stdin: 'ignore',
    reject: false,
    cancelSignal: signal,
  });
  return !failed;
}
