import { existsSync } from 'node:fs';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { quoteSchema } from '../../core/sql/names.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';
import { stopStatements } from '../../core/trino/stop-statements.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { OWN_SCHEMA_PREFIX } from '../../project/models/model.ts';
import { catalogConnectors } from './warehouse.ts';

interface Cluster {
  readonly trino: Trino;
  readonly projectId: string;
}

/** It holds the state of both builds, and exists for as long as the cluster may hold anything of theirs. */
export function rehearsalFolder(root: string): string {
  return join(root, '.state', 'rehearsal');
}

/** How the name of each of a rehearsal's schemas starts, and the source of each of its statements. */
export function rehearsalMark(projectId: string): string {
  return `${OWN_SCHEMA_PREFIX}rehearsal_${projectId}_`;
}

/** Before a rehearsal writes to that catalog. */
export async function noteCatalog(root: string, catalog: string): Promise<void> {
  await mkdir(notesFolder(root), { recursive: true });
  await writeFile(join(notesFolder(root), encodeURIComponent(catalog)), '');
}

/** Removes all that a rehearsal made, also one that was killed. The caller holds the project's lock. */
export async function clearRehearsal(root: string, { trino, projectId }: Cluster): Promise<void> {
  if (!existsSync(notesFolder(root))) return;
  const mark = rehearsalMark(projectId);
  await stopStatements(trino, mark);
  const running = await catalogConnectors(trino);
  const noted = (await readdir(notesFolder(root))).map(decodeURIComponent);
  for (const catalog of noted.filter((name) => running.has(name))) {
    const { rows } = await trino.query(`SHOW SCHEMAS FROM ${quoteIdentifier(catalog)}`);
    for (const schema of rows.map(([name]) => String(name)).filter((name) => name.startsWith(mark)))
      await trino.query(`DROP SCHEMA ${quoteSchema({ catalog, schema })} CASCADE`);
  }
  await rm(rehearsalFolder(root), { recursive: true });
}

function notesFolder(root: string): string {
  return join(rehearsalFolder(root), 'catalogs');
}
