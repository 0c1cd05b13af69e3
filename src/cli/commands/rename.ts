import { structuredPatch } from 'diff';
import { count } from '../../core/words.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import type { EditedFile } from '../../workflows/rename/edits.ts';
import { applyRename, planRename } from '../../workflows/rename/rename.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import { paint } from '../terminal/colour.ts';
import { confirm } from '../terminal/prompt.ts';

export const declaration = {
  usage: 'rename <old> <new>',
  summary: 'Rename a model or a column in every file that names it',
  arguments: { old: 'a model, or model.column', new: 'its new name' },
  options: [{ flags: '--explain', help: 'show the edits and change nothing' }],
} as const satisfies Declaration;

export async function run(
  context: CommandContext,
  { explain }: OptionsOf<typeof declaration>,
  [old = '', name = '']: readonly string[],
): Promise<Outcome> {
  const { dir, progress } = context;
  const rename = await planRename(findProjectRoot(dir), old, name);
  const { from, to, histories } = rename;
  const files = rename.files.map((each) => ({
    file: each.file,
    movesTo: each.movesTo,
    diff: changedLines(each),
  }));
  const outcome = (applied: boolean, text: string): Outcome => ({ json: { from, to, applied, files }, text });
  if (!context.json) await context.write(files.map(fileText).join(''));
  for (const model of histories)
    progress.warn(
      `${model} keeps history, and its earlier rows would lose ${from.split('.').at(-1)}. A plan refuses that, unless you pass --allow-destructive-model.`,
    );
  if (explain) return outcome(false, 'Nothing was changed. To make these edits, leave out --explain.');
  if (!(await confirm(context, `Edit ${count(files.length, 'file')}?`)))
    return outcome(false, 'Nothing was changed.');
  await applyRename(rename);
  return outcome(true, `Renamed ${from} to ${to} in ${count(files.length, 'file')}. Next: ldk plan`);
}

function changedLines({ before, after }: EditedFile): string[] {
  const [old = '', current = ''] = [before, after].map((text) => `${text.replace(/\r\n?/g, '\n')}\n`);
  return structuredPatch('', '', old, current, '', '', { context: 0 }).hunks.flatMap(({ lines }) => lines);
}

function fileText({
  file,
  movesTo,
  diff,
}: Pick<EditedFile, 'file' | 'movesTo'> & { diff: string[] }): string {
  const lines = diff.map((line) => `  ${paint(line[0] === '+' ? 'green' : 'red', line)}`);
  return [paint('bold', movesTo ? `${file} → ${movesTo}` : file), ...lines, ''].join('\n');
}
