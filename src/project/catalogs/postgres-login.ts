import { ownVariable } from './variables.ts';

/** Holds the password of the servers whose catalogs set none. */
export const DEFAULT_PASSWORD_VARIABLE = 'LDK_POSTGRES_PASSWORD';

export type Login = Readonly<Record<'user' | 'password' | 'database', string>>;

export function loginVariables(catalog: string): Login {
  return {
    user: ownVariable('setting', catalog, 'user'),
    password: ownVariable('secret', catalog, 'password'),
    database: ownVariable('setting', catalog, 'database'),
  };
}
