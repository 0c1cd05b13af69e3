import { TRANSLATED_LINE, UserError } from '../errors.ts';
import { expandStars } from './dialect/star-modifiers.ts';
import { toTrino } from './dialect/to-trino.ts';
import type { ForeignSql, SqlTemplate } from './fragment.ts';
import { type Token, type Tokens, tokenize } from './lexer.ts';
import type { MacroContext } from './macro-context.ts';
import { expand, expandStatement } from './macros/expand.ts';
import { renderJinja, variablesInJinja } from './macros/jinja.ts';
import { variablesIn } from './macros/patterns.ts';
import { emptyScope, isDefinition, type Scope, withDefinitions } from './macros/scope.ts';
import { splitTokens } from './statements.ts';
import { flatten, type Nodes, nest } from './token-groups.ts';
import { unquote } from './tokens.ts';

/** A query or an expression as Trino SQL: Jinja first, then macros, then the dialect. */
export function renderSql(template: SqlTemplate, context: MacroContext): Tokens {
  const [first = [], second] = render(template, context, (statement, scope) => [expand(statement, scope)]);
  if (!second) return first;
  throw new UserError('Only one query or expression belongs here, but a second one starts.', {
    code: 'sql',
    fix: 'Remove the semicolon before it, or move it to a statement of its own.',
    place: second[0]?.place,
  });
}

/** There may be none, as when an `@IF` does not hold. */
export function renderStatements(template: SqlTemplate, context: MacroContext): Tokens[] {
  return render(template, context, expandStatement);
}

function render(
  template: SqlTemplate,
  context: MacroContext,
  expandOne: (statement: Nodes, scope: Scope) => readonly Nodes[],
): Tokens[] {
  if (template.foreign) return translated(template, template.foreign, context);
  let scope = withDefinitions(
    emptyScope(context),
    context.definitions.map((text) => nest(tokenize(text))),
  );
  return statementsOf(template, context).flatMap((tokens) => {
    const statement = nest(tokens);
    if (isDefinition(statement)) {
      scope = withDefinitions(scope, [statement]);
      return [];
    }
    return expandOne(statement, scope)
      .filter((nodes) => nodes.length > 0)
      .map((nodes) => keepEnding(tokens, flatten(toTrino(expandStars(nodes, context), context))));
  });
}

/** It still goes through `toTrino`, which stops a test's clock and makes a window's end exact. */
function translated(template: SqlTemplate, foreign: ForeignSql, context: MacroContext): Tokens[] {
  if (!context.translate) throw new Error('This context cannot render foreign SQL.');
  const { thisModel } = context;
  const subject =
    thisModel && foreign.context.role !== 'audit' ? `${thisModel.schema}.${thisModel.table}` : 'It';
  return context.translate(template, foreign, context).flatMap((text) => {
    const places = text.split('\n').map((line) => ({
      ...template.place,
      [TRANSLATED_LINE]: `${subject}, as translated for Trino: ${line.trim()}`,
    }));
    const tokens = tokenize({ text, place: { ...template.place, line: 1 } }).map((token) => ({
      ...token,
      place: places[token.place.line - 1] ?? template.place,
      generated: true,
    }));
    return splitTokens(tokens).map((statement) => flatten(toTrino(nest(statement), context)));
  });
}

function statementsOf(template: SqlTemplate, context: MacroContext): Tokens[] {
  return splitTokens(tokenize(template)).flatMap((tokens) => {
    const [first, more] = tokens;
    return first?.kind === 'jinja' && !more ? splitTokens(renderJinja(first, context)) : [tokens];
  });
}

/** The comment that ends a query may describe its last column. */
function keepEnding(written: Tokens, rendered: Token[]): Tokens {
  const last = rendered.at(-1);
  return last ? rendered.with(-1, { ...last, after: written.at(-1)?.after ?? '' }) : rendered;
}

/** The lower-case names that `template` may read. It may list more, but never fewer. */
export function variablesUsed(template: SqlTemplate): string[] {
  if (template.foreign) return [...template.foreign.variables];
  const tokens = tokenize(template);
  const readsStrings = tokens.some(
    ({ key }, index) => ['@SQL', '@RESOLVE_TEMPLATE'].includes(key) && tokens[index + 1]?.key === '(',
  );
  const names = tokens.flatMap((token, index) => {
    if (token.kind === 'jinja') return variablesInJinja(token.text);
    if (token.key !== '@VAR') return token.kind === 'string' && !readsStrings ? [] : variablesIn(token.text);
    const name = tokens[index + 2];
    return name?.kind === 'string' ? [unquote(name).toLowerCase()] : [];
  });
  return [...new Set(names)];
}
