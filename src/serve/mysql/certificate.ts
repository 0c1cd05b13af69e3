import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { createSecureContext, type SecureContext } from 'node:tls';
import { GENERATED_DIR } from '../../cluster/record.ts';
import { UserError } from '../../errors.ts';

const FOLDER = join(GENERATED_DIR, 'tls');
const CERTIFICATE_FILE = 'certificate.pem';
const KEY_FILE = 'key.pem';
const DAY_MS = 24 * 60 * 60 * 1000;
const VALID_DAYS = 3650;
const EVERY_ADDRESS = ['0.0.0.0', '::'];
/** X.509's numbers for the kinds of alternative name. */
const [DNS_NAME, IP_ADDRESS] = [2, 7] as const;

interface Identity {
  readonly tls: SecureContext;
  /** For clients to verify the server against. */
  readonly certificatePath: string;
}

/** The project's certificate. It is made on first use and then kept, since clients may have come to trust it. */
export async function loadIdentity(root: string, host: string): Promise<Identity> {
  const dir = join(root, FOLDER);
  const certificatePath = join(dir, CERTIFICATE_FILE);
  if (!existsSync(dir)) await writeFolder(dir, await makeFiles(host));
  try {
    const [cert, key] = await Promise.all([readFile(certificatePath), readFile(join(dir, KEY_FILE))]);
    if (cert.length === 0 || key.length === 0) throw new Error('A file is empty.');
    return { tls: createSecureContext({ cert, key }), certificatePath };
  } catch (cause) {
    throw new UserError(`${CERTIFICATE_FILE} and ${KEY_FILE} are not a certificate and its key.`, {
      place: { file: FOLDER },
      details: [(cause as Error).message],
      fix: 'Delete the folder, and ldk makes a new pair.',
      cause,
    });
  }
}

async function makeFiles(host: string): Promise<Record<string, string>> {
  const { generate } = await import('selfsigned');
  const names = new Set(['localhost', '127.0.0.1', '::1', hostname(), host]);
  const altNames = [...names]
    .filter((name) => !EVERY_ADDRESS.includes(name))
    .map((name) => (isIP(name) ? { type: IP_ADDRESS, ip: name } : { type: DNS_NAME, value: name }));
  const pair = await generate([{ name: 'commonName', value: 'ldk' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    // For clients whose clocks are behind.
    notBeforeDate: new Date(Date.now() - DAY_MS),
    notAfterDate: new Date(Date.now() + VALID_DAYS * DAY_MS),
    extensions: [
      { name: 'basicConstraints', cA: false },
      { name: 'extKeyUsage', serverAuth: true },
      { name: 'subjectAltName', altNames },
    ],
  });
  return { [CERTIFICATE_FILE]: pair.cert, [KEY_FILE]: pair.private, '.gitignore': '*\n' };
}

/** All at once, so that two servers that start together end up with the same pair. */
async function writeFolder(dir: string, files: Record<string, string>): Promise<void> {
  await mkdir(dirname(dir), { recursive: true, mode: 0o700 });
  const draft = await mkdtemp(`${dir}-`);
  try {
    for (const [name, text] of Object.entries(files))
      await writeFile(join(draft, name), text, { mode: 0o600 });
    await rename(draft, dir);
  } catch (error) {
    await rm(draft, { recursive: true });
    if (!existsSync(dir)) throw error;
  }
}
