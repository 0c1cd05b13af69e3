import { catalogVariables } from '../../cluster/catalog-variables.ts';
import { certificatePath } from '../../cluster/login/login.ts';
import { findRecord } from '../../cluster/record.ts';
import { misuse } from '../../core/errors.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { type Config, loadConfig } from '../../project/config/config.ts';
import { loadEnvironment } from '../../project/config/environment.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { chooseAccess, DEFAULT_MYSQL_PORT, generatedToken, TOKEN_VARIABLE } from '../../serve/access.ts';
import { duckdbSnippet, type Lake, pyicebergSnippet } from '../../workflows/connect/iceberg-clients.ts';
import { icebergTables } from '../../workflows/connect/iceberg-tables.ts';
import {
  dbtSnippet,
  jdbcSnippet,
  pythonSnippet,
  type Snippet,
  type TrinoAddress,
} from '../../workflows/connect/trino-clients.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import { connect } from '../connect.ts';
import { withWorkspace } from '../workspace.ts';

const CLIENTS = {
  jdbc: "a URL for Trino's JDBC driver, as in DBeaver",
  python: "a connection of Trino's Python client",
  dbt: 'a profile for dbt-trino',
  duckdb: "views over the tables' files, for DuckDB's shell",
  pyiceberg: "a function that opens the tables' files",
  mysql: 'a command that queries the metrics of `ldk serve`',
};

export const declaration = {
  usage: 'connect [client] [table...]',
  summary: 'Print settings to paste into a client',
  arguments: {
    client: Object.keys(CLIENTS).join(', '),
    table: 'for duckdb and pyiceberg, only these models or tables',
  },
  choices: Object.keys(CLIENTS),
  options: [
    { flags: '--env <env>', help: 'whose models duckdb and pyiceberg read' },
    {
      flags: '--mysql-port <port>',
      help: `as given to ldk serve (default: ${DEFAULT_MYSQL_PORT})`,
      type: 'integer',
    },
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(
  context: CommandContext,
  options: Options,
  [client, ...tables]: readonly string[],
): Promise<Outcome> {
  if (client === undefined) {
    const lines = Object.entries(CLIENTS).map(([name, gives]) => `ldk connect ${name.padEnd(9)}  ${gives}`);
    return { text: lines.join('\n'), json: { clients: Object.keys(CLIENTS) } };
  }
  if (tables.length > 0 && client !== 'duckdb' && client !== 'pyiceberg')
    throw misuse(`The settings for ${client} are the same for every table.`, 'Leave out the tables.');
  const config = await loadConfig(findProjectRoot(context.dir));
  const snippets: Readonly<Record<keyof typeof CLIENTS, () => Promise<Snippet>>> = {
    jdbc: async () => jdbcSnippet(await trinoAddress(context, config)),
    python: async () => pythonSnippet(await trinoAddress(context, config)),
    dbt: async () => dbtSnippet(await trinoAddress(context, config)),
    duckdb: async () => duckdbSnippet(await readLake(context, config, tables, options.env)),
    pyiceberg: async () => pyicebergSnippet(await readLake(context, config, tables, options.env)),
    mysql: () => mysqlSnippet(config, options.mysqlPort ?? DEFAULT_MYSQL_PORT),
  };
  const { text, variables, note } = await snippets[client as keyof typeof CLIENTS]();
  // Only what is to be pasted goes to standard output.
  if (note) context.progress.note(note);
  if (variables.length > 0) context.progress.note('First set the secrets, with: eval "$(ldk env)"');
  return { text, json: { client, text, variables } };
}

async function trinoAddress(context: CommandContext, { root, catalog }: Config): Promise<TrinoAddress> {
  const { port, user, login, projectId } = await connect(context, root);
  return { host: '127.0.0.1', port, user, catalog, certificate: login && certificatePath(projectId) };
}

async function readLake(
  context: CommandContext,
  config: Config,
  typed: readonly string[],
  env: string | undefined,
): Promise<Lake> {
  const environment = environmentFrom(env, config, context.progress);
  const tables = await withWorkspace(context, config, (workspace) =>
    icebergTables(workspace, typed, environment),
  );
  return { tables, catalog: config.catalog, variables: await catalogVariables(config.root) };
}

/** On the command line the token would show in the list of processes. */
async function mysqlSnippet({ root }: Config, port: number): Promise<Snippet> {
  const [variables, login] = [loadEnvironment(root), (await findRecord(root))?.login];
  const { host, token } = chooseAccess(undefined, variables, login);
  const isUsers = token !== undefined && !generatedToken(variables, login);
  return {
    text: `${token ? `MYSQL_PWD="$${TOKEN_VARIABLE}" ` : ''}mysql -h ${host} -P ${port} -u ldk`,
    variables: token && !isUsers ? [TOKEN_VARIABLE] : [],
    note: `Start \`ldk serve\` in another terminal.${isUsers ? ` Export your ${TOKEN_VARIABLE} in this one.` : ''}`,
  };
}
