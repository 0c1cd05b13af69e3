import { stringify } from 'yaml';

/** Text to paste into a client. It names secrets, and holds none. */
export interface Snippet {
  readonly text: string;
  /** The variables of `ldk env` that it needs. */
  readonly variables: readonly string[];
  /** What to do with it. */
  readonly note?: string;
}

export interface TrinoAddress {
  readonly host: string;
  readonly port: number;
  readonly user: string;
  readonly catalog: string;
  /** Its path, if the cluster has a login. */
  readonly certificate: string | undefined;
}

const PASSWORD = 'TRINO_PASSWORD';

/** The driver refuses a user that is both in the URL and in a tool's own field. `sessionUser` works either way. */
export function jdbcSnippet({ host, port, user, catalog, certificate }: TrinoAddress): Snippet {
  const url = `jdbc:trino://${host}:${port}/${catalog}`;
  if (!certificate) return { text: `${url}?sessionUser=${user}`, variables: [] };
  return {
    text: `${url}?SSL=true&SSLTrustStorePath=${encodeURIComponent(certificate).replaceAll('%2F', '/')}`,
    variables: [PASSWORD],
    note: `Log in as ${user}, with the password in ${PASSWORD}.`,
  };
}

export function pythonSnippet({ host, port, user, catalog, certificate }: TrinoAddress): Snippet {
  const settings = Object.entries({ host, port, user, catalog, timezone: 'UTC' }).map(
    ([name, value]) => `${name}=${JSON.stringify(value)}`,
  );
  const login = [
    'http_scheme="https"',
    `auth=trino.auth.BasicAuthentication(${JSON.stringify(user)}, os.environ["${PASSWORD}"])`,
    `verify=${JSON.stringify(certificate)}`,
  ];
  const lines = [
    ...(certificate ? ['import os'] : []),
    'import trino',
    '',
    'connection = trino.dbapi.connect(',
    ...[...settings, ...(certificate ? login : [])].map((setting) => `    ${setting},`),
    ')',
  ];
  return {
    text: lines.join('\n'),
    variables: certificate ? [PASSWORD] : [],
    note: 'It needs `pip install trino`.',
  };
}

export function dbtSnippet({ host, port, user, catalog, certificate }: TrinoAddress): Snippet {
  // dbt-trino calls a login by password `ldap`.
  const login = certificate
    ? { method: 'ldap', password: `{{ env_var('${PASSWORD}') }}`, cert: certificate }
    : { method: 'none' };
  const local = {
    type: 'trino',
    host,
    port,
    user,
    ...login,
    database: catalog,
    schema: 'dbt',
    threads: 4,
    timezone: 'UTC',
  };
  return {
    text: stringify(
      { ldk: { target: 'local', outputs: { local } } },
      { version: '1.1', lineWidth: 0 },
    ).trimEnd(),
    variables: certificate ? [PASSWORD] : [],
    note: 'Add it to profiles.yml, and run dbt with `--profile ldk`. It needs `pip install dbt-trino`.',
  };
}
