import { PassThrough, Readable } from 'node:stream';
import type { ContainerInspectInfo } from 'dockerode';
import { type Engine, engineFailure } from './engine.ts';

/** Standard output and error together, since the container last started. With a signal, it follows. */
export async function containerLog(
  { api, streams }: Engine,
  { Id, State, Config }: ContainerInspectInfo,
  followUntil?: AbortSignal,
): Promise<Readable> {
  // StartedAt is taken just after the process starts, which may have written its last words by then.
  const since = Math.max(Date.parse(State.StartedAt) - 500, 0) / 1000;
  const options = { stdout: true, stderr: true, since };
  const frames = await (followUntil
    ? streams.getContainer(Id).logs({ ...options, follow: true, abortSignal: followUntil })
    : api
        .getContainer(Id)
        .logs({ ...options, follow: false })
        .then((bytes) => Readable.from(bytes))
  ).catch(engineFailure);
  const output = new PassThrough();
  if (Config.Tty) frames.pipe(output, { end: false });
  else api.modem.demuxStream(frames, output, output);
  frames.on('close', () => output.end()).on('error', () => output.end());
  return output;
}
