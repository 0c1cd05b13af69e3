import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { digest } from '../digest.ts';
import type { Environment } from '../project/environment.ts';
import { isPostgres } from '../stack/postgres.ts';
import type { Stack } from '../stack/stack.ts';
import { stackFiles } from '../stack/stack-files.ts';
import { composeOverrides } from './generated-files.ts';
import { readJson, writeJson } from './own-files.ts';
import { GENERATED_DIR, recordDir } from './record.ts';
import type { NodeState } from './runtime.ts';
import { knownSecrets } from './secrets.ts';

// The generated files do not say what is running: they are written before a start that may fail, and hold no secret.

/** All that decides what the nodes are given. */
export interface Start {
  readonly root: string;
  readonly stack: Stack;
  readonly environment: Environment;
}

interface StartRecord {
  readonly instances: readonly string[];
  /** Digests, by a file's path or another name that a user can read. */
  readonly inputs: Readonly<Record<string, string>>;
}

type Instance = Pick<NodeState, 'name' | 'instance'>;

/** For when the runtime has brought `nodes` in line with the stack. */
export async function recordStart(start: Start, nodes: readonly Instance[]): Promise<void> {
  const record: StartRecord = {
    instances: nodes.map(({ instance }) => instance),
    inputs: await inputsOf(start),
  };
  const path = recordPath(start.stack);
  // Most starts change nothing, and a write waits for the disk.
  if (digest([await readJson(path)]) !== digest([record])) await writeJson(path, record);
}

/** The names of what differs from what `nodes` were given. Undefined if one of them started unrecorded. */
export async function changesSinceStart(
  wanted: Start,
  nodes: readonly Instance[],
): Promise<string[] | undefined> {
  const record = await readJson<StartRecord>(recordPath(wanted.stack));
  // A snapshot restarts a PostgreSQL as it was.
  const isRecorded = ({ name, instance }: Instance): boolean =>
    isPostgres(name) || Boolean(record?.instances.includes(instance));
  if (!record || !nodes.every(isRecorded)) return undefined;
  const inputs = await inputsOf(wanted);
  const changed = Object.keys({ ...record.inputs, ...inputs }).filter(
    (name) => record.inputs[name] !== inputs[name],
  );
  return [...new Set(changed.map((name) => name.replace(/^\w+\/etc\//, '')))];
}

async function inputsOf({ root, stack, environment }: Start): Promise<StartRecord['inputs']> {
  const overrides = stack.install.runtime === 'docker' ? composeOverrides(root) : [];
  const inputs: [string, unknown][] = Object.entries(stackFiles(stack, overrides));
  for (const path of overrides)
    inputs.push([join(GENERATED_DIR, path), await readFile(join(root, GENERATED_DIR, path), 'utf8')]);
  for (const catalog of stack.catalogs) {
    const values = knownSecrets([{ catalog }], environment);
    if (Object.keys(values).length > 0) inputs.push([`the variables of ${catalog.name}`, values]);
  }
  return Object.fromEntries(inputs.map(([name, value]) => [name, digest([stack.sharedSecret, value])]));
}

function recordPath({ projectId }: Stack): string {
  return join(recordDir(projectId), 'started-with.json');
}
