import { existsSync } from 'node:fs';
import { UserError } from '../../core/errors.ts';
import { withLock } from '../../core/lock.ts';
import { loadConfig } from '../../project/config/config.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import type { SnapshotRequest } from '../../workflows/snapshot/save.ts';
import {
  deleteSnapshot,
  existingFolder,
  listSnapshots,
  snapshotFolder,
} from '../../workflows/snapshot/store.ts';
import type { CommandContext, Declaration, Outcome } from '../command.ts';
import { connectOptions } from '../connect.ts';
import { savedText, sizeText, snapshotJson, snapshotsText } from '../reports/snapshot.ts';
import { confirm } from '../terminal/prompt.ts';

export const declaration = {
  usage: 'snapshot <action> [name]',
  summary: "Save, restore, list or delete copies of the cluster's data and state",
  arguments: { action: 'what to do', name: "the snapshot's name (default for save: the time)" },
  choices: ['save', 'restore', 'list', 'delete'],
} as const satisfies Declaration;

type Action = (context: CommandContext, root: string, name: string) => Promise<Outcome>;

export async function run(
  context: CommandContext,
  _options: object,
  [action, name]: readonly string[],
): Promise<Outcome> {
  const root = findProjectRoot(context.dir);
  if (action === 'list') return list(root, name);
  const chosen = name ?? (action === 'save' ? nameFromClock() : undefined);
  if (chosen === undefined) {
    throw new UserError(`\`ldk snapshot ${action}\` needs the snapshot's name.`, {
      code: 'usage',
      fix: '`ldk snapshot list` shows the names.',
      exitCode: 2,
    });
  }
  const act: Action = action === 'save' ? save : action === 'restore' ? restore : remove;
  return withLock(root, { ...context, command: `snapshot ${action}` }, () => act(context, root, chosen));
}

async function list(root: string, name: string | undefined): Promise<Outcome> {
  if (name !== undefined)
    throw new UserError('`ldk snapshot list` takes no name.', {
      code: 'usage',
      fix: 'Leave it out.',
      exitCode: 2,
    });
  const snapshots = await listSnapshots(root);
  return { text: snapshotsText(snapshots), json: snapshots.map(snapshotJson) };
}

async function save(context: CommandContext, root: string, name: string): Promise<Outcome> {
  const folder = snapshotFolder(root, name);
  if (existsSync(folder.dir) && !(await confirm(context, `Replace the snapshot '${name}'?`)))
    return declined('saved');
  const { saveSnapshot } = await import('../../workflows/snapshot/save.ts');
  const snapshot = await saveSnapshot(await requestFrom(context, root), folder);
  return {
    text: `Saved the snapshot '${name}' (${sizeText(snapshot)}).`,
    json: { saved: true, ...snapshotJson(snapshot) },
  };
}

async function restore(context: CommandContext, root: string, name: string): Promise<Outcome> {
  const folder = await existingFolder(root, name);
  const { prepareRestore } = await import('../../workflows/snapshot/restore.ts');
  const prepared = await prepareRestore(await requestFrom(context, root), folder);
  const { snapshot, restarts } = prepared;
  const question = `Replace every table in the local catalogs, and the state, with '${name}' of ${savedText(snapshot)}?`;
  if (!(await confirm(context, restarts ? `${question} The cluster restarts.` : question)))
    return declined('restored');
  await prepared.run();
  return {
    text: `Restored the snapshot '${name}'. ${restarts ? 'The cluster is ready.' : '`ldk up` starts the cluster.'}`,
    json: { restored: true, running: restarts, ...snapshotJson(snapshot) },
  };
}

async function remove(context: CommandContext, root: string, name: string): Promise<Outcome> {
  const folder = await existingFolder(root, name);
  if (!(await confirm(context, `Delete the snapshot '${name}'?`))) return declined('deleted');
  await deleteSnapshot(root, folder);
  return { text: `Deleted the snapshot '${name}'.`, json: { deleted: true, name } };
}

async function requestFrom(context: CommandContext, root: string): Promise<SnapshotRequest> {
  return { config: await loadConfig(root), progress: context.progress, ...connectOptions(context) };
}

function declined(key: string): Outcome {
  return { text: 'Nothing was changed.', json: { [key]: false } };
}

/** Such as 2026-03-01-093000, in UTC. */
function nameFromClock(): string {
  return new Date().toISOString().slice(0, 19).replace('T', '-').replaceAll(':', '');
}
