import { chmodSync, mkdirSync, mkdtempSync, readFileSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { findOrFetch } from '../../../src/cluster/programs/program.ts';
import type { Task } from '../../../src/cluster/runtime.ts';
import { COMPOSE_PROGRAM, succeeds } from './needs.ts';

const START_MS = 60_000;
/** With these, the daemon changes no firewall rule. */
const NO_FIREWALL = ['iptables', 'ip6tables', 'ip-forward', 'ip-masq'].map((flag) => `--${flag}=false`);

const CLEAN_UP = `docker ps --all --quiet | xargs --no-run-if-empty docker rm --force
docker network prune --force`;

export async function engineAnswers() {
  return !(await execa('docker', ['info'], { reject: false, timeout: 20_000 })).failed;
}

/** Runs `work` with DOCKER_HOST set to a new engine that keeps everything in a temporary folder. Needs root. */
export async function withPrivateEngine<T>(task: Task, work: (isRunning: boolean) => Promise<T>) {
  const dir = mkdtempSync(join(tmpdir(), 'ldk-engine-'));
  // One test reaches the socket as another user.
  chmodSync(dir, 0o755);
  const host = `unix://${dir}/docker.sock`;
  const log = join(dir, 'log');
  process.env.DOCKER_HOST = host;
  const places = [
    `--host=${host}`,
    `--data-root=${dir}/data`,
    `--exec-root=${dir}/exec`,
    `--pidfile=${dir}/pid`,
  ];
  // Detached, so that Ctrl-C leaves it running until its networks are removed.
  const daemon = execa('dockerd', [...places, ...NO_FIREWALL, '--bridge=none'], {
    stdio: ['ignore', 'ignore', { file: log }],
    buffer: false,
    detached: true,
    forceKillAfterDelay: 30_000,
    reject: false,
  });
  try {
    const isRunning = await answersInTime(() => daemon.exitCode !== null, task.signal);
    if (isRunning) await addComposePlugin(dir, task);
    else task.progress.warn(`The Docker engine did not start: ${readFileSync(log, 'utf8').slice(-1000)}`);
    return await work(isRunning);
  } finally {
    await execa('sh', ['-c', CLEAN_UP], { env: { DOCKER_HOST: host }, reject: false });
    daemon.kill();
    await daemon;
    // The daemon can leave its folder of network namespaces mounted.
    await execa('sh', ['-c', 'umount "$0"/exec/netns/*; rm -rf --one-file-system "$0"', dir], {
      reject: false,
    });
  }
}

async function answersInTime(hasEnded: () => boolean, signal: AbortSignal) {
  const deadline = Date.now() + START_MS;
  while (!hasEnded() && Date.now() < deadline) {
    if (await engineAnswers()) return true;
    await sleep(500, undefined, { signal });
  }
  return false;
}

async function addComposePlugin(dir: string, task: Task) {
  if (await succeeds('docker', 'compose', 'version')) return;
  const { found } = await findOrFetch(COMPOSE_PROGRAM, task);
  if (!found) return task.progress.warn('There is no Compose plugin here, so only docker-compose is tested.');
  const plugins = join(dir, 'config', 'cli-plugins');
  mkdirSync(plugins, { recursive: true });
  symlinkSync(join(found, 'docker-compose'), join(plugins, 'docker-compose'));
  process.env.DOCKER_CONFIG = join(dir, 'config');
}
