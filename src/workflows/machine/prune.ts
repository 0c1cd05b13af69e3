import { forgetRecord } from '../../cluster/record.ts';
import { UserError } from '../../core/errors.ts';
import { didYouMean } from '../../core/words.ts';
import { deleteLoadNotes } from '../../engine/load/write/journal.ts';
import { folderFinder } from './find-folder.ts';
import { type KnownProject, readRecords, runtimeOf } from './projects.ts';

/** With no `ids`, those whose folder is surely gone. An id also takes one whose folder is out of reach. */
export function chooseToPrune(projects: readonly KnownProject[], ids: readonly string[]): KnownProject[] {
  if (ids.length === 0)
    return projects.filter(({ folder, state }) => folder === 'gone' && state !== 'unknown');
  return [...new Set(ids)].map((id) => {
    const project = projects.find(({ projectId }) => projectId === id);
    if (!project) {
      const known = projects.map(({ projectId }) => projectId);
      throw new UserError(`No project has the id ${id}.`, {
        code: 'not-found',
        fix: `${didYouMean(id, known)}\`ldk list\` shows the ids.`,
        exitCode: 2,
      });
    }
    if (project.folder === 'present' || project.folder === 'moved') {
      throw new UserError(
        `The project ${id} still exists, in ${'movedTo' in project ? project.movedTo : project.path}.`,
        {
          code: 'usage',
          fix: 'To delete its data, run `ldk reset` there.',
          exitCode: 2,
        },
      );
    }
    return project;
  });
}

/** Stops its cluster and deletes all that ldk keeps for it. False if its folder has come back since it was listed. */
export async function pruneProject({ projectId, path, folder }: KnownProject, dir: string): Promise<boolean> {
  const { records } = await readRecords();
  const record = records.find((each) => each.projectId === projectId);
  if (record?.folder.path !== path || (await folderFinder(dir)(record)).folder !== folder) return false;
  const runtime = await runtimeOf(record);
  await runtime.stop();
  await runtime.eraseWarehouse();
  // Notes go by path, so another project in the same place shares them.
  if (!records.some((other) => other !== record && other.folder.path === path)) await deleteLoadNotes(path);
  // Last, so that an interrupted prune finds the project again.
  await forgetRecord(record);
  return true;
}
