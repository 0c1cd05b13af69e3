import { keywords } from '../../../core/sql/grammar.ts';
import type { Tokens } from '../../../core/sql/lexer.ts';
import { renderSql, renderStatements } from '../../../core/sql/render.ts';
import { isName, nameOf } from '../../../core/sql/tokens.ts';
import type { Config } from '../../../project/config/config.ts';
import { rulesOf } from '../../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../../project/models/model.ts';
import { kindTemplates, sampleContext } from '../../../project/models/reads.ts';

// What a model does with columns that one rendering of its query does not show.

const READ_NO_VALUES = keywords('ALTER ANALYZE COMMENT DENY GRANT REVOKE');
const MOMENT = /\b(?:(?:start|end|execution|latest)_(?:dt|dtntz|date|ds|ts|tstz|epoch|millis|hour))\b/i;
/** Macros and Jinja that choose between texts, or make a name. */
const CHOICE =
  /@(?:IF|FILTER|EVAL|SQL|UNION|WITH|JOIN|WHERE|GROUP_BY|HAVING|ORDER_BY|LIMIT)\s*\(|\w@\{(?:start|end|execution|latest)_|\{%[^%]*\b(?:if\b|(?:start|end|execution|latest)_)|\{\{[^}]*\b(?:if|and|or)\b/i;

/** Why the model may use any column of any parent, if it may. */
export function hiddenReads(model: Model, config: Config): string | undefined {
  const { key, query, scope, preStatements, postStatements } = model;
  if (model.python) return `the Python code of ${key} may use any column`;
  const statements = [...preStatements, ...postStatements];
  const text = [query, ...statements, ...scope.definitions, ...Object.values(scope.bindings)]
    .map((template) => template?.text)
    .join('\n');
  // Its earlier SQL would be rendered from the files as they are now.
  if (query?.foreign?.context.readsFiles) return `a macro of ${key} reads files`;
  const mayChoose = [query, ...statements].some(
    (each) =>
      each?.foreign?.reads.length &&
      (each.foreign.hasCode || CHOICE.test(JSON.stringify(each.foreign.context))),
  );
  if (mayChoose || /\bthis_env\b/i.test(text) || (MOMENT.test(text) && CHOICE.test(text)))
    return `the SQL of ${key} may differ with the time or the environment`;
  if (kindTokens(model, config).some(({ key: word }) => word === 'SELECT' || word === 'TABLE'))
    return `a subquery in the kind of ${key} may use any column`;
  const rendered = (['creating', 'evaluating'] as const).flatMap((stage) =>
    statements.flatMap((each) => renderStatements(each, sampleContext(model, config, stage))),
  );
  return rendered.some(([first]) => !READ_NO_VALUES.has(first?.key ?? ''))
    ? `the statements of ${key} may use any column`
    : undefined;
}

/** The model's own columns that decide which rows its table has, or what goes into other columns. */
export function rowDecidingColumns(model: Model, existing: readonly string[], config: Config): string[] {
  const { columns, history } = rulesOf(model.kind);
  return [
    ...Object.values(columns.named ?? {}),
    ...kindTokens(model, config).filter(isName).map(nameOf),
    ...(history.key === 'partition' ? model.partitionedBy.map(({ column }) => column) : []),
    // Any column may start a new version of a row, or feed the next batch.
    ...(columns.added || model.readsItself ? existing : []),
  ];
}

/** The SQL in its kind's options, such as `when_matched`. */
function kindTokens(model: Model, config: Config): Tokens {
  const context = sampleContext(model, config, 'evaluating');
  return kindTemplates(model.kind).flatMap((each) => renderSql(each, context));
}
