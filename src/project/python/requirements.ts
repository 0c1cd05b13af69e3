import { isFile, readTextFile } from '../files/text-file.ts';
import { projectCode } from './needs-python.ts';

/** ldk installs its own SQLMesh, which chooses its SQLGlot. */
const OWN_PACKAGES = /^(sqlmesh|sqlglot(rs|c)?|vulcan)(?![\w.-])/i;

/**
 * By module, the packages that projects often import without listing them. No other name is guessed, since whoever
 * registered it would run code on this machine.
 */
const WELL_KNOWN: ReadonlyMap<string, string> = new Map([
  ...['faker', 'httpx', 'openpyxl', 'polars', 'pyarrow', 'scipy'].map((name) => [name, name] as const),
  ['bs4', 'beautifulsoup4'],
  ['ibis', 'ibis-framework[duckdb]'],
  ['sklearn', 'scikit-learn'],
  ['yaml', 'pyyaml'],
]);

/** What the project's Python needs, as pip's arguments. Options and local folders are left out. */
export function projectRequirements(root: string): string[] {
  const code = projectCode(root);
  if (!code) return [];
  const imported = [...code.matchAll(/^\s*(?:import|from)\s+(\w+)/gm)].flatMap(
    ([, name = '']) => WELL_KNOWN.get(name) ?? [],
  );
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
    ...imported.sort(),
  ];
  const wanted = all.filter((line) => /^[a-z\d]/i.test(line) && !OWN_PACKAGES.test(line));
  return wanted.filter(
    (line, index) => wanted.findIndex((other) => packageOf(other) === packageOf(line)) === index,
  );
}

export function packageOf(requirement: string): string {
  return (/^[\w.+:/-]+/.exec(requirement)?.[0] ?? requirement).toLowerCase().replaceAll('_', '-');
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
