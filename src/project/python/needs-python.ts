import type { Config } from '../config/config.ts';
import { listFiles } from '../files/list.ts';
import { readTextFile } from '../files/text-file.ts';
import { attempt } from '../problems.ts';

type Folder = Pick<Config, 'root' | 'ignorePatterns'>;

const PYTHON_COMMENTS = /#.*|"""[\s\S]*?"""|'''[\s\S]*?'''/g;
const SQL_COMMENTS = /--.*|\/\*[\s\S]*?\*\//g;
const DIALECTS =
  'athena bigquery clickhouse databricks doris dremio drill druid duckdb dune exasol fabric hive materialize mysql ' +
  'oracle postgres presto redshift risingwave snowflake spark spark2 sqlite starrocks teradata tsql';
const OTHER_DIALECT = new RegExp(`[(,]\\s*dialect\\s+['"]?(${DIALECTS.replaceAll(' ', '|')})\\b`, 'i');
const SIGNALS = /[(,]\s*signals\s*[([]/i;

/** That of `model_defaults`, with any settings after a comma. Undefined for Trino's. */
export function foreignDialect({
  yaml,
  gatewayYaml,
}: Pick<Config, 'yaml' | 'gatewayYaml'>): string | undefined {
  const written = [gatewayYaml, yaml].map((part) => part.at('model_defaults', 'dialect').value).find(Boolean);
  return typeof written !== 'string' || /^\s*trino\s*(,|$)/i.test(written)
    ? undefined
    : written.toLowerCase();
}

/** Whether any of the project's files is one that only SQLMesh can read. */
export function needsPython(config: Config): boolean {
  const isForSqlmesh = (file: string): boolean => {
    const text = textOf(config.root, file);
    return (
      /dialect|signals/i.test(text) &&
      [OTHER_DIALECT, SIGNALS].some((sign) => sign.test(text.replace(SQL_COMMENTS, '')))
    );
  };
  return (
    foreignDialect(config) !== undefined ||
    ruleFiles(config).length > 0 ||
    ['models', 'macros', 'signals'].some((folder) => pythonFiles(config, folder).length > 0) ||
    ['models', 'audits'].some((folder) => listFiles(config, folder, ['.sql']).some(isForSqlmesh))
  );
}

/** All of the Python that SQLMesh imports by itself. */
export function projectCode(root: string): string {
  const files = ['models', 'macros', 'signals', 'linter'].flatMap((name) =>
    listFiles({ root, ignorePatterns: [] }, name, ['.py']),
  );
  return ['config.py', ...files]
    .map((file) => pythonCode(root, file))
    .join('\n')
    .trim();
}

/** Without those that hold no code. */
export function pythonFiles(config: Folder, folder: string): string[] {
  return listFiles(config, folder, ['.py']).filter((file) => pythonCode(config.root, file).trim());
}

/** Without its comments and docstrings, and with its lines where they were. */
export function pythonCode(root: string, file: string): string {
  return textOf(root, file).replace(PYTHON_COMMENTS, (comment) => comment.replace(/[^\n]/g, ''));
}

/** Whoever reads the file for its content reports a fault in it. */
function textOf(root: string, file: string): string {
  return attempt([], () => readTextFile(root, file)) ?? '';
}

export function macroFiles(config: Folder): string[] {
  return [...pythonFiles(config, 'macros'), ...listFiles(config, 'macros', ['.sql'])];
}

/** None unless the linter is given rules, since they would not be used. */
export function ruleFiles(config: Config): string[] {
  const { rules, warnRules, ignoredRules } = config.linter;
  return [rules, warnRules, ignoredRules].some(({ length }) => length > 0)
    ? pythonFiles(config, 'linter')
    : [];
}
