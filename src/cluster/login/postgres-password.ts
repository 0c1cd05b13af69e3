import { digest } from '../../core/digest.ts';
import { DEFAULT_PASSWORD_VARIABLE } from '../../project/catalogs/postgres-login.ts';
import type { Environment } from '../../project/config/environment.ts';
import type { ClusterRecord } from '../record.ts';

/** Unless the user sets one, the password is as private as the cluster's shared secret, and lasts as long. */
export function withPostgresPassword(environment: Environment, { sharedSecret }: ClusterRecord): Environment {
  const password =
    environment[DEFAULT_PASSWORD_VARIABLE] || digest([sharedSecret, DEFAULT_PASSWORD_VARIABLE]);
  return { ...environment, [DEFAULT_PASSWORD_VARIABLE]: password };
}
