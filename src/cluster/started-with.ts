import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { digest } from '../core/digest.ts';
import { readJson, writeJson } from '../core/own-files.ts';
import type { Environment } from '../project/config/environment.ts';
import { composeOverrides } from './generated-files.ts';
import { digestSecret, type SecretDigest } from './login/secret-digests.ts';
import { knownSecrets, valuesToHide } from './login/secrets.ts';
import { GENERATED_DIR, recordDir } from './record.ts';
import type { Stack } from './render/stack.ts';
import { stackFiles } from './render/stack-files.ts';
import type { NodeState } from './runtime.ts';
import { isService } from './services/services.ts';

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
  readonly secrets?: readonly SecretDigest[];
}

type Instance = Pick<NodeState, 'name' | 'instance'>;

/** For when the runtime has brought `nodes` in line with the stack. */
export async function recordStart(start: Start, nodes: readonly Instance[]): Promise<void> {
  const { catalogs, sharedSecret } = start.stack;
  const secrets = knownSecrets(
    catalogs.map((catalog) => ({ catalog })),
    start.environment,
  );
  const record: StartRecord = {
    instances: nodes.map(({ instance }) => instance),
    inputs: await inputsOf(start),
    secrets: valuesToHide(secrets).map((value) => digestSecret(value, sharedSecret)),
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
  if (!record || !hasInstances(record, nodes)) return undefined;
  const inputs = await inputsOf(wanted);
  const changed = Object.keys({ ...record.inputs, ...inputs }).filter(
    (name) => record.inputs[name] !== inputs[name],
  );
  return [...new Set(changed.map((name) => name.replace(/^\w+\/etc\//, '')))];
}

export async function secretsOfStart(cluster: Pick<Stack, 'projectId'>): Promise<readonly SecretDigest[]> {
  return (await readJson<StartRecord>(recordPath(cluster)))?.secrets ?? [];
}

/** A snapshot restarts a service as it was. */
function hasInstances({ instances }: StartRecord, nodes: readonly Instance[]): boolean {
  return nodes.every(({ name, instance }) => isService(name) || instances.includes(instance));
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

function recordPath({ projectId }: Pick<Stack, 'projectId'>): string {
  return join(recordDir(projectId), 'started-with.json');
}
