import { join } from 'node:path';
import { execa } from 'execa';

/** Writes a private CA, and a certificate of its for 127.0.0.1, into `dir`. Gives their paths. */
export async function issueCertificates(dir: string) {
  const issue = (name: string, ...more: string[]) =>
    execa(
      'openssl',
      [
        ...['req', '-x509', '-nodes', '-days', '2', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256'],
        ...['-subj', `/CN=test ${name}`, '-keyout', `${name}.key`, '-out', `${name}.pem`, ...more],
      ],
      { cwd: dir },
    );
  await issue('ca');
  await issue(
    'server',
    ...['-CA', 'ca.pem', '-CAkey', 'ca.key'],
    ...['-addext', 'subjectAltName=IP:127.0.0.1', '-addext', 'basicConstraints=CA:FALSE'],
  );
  return { ca: join(dir, 'ca.pem'), cert: join(dir, 'server.pem'), key: join(dir, 'server.key') };
}
