import { readdir, readFile, readlink } from 'node:fs/promises';
import { execa } from 'execa';

const LISTENING = '0A';

/** Such as "nginx (pid 412)". The system hides other users' processes, so there may be no answer. */
export function listeningProcess(port: number): Promise<string | undefined> {
  return (process.platform === 'linux' ? fromProc(port) : fromLsof(port)).catch(() => undefined);
}

async function fromProc(port: number): Promise<string | undefined> {
  const tables = await Promise.all(
    ['tcp', 'tcp6'].map((name) => readFile(`/proc/net/${name}`, 'utf8').catch(() => '')),
  );
  const address = `:${port.toString(16).toUpperCase().padStart(4, '0')}`;
  const sockets = tables
    .flatMap((table) => table.split('\n'))
    .map((line) => line.trim().split(/\s+/))
    .filter(([, local, , state]) => local?.endsWith(address) && state === LISTENING)
    .map((fields) => `socket:[${fields[9]}]`);
  for (const pid of (await readdir('/proc')).filter((name) => /^\d+$/.test(name))) {
    const descriptors = await readdir(`/proc/${pid}/fd`).catch(() => []);
    const targets = await Promise.all(
      descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => '')),
    );
    if (!targets.some((target) => sockets.includes(target))) continue;
    return `${(await readFile(`/proc/${pid}/comm`, 'utf8')).trim()} (pid ${pid})`;
  }
  return undefined;
}

async function fromLsof(port: number): Promise<string | undefined> {
  const { stdout } = await execa('lsof', ['-nP', `-iTCP:${port}`, '-sTCP:LISTEN', '-Fpc'], {
    timeout: 3_000,
  });
  const [, pid, command] = /^p(\d+)\nc(.+)/.exec(stdout) ?? [];
  return pid && `${command} (pid ${pid})`;
}
