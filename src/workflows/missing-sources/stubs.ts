import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { readIfPresent } from '../../core/own-files.ts';
import { replaceFiles } from '../../project/files/replace-file.ts';
import { csvFixturePath, fixtureKeys } from '../../project/fixtures.ts';
import { rootExternalModelFile } from '../../project/models/external-models.ts';
import type { Project } from '../../project/project.ts';
import { editDeclarations } from '../catalog/edit-declarations.ts';
import type { MissingSource } from './missing-sources.ts';

/** A table must have one. */
const ANY_COLUMN = { name: 'id', type: 'bigint' };

/** Gives each source a fixture with no rows, and declares its columns unless they are. Returns the files' paths. */
export async function writeStubs(
  { root, config, externalModels }: Project,
  sources: readonly MissingSource[],
): Promise<string[]> {
  // The user may have written one while the question waited.
  const present = fixtureKeys(root);
  const stubs = sources
    .filter(({ key }) => !present.has(key))
    .map(({ key, name, columns: used }) => {
      const { place, columns: declared = [] } = externalModels.find((each) => each.key === key) ?? {};
      const columns = [declared, used].find(({ length }) => length > 0) ?? [ANY_COLUMN];
      const file = declared.length > 0 ? undefined : (place?.file ?? rootExternalModelFile(config));
      return { name, columns, place, file, retyped: [] };
    });
  const texts = new Map<string, string>();
  for (const file of new Set(stubs.flatMap((stub) => stub.file ?? []))) {
    const own = stubs.filter((stub) => stub.file === file);
    texts.set(file, editDeclarations((await readIfPresent(join(root, file))) ?? '', file, own));
  }
  for (const { name, columns } of stubs)
    texts.set(csvFixturePath(name), `${columns.map((column) => csvCell(column.name)).join(',')}\n`);
  const changes = [...texts].map(([file, text]) => ({ path: join(root, file), text }));
  for (const { path } of changes) await mkdir(dirname(path), { recursive: true });
  replaceFiles(changes);
  return [...texts.keys()];
}

function csvCell(text: string): string {
  return /^\w+$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`;
}
