import { once } from 'node:events';
import { connectLocal } from '../../cluster/connect.ts';
import { findRecord } from '../../cluster/record.ts';
import { UserError } from '../../core/errors.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { loadConfig } from '../../project/config/config.ts';
import { loadEnvironment } from '../../project/config/environment.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { EMPTY_LAYER } from '../../semantic/layer.ts';
import {
  chooseAccess,
  DEFAULT_MYSQL_PORT,
  generatedToken,
  isLoopback,
  TOKEN_VARIABLE,
  withoutBrackets,
} from '../../serve/access.ts';
import { type Backend, openBackend } from '../../serve/backend.ts';
import { exampleCall } from '../../serve/example-call.ts';
import { explainListenFailure } from '../../serve/http/listen-failure.ts';
import { listenHttp } from '../../serve/http/server.ts';
import { listenMysql } from '../../serve/mysql/server.ts';
import { API_PATH } from '../../serve/rest/links.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import { connectOptions } from '../connect.ts';
import * as common from '../options/common.ts';
import { paint } from '../terminal/colour.ts';
import { reportError } from '../terminal/report-error.ts';

export const declaration = {
  usage: 'serve [env]',
  summary: 'Serve the semantic layer over REST, GraphQL and MySQL, with a web page',
  arguments: common.environmentArgument,
  options: [
    { flags: '--port <port>', help: 'for REST, GraphQL and the page (default: 8000)', type: 'integer' },
    { flags: '--mysql-port <port>', help: 'for MySQL clients (default: 3307)', type: 'integer' },
    {
      flags: '--host <address>',
      help: 'where to listen; beyond this machine it needs LDK_API_TOKEN (default: 127.0.0.1)',
    },
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

const DEFAULT_PORT = 8000;

export async function run(
  context: CommandContext,
  options: Options,
  args: readonly string[],
): Promise<Outcome> {
  const config = await loadConfig(findProjectRoot(context.dir));
  const [variables, login] = [loadEnvironment(config.root), (await findRecord(config.root))?.login];
  const access = chooseAccess(options.host, variables, login);
  const needsToken = access.token !== undefined;
  const backend = openBackend(config, environmentFrom(args[0], config, context.progress), {
    onStatement: connectOptions(context).onStatement,
    isOpen: !needsToken,
  });
  const shared = { ...access, backend, reportBug: (error: unknown) => reportError(error, { json: false }) };
  const opened: { close(): Promise<void> }[] = [backend];
  try {
    const { port = DEFAULT_PORT, mysqlPort = port === 0 ? 0 : DEFAULT_MYSQL_PORT } = options;
    const http = await listenHttp({ ...shared, port }).catch(
      explainListenFailure(access.host, port, '--port'),
    );
    opened.push(http);
    const mysql = await listenMysql({ ...shared, port: mysqlPort }).catch(
      explainListenFailure(access.host, mysqlPort, '--mysql-port'),
    );
    opened.push(mysql);
    if (!isLoopback(access.host)) {
      context.progress.warn(
        `Other machines can reach ${access.host}, and HTTP carries the token unencrypted.`,
      );
    }
    const layer = (await backend.published())?.layer ?? EMPTY_LAYER;
    await warnOfGaps(context, backend);
    const announcement = {
      environment: backend.environment,
      url: http.url,
      mysql: {
        host: withoutBrackets(new URL(http.url).hostname),
        port: mysql.port,
        certificate: mysql.certificatePath,
        needsToken,
      },
      example: exampleCall(http.url, layer, needsToken),
    };
    await announce(context, announcement, generatedToken(variables, login));
    if (!context.signal.aborted) await once(context.signal, 'abort');
    throw context.signal.reason;
  } finally {
    // The backend goes first, so that a waiting client hears why its query ended.
    for (const each of opened) await each.close();
  }
}

/** The server starts anyway, and works as soon as they are mended. */
async function warnOfGaps({ progress, signal }: CommandContext, backend: Backend): Promise<void> {
  try {
    await connectLocal(backend.config.root, { signal });
    await backend.current();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    progress.warn(`${error.message} ${error.fix}`);
  }
}

interface Announcement {
  readonly environment: string;
  readonly url: string;
  readonly mysql: {
    readonly host: string;
    readonly port: number;
    readonly certificate: string;
    readonly needsToken: boolean;
  };
  readonly example: string;
}

/** Only the page's link shows a token, and only one that ldk generated. */
function announce(context: CommandContext, announcement: Announcement, token?: string): Promise<void> {
  if (context.json) return context.write(`${JSON.stringify(announcement)}\n`);
  const { environment, url, mysql, example } = announcement;
  const addresses = [
    ['Web page', token ? url.replace('//', `//ldk:${token}@`) : url],
    ['REST', `${url}${API_PATH}`],
    ['OpenAPI', `${url}/openapi.yaml`],
    ['GraphQL', `${url}/graphql`],
    ['MySQL', `mysql -h ${mysql.host} -P ${mysql.port}${mysql.needsToken ? ' -p' : ''}`],
  ] as const;
  const lines = [
    `Serving ${paint('bold', environment)}, read-only. Ctrl-C stops it.`,
    ...addresses.map(([name, address]) => `  ${name.padEnd(9)} ${paint('cyan', address)}`),
    `  ${''.padEnd(9)} ${paint('dim', `Its TLS certificate is ${mysql.certificate}`)}`,
    '',
    'Try it:',
    ...(token ? [`  eval "$(ldk env)"  # sets ${TOKEN_VARIABLE}, which is also MySQL's password`] : []),
    `  ${example}`,
  ];
  return context.write(`${lines.join('\n')}\n`);
}
