import { spawn } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { findRelease } from '../../src/cluster/native/install.ts';
import { describeJavaNeed, javaFor } from '../../src/cluster/native/java.ts';
import { awaitStart, endProcess, isRunning } from '../../src/cluster/native/processes.ts';
import { silentProgress } from '../../src/core/progress.ts';
import { releasesDir } from '../../src/core/user-dirs.ts';
import { projectAt } from '../support/project-folder.ts';
import { onlyCommands, scratchProject, setVariable } from '../support/scratch-project.ts';

/** The mark reaches the command line only if the script puts it there. */
async function started(script) {
  const child = spawn('/bin/sh', ['-c', script], {
    env: { ...process.env, NODE: process.execPath, MARK: 'own-mark' },
  });
  onTestFinished(() => void child.kill());
  const target = { pid: child.pid as number, mark: 'own-mark' };
  await awaitStart(target);
  return target;
}

const IDLE = `exec "$NODE" -e 'setTimeout(() => {}, 60000)' "$MARK"`;

test('a process that is slow to show its command line does not pass for dead', async () => {
  expect(await isRunning(await started(`sleep 0.3; ${IDLE}`))).toBe(true);
});

test('a process that ends at once is not waited for', { timeout: 8000 }, async () => {
  expect(await isRunning(await started('exit 1'))).toBe(false);
});

test('a pid that another process has taken over is never signalled', async () => {
  const { pid } = await started(IDLE);
  await endProcess({ pid, mark: 'earlier-mark' }, 100);
  expect(await isRunning({ pid, mark: 'own-mark' })).toBe(true);
  await endProcess({ pid, mark: 'own-mark' }, 0);
  expect(await isRunning({ pid, mark: 'own-mark' })).toBe(false);
});

test('a Java suits a release only within its range', () => {
  const javas = [11, 25, 17].map((major) => ({ path: `java${major}`, major }));
  expect([476, 434, 460].map((version) => javaFor(version, javas)?.major)).toEqual([25, 17, undefined]);
  expect(describeJavaNeed(476, [])).toBe('needs Java 24 or later; found none');
  expect(describeJavaNeed(434, javas.slice(0, 2))).toBe('needs Java 17 to 22; found 11, 25');
});

// The real tools fetch the releases that the other tests run. These stand-ins fail on demand.
describe('getting Trino', () => {
  const unasked = { version: undefined, image: undefined, etcDir: undefined, home: undefined };
  const find = (request = {}, signal = new AbortController().signal) =>
    findRelease({ ...unasked, ...request }, { progress: silentProgress, signal });
  const condaWith434 = `case "$*" in *=434) mkdir -p "$5/opt/trino-server/lib"; touch "$5/opt/trino-server/lib/trino-main-434.jar";; *) echo "error: no such package"; exit 1;; esac`;
  let java: string;

  beforeEach(() => {
    setVariable('XDG_CACHE_HOME', scratchProject().root);
    setVariable('JAVA_HOME', scratchProject({ release: 'JAVA_VERSION="25.0.1"\n' }).root);
    java = `echo "    java.home = ${scratchProject({ release: 'JAVA_VERSION="17.0.9"\n' }).root}" >&2`;
  });

  test('falls back to an older tested release, and fetches it only once', async () => {
    onlyCommands({ java, conda: condaWith434 });
    expect(await find()).toMatchObject({
      version: 434,
      home: join(releasesDir(), '434'),
      java: { major: 17 },
    });
    onlyCommands({ java });
    expect(await find()).toMatchObject({ version: 434 });
  });

  test('lists what was tried and what to install', async () => {
    onlyCommands({ java, mvn: 'echo "[ERROR] no network"; exit 1' });
    await expect(find({ version: 476 })).rejects.toMatchObject({
      details: [
        'Trino 476: mvn failed: [ERROR] no network',
        'Trino 476: micromamba is not installed',
        'Trino 476: conda is not installed',
      ],
      fix: expect.stringContaining('Maven'),
    });
  });

  test('keeps nothing of an archive that is cut short', async () => {
    const lib = 'trino-server-476/lib';
    const mvn = `mkdir -p src/${lib}; head -c 900000 /dev/urandom >src/${lib}/trino-main-476.jar
tar -C src -cz trino-server-476 | head -c 400000 >trino-server-476.tar.gz`;
    onlyCommands({ java, mvn });
    await expect(find({ version: 476 })).rejects.toMatchObject({
      details: expect.arrayContaining([expect.stringContaining('no usable release')]),
    });
    expect(readdirSync(releasesDir())).toEqual([]);
  });

  test('keeps nothing of an interrupted download, nor of one whose process was killed', async () => {
    projectAt(releasesDir()).write({ '.partial-99999999/half': '' });
    onlyCommands({ java, mvn: 'touch half; exec sleep 60' });
    const interrupt = new AbortController();
    const finding = find({}, interrupt.signal);
    await expect.poll(() => existsSync(join(releasesDir(), `.partial-${process.pid}/half`))).toBe(true);
    interrupt.abort();
    await expect(finding).rejects.toMatchObject({ name: 'AbortError' });
    expect(readdirSync(releasesDir())).toEqual([]);
  });

  test('uses trino.home as it is, and refuses one that holds no release', async () => {
    onlyCommands({ java });
    const place = { file: 'ldk.yaml', line: 2 };
    const value = scratchProject({ 'lib/io.trino_trino-main-480.jar': '' }).root;
    expect(await find({ home: { value, place } })).toMatchObject({
      version: 480,
      home: value,
      java: { major: 25 },
    });
    await expect(find({ home: { value, place }, version: 476 })).rejects.toMatchObject({ place });
    await expect(find({ home: { value: join(value, 'lib'), place } })).rejects.toThrow(
      'There is no Trino 434 or later in',
    );
  });
});
