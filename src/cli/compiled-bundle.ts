import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cachedDataVersionTag, setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import { compiledCodeDir } from '../cluster/user-dirs.ts';

// Compiling ldk's own code would be a third of a short command's time, and Node 20 keeps none between runs.

/** A new build's code clears away what is older than this. */
const STALE_MS = 3_600_000;

/** The exports of a CommonJS bundle, which is compiled once for each build and each V8. */
export async function loadBundle<Exports>(url: URL): Promise<Exports> {
  const bytes = await readFile(url);
  // Of the source, V8 itself compares only the length.
  const kept = join(compiledCodeDir(), `${crc32(bytes)}-${cachedDataVersionTag()}`);
  const source = `(function (module, require, bundleUrl) {${bytes}\n})`;
  const script = await compile(source, fileURLToPath(url), kept);
  const module = { exports: {} as Exports };
  script.runInThisContext()(module, createRequire(url), url.href);
  return module.exports;
}

/** Code that cannot be read, used or written costs only speed. */
async function compile(source: string, filename: string, kept: string): Promise<Script> {
  const cachedData = await readFile(kept).catch(() => undefined);
  if (cachedData) return new Script(source, { filename, cachedData });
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
