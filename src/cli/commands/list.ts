import { count } from '../../core/words.ts';
import { listProjects } from '../../workflows/machine/projects.ts';
import { chooseToPrune } from '../../workflows/machine/prune.ts';
import type { CommandContext, Declaration, Outcome } from '../command.ts';
import { damagedText, projectsText } from '../reports/projects.ts';

export const declaration = {
  usage: 'list',
  summary: 'Show every project on this machine, with its state, port and size',
} as const satisfies Declaration;

export async function run({ dir, progress }: CommandContext): Promise<Outcome> {
  const { projects, damaged } = await listProjects(dir);
  for (const error of damaged) progress.warn(damagedText(error));
  if (projects.length === 0)
    return { text: 'No projects yet. One is listed from its first `ldk up`.', json: [] };
  const gone = chooseToPrune(projects, []).length;
  const hint = `\n\n\`ldk prune\` deletes the data of the ${count(gone, 'project')} whose folder is gone.`;
  return { text: projectsText(projects) + (gone > 0 ? hint : ''), json: projects };
}
