import type { SqlTemplate } from '../../core/sql/fragment.ts';
import type { Tokens } from '../../core/sql/lexer.ts';
import type { MacroContext, Moment } from '../../core/sql/macro-context.ts';
import { variablesInJinja } from '../../core/sql/macros/jinja.ts';
import { jinjaMacrosUsed } from '../../core/sql/macros/jinja-macros.ts';
import { tableKey } from '../../core/sql/names.ts';
import { variablesUsed } from '../../core/sql/render.ts';
import { scanTables } from '../../core/sql/scan-tables.ts';
import type { Config } from '../config/config.ts';
import { asTemplate, isMacro } from './header/value.ts';
import type { MacroScope } from './model.ts';
import { macroContext, storeVariables } from './scope.ts';

/** For rendering SQL only to see what it reads. It is fixed, so the answer does not depend on the day. */
export const SAMPLE_MOMENT: Moment = {
  stage: 'evaluating',
  executionTime: Date.UTC(2000, 0, 2),
  window: { start: Date.UTC(2000, 0, 1), end: Date.UTC(2000, 0, 2) },
  environment: 'prod',
};

export type Locals = Omit<MacroScope, 'variables'>;

export const NO_LOCALS: Locals = { definitions: [], bindings: {} };

/** The scope for `templates`, with just the variables and Jinja macros that they use, and the variables in `also`. */
export function scopeFor(
  templates: readonly SqlTemplate[],
  locals: Locals,
  config: Config,
  also: readonly string[] = [],
): MacroScope {
  const { definitions, bindings } = locals;
  const texts = templates.filter(({ foreign }) => !foreign).map(({ text }) => text);
  const macros = jinjaMacrosUsed(texts, config.jinjaMacros);
  const known = ['gateway', ...config.variables.keys()];
  // Most SQL mentions no variable, and a search of its text costs far less than its tokens.
  const mayUseOne = ({ text, foreign }: SqlTemplate): boolean => {
    if (foreign) return true;
    const lowered = text.toLowerCase();
    return known.some((name) => lowered.includes(name));
  };
  const names = [...templates, ...definitions, ...Object.values(bindings)]
    .filter(mayUseOne)
    .flatMap((template) => variablesUsed(template));
  // A macro may read a variable whose name its caller gives.
  if (macros.length > 0)
    names.push(...variablesInJinja([...texts, ...macros.map(({ text }) => text)].join('\n')));
  const variables = storeVariables([...new Set([...names, ...also])].sort(), config);
  return { definitions: [...definitions, ...macros], bindings, variables };
}

/** For the macros in the properties of `MODEL (...)` and `AUDIT (...)`. */
export function headerContext(properties: readonly Tokens[], locals: Locals, config: Config): MacroContext {
  const templates = properties.flatMap((tokens) => {
    const macro = tokens.find(isMacro);
    return macro ? [asTemplate({ tokens, place: macro.place })] : [];
  });
  return macroContext(scopeFor(templates, locals, config), config, { ...SAMPLE_MOMENT, stage: 'loading' });
}

/** Sorted, and each once. */
export function tablesIn(statements: readonly Tokens[], config: Config): string[] {
  const tables = statements.flatMap((tokens) => scanTables(tokens, config.catalog));
  return [...new Set(tables.map(({ name }) => tableKey(name)))].sort();
}
