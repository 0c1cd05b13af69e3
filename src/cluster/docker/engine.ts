import Docker from 'dockerode';
import { execa } from 'execa';
import { UserError } from '../../core/errors.ts';

const PING_MS = 5_000;
const REQUEST_MS = 60_000;
const OR_NATIVE = 'A project with no data in Docker can run without it: `ldk up --runtime native`.';

export interface Engine {
  /** In the form of DOCKER_HOST. */
  readonly host: string;
  readonly api: Docker;
  /** With no time limit, for pulls and logs. */
  readonly streams: Docker;
}

/** The engine that the `docker` command would use, once it has answered. */
export async function findEngine(): Promise<Engine> {
  const host = process.env.DOCKER_HOST || (await hostOfContext());
  const address = addressOf(host);
  await new Docker({ ...address, timeout: PING_MS }).ping().catch((cause: NodeJS.ErrnoException) => {
    const denied = cause.code === 'EACCES' || cause.code === 'EPERM';
    const remedy = denied
      ? 'Add your user to the docker group, then log in again.'
      : 'Start Docker, or choose another `docker context`.';
    throw new UserError(
      denied ? `You may not use the Docker engine at ${host}.` : `No Docker engine answers at ${host}.`,
      {
        code: 'docker',
        fix: `${remedy} ${OR_NATIVE}`,
        cause,
      },
    );
  });
  return { host, api: new Docker({ ...address, timeout: REQUEST_MS }), streams: new Docker(address) };
}

/** Colima, rootless Docker and Docker Desktop each keep their socket elsewhere, and the context knows where. */
async function hostOfContext(): Promise<string> {
  const result = await execa('docker', ['context', 'inspect', '--format', '{{.Endpoints.docker.Host}}'], {
    reject: false,
    timeout: PING_MS,
  });
  if (!result.failed) return result.stdout.trim();
  if (result.code === 'ENOENT') {
    throw new UserError('Docker is not installed: there is no `docker` command.', {
      code: 'program-missing',
      fix: `Install Docker. ${OR_NATIVE}`,
    });
  }
  throw new UserError("Docker's current context cannot be read.", {
    code: 'docker',
    details: [result.stderr],
    fix: 'Choose one that exists with `docker context use`.',
  });
}

function addressOf(host: string): Docker.DockerOptions {
  const socketPath = /^(?:unix|npipe):\/\/(.+)$/.exec(host)?.[1];
  if (socketPath) return { socketPath };
  const port = /^tcp:\/\/(?:localhost|127\.0\.0\.1):(\d+)\/?$/.exec(host)?.[1];
  if (port) return { host: '127.0.0.1', port };
  throw new UserError(
    `The Docker engine at ${host} is not on this machine, so it cannot mount the project's files.`,
    {
      code: 'docker',
      fix: `Choose a local \`docker context\`, or unset DOCKER_HOST. ${OR_NATIVE}`,
    },
  );
}

/** For a `catch` around any request: the engine's refusals are not bugs in ldk. */
export function engineFailure(cause: Error): never {
  if (cause.name === 'AbortError' || cause instanceof UserError) throw cause;
  throw new UserError(`The Docker engine failed a request: ${cause.message.trim()}`, {
    code: 'docker',
    fix: 'Check that Docker is running and has free disk space, then run the command again.',
    cause,
  });
}

/** For a `catch`: "no such thing" and "already so" both mean that there is nothing left to do. */
export function unlessGone(error: Error & { readonly statusCode?: number }): undefined {
  return error.statusCode === 404 || error.statusCode === 304 ? undefined : engineFailure(error);
}
