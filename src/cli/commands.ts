import type {
  Command,
  CommandContext,
  Declaration,
  DeclarationGroups,
  OptionsOf,
  Outcome,
} from './command.ts';

type Loader = () => Promise<Command>;

/** Every command, in the order of the help. Its code, and the packages under it, are evaluated only when it runs. */
export const COMMANDS: Readonly<Record<string, Readonly<Record<string, Loader>>>> = {
  Project: {
    init: command(() => import('./commands/init.ts')),
    check: command(() => import('./commands/check.ts')),
    ci: command(() => import('./commands/ci.ts')),
    plugin: command(() => import('./commands/plugin.ts')),
    completion: command(() => import('./commands/completion.ts')),
  },
  Cluster: {
    up: command(() => import('./commands/up.ts')),
    down: command(() => import('./commands/down.ts')),
    status: command(() => import('./commands/status.ts')),
    logs: command(() => import('./commands/logs.ts')),
    env: command(() => import('./commands/env.ts')),
    connect: command(() => import('./commands/connect.ts')),
    reset: command(() => import('./commands/reset.ts')),
    snapshot: command(() => import('./commands/snapshot.ts')),
  },
  Models: {
    plan: command(() => import('./commands/plan.ts')),
    run: command(() => import('./commands/run.ts')),
    migrate: command(() => import('./commands/migrate.ts')),
    diff: command(() => import('./commands/diff.ts')),
    rollback: command(() => import('./commands/rollback.ts')),
    use: command(() => import('./commands/use.ts')),
    environments: command(() => import('./commands/environments.ts')),
    janitor: command(() => import('./commands/janitor.ts')),
    render: command(() => import('./commands/render.ts')),
    rename: command(() => import('./commands/rename.ts')),
    lineage: command(() => import('./commands/lineage.ts')),
    profile: command(() => import('./commands/profile.ts')),
  },
  Quality: {
    test: command(() => import('./commands/test.ts')),
    audit: command(() => import('./commands/audit.ts')),
    lint: command(() => import('./commands/lint.ts')),
  },
  Data: {
    sql: command(() => import('./commands/sql.ts')),
    catalog: command(() => import('./commands/catalog.ts')),
    ingest: command(() => import('./commands/ingest.ts')),
    pull: command(() => import('./commands/pull.ts')),
    scd1: command(() => import('./commands/scd1.ts')),
    scd2: command(() => import('./commands/scd2.ts')),
    locate: command(() => import('./commands/locate.ts')),
  },
  'Semantic layer': {
    query: command(() => import('./commands/query.ts')),
    serve: command(() => import('./commands/serve.ts')),
    mcp: command(() => import('./commands/mcp.ts')),
  },
  Machine: {
    doctor: command(() => import('./commands/doctor.ts')),
    list: command(() => import('./commands/list.ts')),
    prune: command(() => import('./commands/prune.ts')),
  },
};

/** Has the compiler check that a command's code asks only for the options that it declares. */
function command<D extends Declaration>(
  load: () => Promise<{
    declaration: D;
    run: (
      context: CommandContext,
      options: OptionsOf<NoInfer<D>>,
      args: readonly string[],
    ) => Promise<Outcome>;
  }>,
): Loader {
  return load;
}

export function loadCommand(name: string): Promise<Command> {
  const load = Object.values(COMMANDS).find((group) => name in group)?.[name];
  if (!load) throw new Error(`The command ${name} is listed under another name.`);
  return load();
}

/** Loads every command. The build keeps the result as JSON, so that help and parsing load none. */
export async function loadDeclarations(): Promise<DeclarationGroups> {
  const groups: Record<string, Declaration[]> = {};
  for (const [title, group] of Object.entries(COMMANDS))
    groups[title] = await Promise.all(Object.values(group).map(async (load) => (await load()).declaration));
  return groups;
}
