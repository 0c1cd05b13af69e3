import type { Catalog } from '../../project/catalogs/catalog.ts';
import { type Login, loginVariables } from '../../project/catalogs/postgres-login.ts';
import type { Properties } from '../../project/catalogs/properties.ts';
import { variableReference } from '../../project/catalogs/properties.ts';
import type { Stack } from './stack.ts';

// Each `postgres` catalog with no host gets a server of its own, prepared by one script on both runtimes.

export const OFFICIAL_POSTGRES_IMAGE = 'postgres:17';
export const POSTGRES_PORT = 5432;
export const POSTGRES_READY_LINE = 'ready to accept connections';
const NAME_PREFIX = 'postgres-';

export interface PostgresServer {
  /** As status and logs show it. */
  readonly name: string;
  readonly catalog: string;
  /** On the host's loopback address. */
  readonly port: number;
  readonly image: string;
  /** The names of the environment variables that hold these. */
  readonly login: Login;
}

export function postgresServers(stack: Pick<Stack, 'catalogs' | 'sparePorts'>): PostgresServer[] {
  return stack.catalogs.flatMap((catalog) =>
    catalog.kind === 'postgres'
      ? {
          name: postgresName(catalog),
          catalog: catalog.name,
          port: stack.sparePorts?.[postgresName(catalog)] ?? POSTGRES_PORT,
          image: catalog.image ?? OFFICIAL_POSTGRES_IMAGE,
          login: loginVariables(catalog.name),
        }
      : [],
  );
}

export function postgresName({ name }: Pick<Catalog, 'name'>): string {
  return NAME_PREFIX + name;
}

export function postgresCatalog(node: string): string {
  return node.slice(NAME_PREFIX.length);
}

export function isPostgres(node: string): boolean {
  return node.startsWith(NAME_PREFIX);
}

export function postgresProperties(catalog: string, address: string): Properties {
  const { user, password, database } = loginVariables(catalog);
  return {
    'connector.name': 'postgresql',
    'connection-url': `jdbc:postgresql://${address}/${variableReference(database)}`,
    'connection-user': variableReference(user),
    'connection-password': variableReference(password),
    // Otherwise a fixture's array column would be stored and never seen.
    'postgresql.array-mapping': 'AS_ARRAY',
  };
}

/**
 * A shell script that creates $PGDATA if need be, and makes the login work. It runs before every start, so
 * that a password can change while the data stays. Values enter SQL as hex, so they need no quoting.
 * The user's and the database's names hold only letters, digits, dashes and underscores.
 */
export function prepareScript({ login: { user, password, database } }: PostgresServer): string {
  return `set -e
if [ ! -d "$PGDATA" ]; then
  rm -rf "$PGDATA.new"
  initdb --pgdata "$PGDATA.new" --username postgres --encoding UTF8 --locale C --auth trust >/dev/null
  echo 'host all all all scram-sha-256' >"$PGDATA.new/pg_hba.conf"
  mv "$PGDATA.new" "$PGDATA"
fi
run() { postgres --single -c exit_on_error=on -c password_encryption=scram-sha-256 -c log_min_error_statement=panic -c log_error_verbosity=terse -c log_checkpoints=off "$1" >/dev/null; }
hex=$(printf %s "$${password}" | od -An -v -tx1 | tr -d ' \\n')
run postgres <<SQL
DO 'BEGIN IF to_regrole(''"$${user}"'') IS NULL THEN CREATE ROLE "$${user}"; END IF; END'
DO 'BEGIN EXECUTE format(''ALTER ROLE "$${user}" SUPERUSER LOGIN PASSWORD %L'', convert_from(decode(''$hex'', ''hex''), ''UTF8'')); END'
SQL
run "$${database}" </dev/null 2>/dev/null || echo "CREATE DATABASE \\"$${database}\\"" | run postgres
`;
}

/** With no socket file, whose usual folder only the system's own server may write to. */
export function serverArguments(address: string, port: number): string[] {
  const settings = [
    `listen_addresses=${address}`,
    `port=${port}`,
    'unix_socket_directories=',
    'timezone=UTC',
  ];
  return settings.flatMap((setting) => ['-c', setting]);
}
