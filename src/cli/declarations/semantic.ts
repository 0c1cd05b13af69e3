import type { Declaration } from '../command.ts';
import { queryCommand } from './query.ts';

export const semanticCommands: readonly Declaration[] = [
  queryCommand,
  {
    usage: 'serve [env]',
    summary: 'Serve the semantic layer, read-only, with a web page',
    options: [
      { flags: '--port <port>', help: 'for REST, GraphQL and the page (default: 8000)', type: 'integer' },
      { flags: '--mysql-port <port>', help: 'for MySQL clients (default: 3307)', type: 'integer' },
      { flags: '--host <address>', help: 'where to listen; beyond 127.0.0.1 it needs LDK_API_TOKEN' },
    ],
    load: () => import('../commands/serve.ts'),
  },
  {
    usage: 'mcp [env]',
    summary: 'Give an AI assistant the project as MCP tools, over standard input and output',
    load: async (program) => (await import('../commands/mcp.ts')).mcpOf(program.version() ?? ''),
  },
];
