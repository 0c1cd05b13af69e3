import { composeFile, composeProject } from './compose-file.ts';
import { etcFiles, type Files, generated } from './etc-files.ts';
import type { Role, Stack } from './stack.ts';

export const COMPOSE_FILE = 'docker-compose.yml';
export const ROLES: readonly Role[] = ['coordinator', 'worker'];

/** Everything that ldk generates, by path under `.ldk`. `overrides` are Compose files, relative to it. */
export function stackFiles(stack: Stack, overrides: readonly string[]): Files {
  const etc = ROLES.flatMap((role) =>
    Object.entries(etcFiles(stack, role)).map(([path, text]) => [`${role}/etc/${path}`, text]),
  );
  if (stack.install.runtime === 'native') return Object.fromEntries(etc);
  return {
    ...Object.fromEntries(etc),
    [COMPOSE_FILE]: composeFile(stack, stack.install),
    // With this, a plain `docker compose` in the folder works on the same containers as ldk.
    '.env': generated(stack, [
      `COMPOSE_PROJECT_NAME=${composeProject(stack.projectId)}`,
      'COMPOSE_PATH_SEPARATOR=:',
      `COMPOSE_FILE=${[COMPOSE_FILE, ...overrides].join(':')}`,
    ]),
  };
}
