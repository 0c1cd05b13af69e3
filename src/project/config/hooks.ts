import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { readTextFile } from '../files/text-file.ts';
import { listedItems, type Yaml } from '../yaml/file.ts';
import { isMapping, section, text } from '../yaml/schema.ts';

const fileHook = section({ file: text });

/** `before_all` or `after_all`: one item or a list, each SQL, a path or `file: path`. An item may hold several statements. */
export function readHooks(root: string, hooks: Yaml): SqlTemplate[] {
  if (hooks.value === undefined || hooks.value === null) return [];
  return listedItems(hooks).map((item) => {
    const file = isMapping(item.value) ? item.parse(fileHook).file : barePath(item.sql().text);
    if (file === undefined) return item.sql();
    return { text: readTextFile(root, file, item.place), place: { file, line: 1, column: 1 } };
  });
}

function barePath(written: string): string | undefined {
  return /^\S+\.sql$/i.test(written.trim()) ? written.trim() : undefined;
}
