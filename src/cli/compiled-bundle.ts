import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cachedDataVersionTag, setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import { digest } from '../core/digest.ts';
import { compiledCodeDir } from '../core/user-dirs.ts';

// Compiling ldk's own code would be a third of a short command's time, and Node 20 keeps none between runs.

/** New code clears away what was written longer ago, and another install of ldk then compiles once more. */
const STALE_MS = 86_400_000;

/** The exports of a CommonJS bundle, which is compiled once for each build of ldk and of Node. */
export async function loadBundle<Exports>(url: URL): Promise<Exports> {
  const bytes = await readFile(url);
  const kept = join(compiledCodeDir(), await nameFor(bytes));
  const source = `(function (module, require, bundleUrl) {${bytes}\n})`;
  const script = await compile(source, fileURLToPath(url), kept);
  const module = { exports: {} as Exports };
  script.runInThisContext()(module, createRequire(url), url.href);
  return module.exports;
}

/** V8 checks only the source's length and its own version, and crashes on code from another build of Node. */
async function nameFor(bytes: Buffer): Promise<string> {
  const { version, execPath } = process;
  const { size, mtimeMs } = await stat(execPath);
  return digest([crc32(bytes), cachedDataVersionTag(), version, execPath, size, mtimeMs]);
}

/** Code that cannot be read, used or written costs only speed. */
async function compile(source: string, filename: string, kept: string): Promise<Script> {
  const cachedData = await readFile(kept).catch(() => undefined);
  if (cachedData) {
    const script = new Script(source, { filename, cachedData });
    if (script.cachedDataRejected) await rm(kept).catch(() => {});
    return script;
  }
  // V8 otherwise leaves each function until its first call, and so out of what is kept.
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename });
  setFlagsFromString('--lazy');
  await keep(kept, script).catch(() => {});
  return script;
}

async function keep(path: string, script: Script): Promise<void> {
  const dir = dirname(path);
  await mkdir(dir, { recursive: true, mode: 0o700 });
  await writeFile(`${path}.${process.pid}`, script.createCachedData(), { flush: true });
  await rename(`${path}.${process.pid}`, path);
  for (const other of (await readdir(dir)).map((name) => join(dir, name)))
    if (Date.now() - (await stat(other)).mtimeMs > STALE_MS) await rm(other);
}
