import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { misuse, UserError } from '../../core/errors.ts';
import { silentProgress } from '../../core/progress.ts';
import { isPlainName } from '../../core/sql/grammar.ts';
import { tableKey } from '../../core/sql/names.ts';
import { type CheckedProject, loadCheckedProject } from '../../engine/prepare/checked-project.ts';
import { replaceFiles } from '../../project/files/replace-file.ts';
import { isIncremental, keepsHistory } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { findModel } from '../../project/models/select.ts';
import type { Project } from '../../project/project.ts';
import { changedByColumnRename, columnEdits, tablesOf } from './column.ts';
import { cannotRename, type EditedFile } from './edits.ts';
import { changedByRename, modelEdits } from './model.ts';

export interface Rename {
  readonly root: string;
  readonly from: string;
  readonly to: string;
  readonly files: readonly EditedFile[];
  /** The models that keep history, and to which a plan will see the old column as dropped. */
  readonly histories: readonly string[];
  /** The first model that the edited project has otherwise than intended. */
  changedIn(edited: Project): Promise<Model | undefined>;
}

function load(root: string): Promise<CheckedProject> {
  return loadCheckedProject(root, silentProgress, { skipLinter: true });
}

/** `old` is a model or `model.column`. Nothing is written. */
export async function planRename(root: string, old: string, typed: string): Promise<Rename> {
  const checked = await load(root);
  const { model, column } = findSubject(checked.project, old);
  const parts = typed.toLowerCase().split('.');
  const unusable = parts.find((part) => !isPlainName(part));
  if (unusable !== undefined)
    throw misuse(
      `${unusable || typed} would need quotes in SQL.`,
      'Choose a name of letters, digits and _ that is no keyword.',
    );
  return column === undefined
    ? renameModel(checked, model, parts)
    : renameColumn(checked, model, column, parts);
}

function findSubject({ models, config }: Project, typed: string): { model: Model; column?: string } {
  const dot = typed.lastIndexOf('.');
  try {
    return { model: findModel(models, typed, config.catalog) };
  } catch (error) {
    if (dot < 0 || !(error instanceof UserError) || error.code !== 'not-found') throw error;
    const column = typed
      .slice(dot + 1)
      .replaceAll('"', '')
      .toLowerCase();
    try {
      return { model: findModel(models, typed.slice(0, dot), config.catalog), column };
    } catch (other) {
      throw typed.split('.').length > 2 && !typed.toLowerCase().startsWith(`${config.catalog}.`)
        ? other
        : error;
    }
  }
}

function renameModel(checked: CheckedProject, model: Model, parts: readonly string[]): Rename {
  const { project } = checked;
  const [table = '', schema = model.name.schema, catalog = model.name.catalog, surplus] = parts.toReversed();
  if (surplus !== undefined || catalog !== model.name.catalog)
    throw misuse(
      `A model cannot take its table out of the catalog ${model.name.catalog}.`,
      'Give the new name as schema.table.',
    );
  const name = { catalog, schema, table };
  const [from, to] = [model.key, tableKey(name)];
  const taken = [...project.models, ...project.externalModels].find(
    (each) => each.key === to || ('reads' in each && each.reads.includes(to)),
  );
  if (taken)
    throw cannotRename(`The project already has a table ${to}.`, taken.place, 'Choose another name.');
  const changedIn = async (edited: Project): Promise<Model | undefined> =>
    changedByRename(project, edited, from, to);
  return { root: project.root, from, to, files: modelEdits(checked, model, name), histories: [], changedIn };
}

async function renameColumn(
  checked: CheckedProject,
  model: Model,
  from: string,
  parts: readonly string[],
): Promise<Rename> {
  const { project } = checked;
  const to = parts.at(-1) ?? '';
  if (parts.length > 1 && !`.${model.key}`.endsWith(`.${parts.slice(0, -1).join('.')}`))
    throw misuse('A column cannot move to another model.', `Give only its new name, as in ${to}.`);
  const tables = await tablesOf(project);
  const { files, owners } = columnEdits(checked, tables, model, from, to);
  const histories = project.models.filter(({ key, kind }) => owners.has(key) && keepsHistory(kind));
  const unguarded = histories.find(({ kind }) => isIncremental(kind) && kind.onDestructiveChange !== 'error');
  if (unguarded) {
    throw cannotRename(
      `${unguarded.key} keeps history, and its next plan would drop ${from} from the earlier rows without asking.`,
      unguarded.place,
      `Add ${to} beside ${from}, or set on_destructive_change to error.`,
    );
  }
  return {
    root: project.root,
    from: `${model.key}.${from}`,
    to,
    files,
    histories: histories.map(({ key }) => key),
    changedIn: async (edited) =>
      changedByColumnRename(project, [tables, await tablesOf(edited)], { from, to, owners }),
  };
}

/** Writes every file, reads the project again, and puts all back unless it means what it did. */
export async function applyRename({ root, files, changedIn }: Rename): Promise<void> {
  const at = (file: string): string => join(root, file);
  const touched = files.find(({ file, before }) => readFileSync(at(file), 'utf8') !== before);
  if (touched) throw cannotRename('This file has changed meanwhile.', touched, 'Run the command again.');
  replaceFiles(
    files.map(({ file, after, movesTo }) => ({
      path: at(file),
      text: after,
      movesTo: movesTo && at(movesTo),
    })),
  );
  try {
    const changed = await changedIn((await load(root)).project);
    if (changed)
      throw new UserError(`${changed.key} would read something else.`, {
        code: 'rename',
        place: changed.place,
        fix: '',
      });
  } catch (error) {
    replaceFiles(
      files.map(({ file, before, movesTo }) => ({
        path: at(movesTo ?? file),
        text: before,
        movesTo: movesTo && at(file),
      })),
    );
    if (!(error instanceof UserError)) throw error;
    throw cannotRename(
      `With the new name, the project would break: ${error.message}`,
      error.place,
      'Write the name there in full and without macros, or choose one that is not in use there.',
    );
  }
}
