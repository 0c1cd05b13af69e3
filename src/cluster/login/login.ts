import { randomBytes, randomUUID } from 'node:crypto';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { digest } from '../../core/digest.ts';
import { recordDir } from '../record.ts';
import type { Login } from '../render/stack.ts';
import { LOOPBACK_NAMES, selfSigned } from './certificate.ts';

export async function newLogin(): Promise<Login> {
  return { password: randomBytes(24).toString('hex'), ...(await selfSigned(LOOPBACK_NAMES)) };
}

/** What `ldk serve` asks for. It gives only reading, so the password cannot be worked out from it. */
export function serveToken({ password }: Login): string {
  return digest([password, 'serve']);
}

/** For other clients to verify the coordinator against. It stays put when the project moves. */
export function certificatePath(projectId: string): string {
  return join(recordDir(projectId), 'certificate.pem');
}

export function writeCertificate(projectId: string, { certificate }: Login): Promise<void> {
  return writeFile(certificatePath(projectId), `${certificate}\n`);
}

/** The path of a file with the authorities of `bundle` and the cluster's certificate. */
export async function extendBundle(
  projectId: string,
  { certificate }: Login,
  bundle: string,
): Promise<string> {
  const path = join(recordDir(projectId), 'authorities.pem');
  // It may name a folder of authorities.
  const trusted = await readFile(bundle, 'utf8').catch(() => rootCertificates.join('\n'));
  const draft = `${path}.${randomUUID()}`;
  await writeFile(draft, trusted.includes(certificate) ? trusted : `${trusted}\n${certificate}\n`);
  await rename(draft, path);
  return path;
}
