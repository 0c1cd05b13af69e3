import { readFileSync, statSync } from 'node:fs';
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
/** A run this long has probably compiled more, and hardly notices the time that keeping it takes. */
const LONG_RUN_MS = 2_000;
/** V8 copies code that does not start at a multiple of eight. */
const CHECKSUM_BYTES = 8;
const [OPENING, CLOSING] = [Buffer.from('(function (module, require, bundleUrl) {'), Buffer.from('\n})')];

/**
 * Gives `use` the exports of a CommonJS bundle in ASCII. The functions that it runs stay compiled for later runs of
 * `command`, which load several times faster than the whole bundle's. Code that cannot be kept costs only speed.
 */
export async function withBundle<Exports, T>(
  url: URL,
  command: string,
  use: (exports: Exports) => Promise<T>,
): Promise<T> {
  // V8 would otherwise forget, during a long run, the functions that only start it.
  setFlagsFromString('--no-flush-bytecode');
  const began = Date.now();
  const bytes = Buffer.concat([OPENING, readFileSync(url), CLOSING]);
  const kept = join(compiledCodeDir(), nameFor(bytes, command));
  const cachedData = await readKept(kept);
  const script = new Script(bytes.toString('latin1'), { filename: fileURLToPath(url), cachedData });
  const module = { exports: {} as Exports };
  script.runInThisContext()(module, createRequire(url), url.href);
  const result = await use(module.exports);
  if (!cachedData || script.cachedDataRejected || Date.now() - began > LONG_RUN_MS)
    await keep(kept, script).catch(() => {});
  return result;
}

/** V8 checks only the source's length and its own version, and crashes on code from another build of Node. */
function nameFor(bytes: Buffer, command: string): string {
  const { version, execPath } = process;
  const { size, mtimeMs } = statSync(execPath);
  return digest([crc32(bytes), command, cachedDataVersionTag(), version, execPath, size, mtimeMs]);
}

/** V8 crashes on damaged code, so each file starts with a checksum of the rest. */
async function readKept(path: string): Promise<Buffer | undefined> {
  const file = await readFile(path).catch(() => Buffer.alloc(0));
  const code = file.subarray(CHECKSUM_BYTES);
  return checksumOf(code).equals(file.subarray(0, CHECKSUM_BYTES)) ? code : undefined;
}

function checksumOf(code: Buffer): Buffer {
  return Buffer.from(crc32(code).toString(16).padStart(CHECKSUM_BYTES, '0'));
}

async function keep(path: string, script: Script): Promise<void> {
  const dir = dirname(path);
  await mkdir(dir, { recursive: true, mode: 0o700 });
  const code = script.createCachedData();
  await writeFile(`${path}.${process.pid}`, [checksumOf(code), code]);
  await rename(`${path}.${process.pid}`, path);
  for (const other of (await readdir(dir)).map((name) => join(dir, name)))
    if (Date.now() - (await stat(other)).mtimeMs > STALE_MS) await rm(other);
}
