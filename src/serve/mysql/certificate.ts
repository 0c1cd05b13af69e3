import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { createSecureContext, type SecureContext } from 'node:tls';
import { LOOPBACK_NAMES, selfSigned } from '../../cluster/login/certificate.ts';
import { GENERATED_DIR } from '../../cluster/record.ts';
import { UserError } from '../../core/errors.ts';

const FOLDER = join(GENERATED_DIR, 'tls');
const CERTIFICATE_FILE = 'certificate.pem';
const KEY_FILE = 'key.pem';
const EVERY_ADDRESS = ['0.0.0.0', '::'];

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
      code: 'usage',
      place: { file: FOLDER },
      details: [(cause as Error).message],
      fix: 'Delete the folder, and ldk makes a new pair.',
      cause,
    });
  }
}

async function makeFiles(host: string): Promise<Record<string, string>> {
  const names = [...LOOPBACK_NAMES, hostname(), host].filter((name) => !EVERY_ADDRESS.includes(name));
  const { certificate, key } = await selfSigned(names);
  return { [CERTIFICATE_FILE]: certificate, [KEY_FILE]: key, '.gitignore': '*\n' };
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
