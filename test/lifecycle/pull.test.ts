import { createHash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { create } from 'tar';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findEngine } from '../../src/cluster/docker/engine.ts';
import { ensureImage } from '../../src/cluster/docker/pull.ts';
import { type Progress, silentProgress } from '../../src/core/progress.ts';
import { failedUp } from '../support/cluster-commands.ts';
import { docker, hasDocker } from '../support/docker.ts';
import { listen } from '../support/listener.ts';
import { newProject } from '../support/project-folder.ts';

const MANIFEST = 'application/vnd.docker.distribution.manifest.v2+json';
const digestOf = (bytes: Buffer) => `sha256:${createHash('sha256').update(bytes).digest('hex')}`;

// Docker Desktop's engine lives in a virtual machine, which cannot see a registry on the host's loopback.
describe.skipIf(!hasDocker || process.platform !== 'linux')('pulling with a real engine', () => {
  test('shows progress, and only the first time', async () => {
    const image = `${await registry()}/trino:476`;
    onTestFinished(async () => void (await docker('image', 'rm', image)));
    const updates: string[] = [];
    const progress: Progress = {
      ...silentProgress,
      step: (_, work) => work({ update: (text) => updates.push(text) }),
    };
    const pull = async () =>
      ensureImage(await findEngine(), image, undefined, { progress, signal: AbortSignal.timeout(60_000) });
    await pull();
    expect(updates.some((text) => /^[0-3] of 4 MB$/.test(text))).toBe(true);
    expect(updates.at(-1)).toBe('4 of 4 MB');
    updates.length = 0;
    await pull();
    expect(updates).toEqual([]);
  });

  test.each([
    ['a tag that does not exist', 'trino:999', /manifest unknown|not found/],
    ['a layer that fails after the pull has begun', 'damaged:476', /verification failed|digest/],
    ['a registry that wants a login', 'private:476', /denied|unauthorized/],
  ])('names the image and the cause for %s', async (_, name, cause) => {
    const image = `${await registry()}/${name}`;
    const error = await failedUp(newProject({ 'ldk.yaml': `trino:\n  image: ${image}\n` }));
    expect(error).toMatchObject({
      message: `The image ${image} could not be pulled.`,
      file: 'ldk.yaml',
      line: 2,
    });
    expect(error.details.join()).toMatch(cause);
  });
});

/** Serves one image of 4 MB under the tag 476. Returns its address. */
async function registry() {
  const { root } = newProject({ filler: randomBytes(4_000_000) });
  const archive = await create({ cwd: root }, ['filler']).concat();
  const layer = gzipSync(archive);
  const rootfs = { type: 'layers', diff_ids: [digestOf(archive)] };
  const config = Buffer.from(
    JSON.stringify({ os: 'linux', architecture: process.arch === 'x64' ? 'amd64' : 'arm64', rootfs }),
  );
  const describeBlob = (type: string, bytes: Buffer) => ({
    mediaType: `application/vnd.docker.${type}`,
    size: bytes.length,
    digest: digestOf(bytes),
  });
  const manifest = Buffer.from(
    JSON.stringify({
      schemaVersion: 2,
      mediaType: MANIFEST,
      config: describeBlob('container.image.v1+json', config),
      layers: [describeBlob('image.rootfs.diff.tar.gzip', layer)],
    }),
  );
  const port = await listen(async ({ url = '' }, response) => {
    const refuse = (status: number, code: string, message: string) =>
      response
        .writeHead(status, { 'Content-Type': 'application/json' })
        .end(JSON.stringify({ errors: [{ code, message }] }));
    if (url === '/v2/') return response.end('{}');
    if (url.includes('/private/')) return refuse(403, 'DENIED', 'access denied');
    if (url.endsWith('/476') || url.endsWith(digestOf(manifest))) {
      const headers = {
        'Content-Type': MANIFEST,
        'Content-Length': manifest.length,
        'Docker-Content-Digest': digestOf(manifest),
      };
      return response.writeHead(200, headers).end(manifest);
    }
    if (url.endsWith(digestOf(config))) return response.end(config);
    if (!url.endsWith(digestOf(layer))) return refuse(404, 'MANIFEST_UNKNOWN', 'manifest unknown');
    response.writeHead(200, { 'Content-Length': layer.length }).write(layer.subarray(0, 2_000_000));
    await sleep(300);
    return response.end(
      url.includes('/damaged/') ? Buffer.alloc(layer.length - 2_000_000) : layer.subarray(2_000_000),
    );
  });
  return `127.0.0.1:${port}`;
}
