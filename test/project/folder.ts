import { formatPlace, UserError } from '../../src/core/errors.ts';
import { loadProject } from '../../src/project/project.ts';
import type { Files } from '../support/project-folder.ts';
import { scratchProject } from '../support/scratch-project.ts';

/** A folder with these files, removed when the test ends. */
export function folderWith(files: Files) {
  return scratchProject(files).root;
}

export function projectWith(files: Files) {
  return loadProject(folderWith(files));
}

/** The model in models/m.sql. */
export async function modelFrom(sql: string, others: Files = {}) {
  const { models } = await projectWith({ 'models/m.sql': sql, ...others });
  const model = models.find(({ place }) => place.file === 'models/m.sql');
  if (!model) throw new Error('models/m.sql holds no model.');
  return model;
}

/** The UserError that `work` throws, as `place message fix details`. */
export async function refusal(work: () => unknown) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const place = error.place && formatPlace({ file: error.place.file, line: error.place.line });
    return [place, error.message, error.fix, ...error.details].filter(Boolean).join(' ');
  }
  throw new Error('It was not refused.');
}
