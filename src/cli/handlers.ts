import type { Command } from 'commander';
import type { Handler } from './command.ts';

/** Each handler types its own options: the camelCase names of its flags. */
type Loader = (program: Command) => Promise<{ run: Handler<never> }>;

/** By command. Its code, and the packages under it, are evaluated only when it runs. */
export const HANDLERS: Readonly<Record<string, Loader>> = {
  audit: () => import('./commands/audit.ts'),
  check: () => import('./commands/check.ts'),
  completion: async (program) => (await import('./commands/completion.ts')).completionOf(program),
  down: () => import('./commands/down.ts'),
  env: () => import('./commands/env.ts'),
  environments: () => import('./commands/environments.ts'),
  ingest: () => import('./commands/ingest.ts'),
  init: () => import('./commands/init.ts'),
  janitor: () => import('./commands/janitor.ts'),
  lineage: () => import('./commands/lineage.ts'),
  lint: () => import('./commands/lint.ts'),
  logs: () => import('./commands/logs.ts'),
  mcp: async (program) => (await import('./commands/mcp.ts')).mcpOf(program.version() ?? ''),
  migrate: () => import('./commands/migrate.ts'),
  plan: () => import('./commands/plan.ts'),
  query: () => import('./commands/query.ts'),
  render: () => import('./commands/render.ts'),
  reset: () => import('./commands/reset.ts'),
  rollback: () => import('./commands/rollback.ts'),
  run: () => import('./commands/run.ts'),
  scd1: () => import('./commands/scd1.ts'),
  scd2: () => import('./commands/scd2.ts'),
  serve: () => import('./commands/serve.ts'),
  snapshot: () => import('./commands/snapshot.ts'),
  sql: () => import('./commands/sql.ts'),
  status: () => import('./commands/status.ts'),
  test: () => import('./commands/test.ts'),
  up: () => import('./commands/up.ts'),
};
