import { isFile, readTextFile } from '../files/text-file.ts';

/** ldk installs its own SQLMesh, which chooses its SQLGlot. */
const OWN_PACKAGES = /^(sqlmesh|sqlglot(rs|c)?|vulcan)(?![\w.-])/i;

/** What the project asks for, as pip's arguments. Options and local folders are left out. */
export function projectRequirements(root: string): string[] {
  const text = (file: string): string => (isFile(root, file) ? readTextFile(root, file) : '');
  const lines = (file: string): string[] =>
    text(file)
      .split('\n')
      .map((line) => line.replace(/(^|\s)#.*|\s--.*|\\\s*$/, '').trim());
  // The lock file's versions win.
  const all = [
    ...lines('sqlmesh-requirements.lock'),
    ...lines('requirements.txt'),
    ...dependencies(text('pyproject.toml')),
  ];
  const wanted = all.filter((line) => /^[a-z\d]/i.test(line) && !OWN_PACKAGES.test(line));
  return wanted.filter(
    (line, index) => wanted.findIndex((other) => packageOf(other) === packageOf(line)) === index,
  );
}

export function packageOf(requirement: string): string {
  return (/^[\w.+:/-]+(\[.*?\])?/.exec(requirement)?.[0] ?? requirement).toLowerCase().replaceAll('_', '-');
}

/** Those of the `[project]` table, or the names in Poetry's. */
function dependencies(toml: string): string[] {
  const table = (name: string): string =>
    toml.split(/^(?=\[)/m).find((part) => part.startsWith(`[${name}]`)) ?? '';
  const list =
    /^dependencies\s*=\s*\[((?:"[^"]*"|'[^']*'|#.*|[^\]"'#])*)\]/m.exec(table('project'))?.[1] ?? '';
  return [
    ...[...list.matchAll(/#.*|"([^"]*)"|'([^']*)'/g)].flatMap(([, double, single]) => double ?? single ?? []),
    ...(table('tool.poetry.dependencies').match(/^(?!python\b)[\w.-]+(?=\s*=)/gm) ?? []),
  ];
}
