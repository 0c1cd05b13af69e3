import { digest } from '../../core/digest.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import type { Config } from '../config/config.ts';
import { unsetVariable, type Yaml } from '../yaml/file.ts';
import { catalogsOf } from './catalogs.ts';
import { foreignDialect, macroFiles, pythonCode, pythonFiles } from './needs-python.ts';
import { renderForeign } from './render.ts';

/**
 * For SQL that no state keeps, such as `before_all` or a unit test's query. If it needs SQLMesh, it is rendered with
 * the macros as they are in the files.
 */
export function asProjectSql(template: SqlTemplate, config: Config): SqlTemplate {
  const dialect = foreignDialect(config);
  const called = template.text.toLowerCase().match(/(?<=@|\{\{\s*)\w+(?=\s*\()/g) ?? [];
  const hasCode =
    called.length > 0 &&
    pythonFiles(config, 'macros').some((file) => {
      const words = new Set(pythonCode(config.root, file).toLowerCase().match(/\w+/g));
      return called.some((name) => words.has(name));
    });
  if (!dialect && !hasCode) return template;
  const usesMacros = /@|JINJA_/i.test(template.text);
  const variables = [...config.variables].filter(([, value]) => !unsetVariable(value)).map(([name]) => name);
  return {
    ...template,
    foreign: {
      dialect: dialect ?? 'trino',
      digest: digest(template.text),
      variables: ['gateway', ...variables],
      reads: usesMacros ? ['stage', 'window', 'executionTime', 'environment'] : [],
      hasCode,
      context: {
        role: 'statement',
        catalogs: catalogsOf(config),
        macroFiles: usesMacros ? macroFiles(config) : [],
      },
    },
  };
}

/** A type in the project's dialect, as Trino spells it. */
export function trinoType(type: Yaml, config: Config): string {
  const template = asProjectSql({ text: `CAST(NULL AS ${type.text()})`, place: type.place }, config);
  if (!template.foreign) return type.text();
  const context = {
    stage: 'testing',
    executionTime: 0,
    variables: {},
    bindings: {},
    definitions: [],
  } as const;
  const [cast = ''] = renderForeign(config, template, template.foreign, context);
  return cast.slice('CAST(NULL AS '.length, -1);
}
