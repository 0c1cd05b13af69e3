import { quoteIdentifier } from '../../../core/sql/quote.ts';
import {
  columnName,
  enclosingSelects,
  fromItems,
  type OutputSource,
  outputSources,
  unitedSelects,
} from '../../../core/sql/select-scope.ts';
import {
  childOf,
  childrenOf,
  isNode,
  namePartsOf,
  type SyntaxNode,
  tokensIn,
} from '../../../core/sql/syntax.ts';

/** An expression with the definitions of CTEs' and subqueries' columns written out. Numbers are indexes of tokens. */
export interface Term {
  readonly type: string;
  readonly parts: readonly (Term | number | string)[];
  /** Then it has no parts. */
  readonly input?: Input;
}

/** A value that is not followed further: a table's column, an aggregate, or a subquery. */
export interface Input {
  /** Each SELECT and alias on the way to it, so that the two sides of a self-join differ. */
  readonly path: string;
  /** As `select` can name it. */
  readonly text: string;
  readonly select: SyntaxNode;
  readonly isColumn: boolean;
}

/** Limits the work on one expression, since a column may be used twice by each of a chain of CTEs. */
const MAX_STEPS = 1000;
const MAX_VARIANTS = 64;
const AGGREGATES = ['min', 'max', 'min_by', 'max_by', 'arbitrary', 'any_value'];

class TooLarge extends Error {}

/** One term for each branch of the unions that the expression reads. None if it is too large. */
export function termsOf(expression: SyntaxNode): Term[] {
  const [select] = enclosingSelects(expression);
  return select ? withinLimits((follow) => follow({ select, expression }, '', '')) : [];
}

export function outputTerms(query: SyntaxNode, name: string): Term[] {
  return withinLimits((follow) => outputSources(query, name).flatMap((source) => follow(source, name, '')));
}

export function subterms(term: Term): Term[] {
  return [term, ...term.parts.filter(isTerm).flatMap(subterms)];
}

export function isTerm(part: Term | number | string): part is Term {
  return typeof part === 'object';
}

export function inputsOf(term: Term): Input[] {
  return subterms(term).flatMap(({ input }) => input ?? []);
}

export function tokenIndexes(term: Term): number[] {
  return subterms(term).flatMap(({ parts }) => parts.filter((part) => typeof part === 'number'));
}

/** `texts` are those of the query's tokens. `replace` may give other SQL for any part. */
export function printTerm(
  term: Term,
  texts: readonly string[],
  replace?: (term: Term) => string | undefined,
): string {
  const print = (part: Term | number | string): string =>
    typeof part === 'number' ? (texts[part] ?? '') : isTerm(part) ? printTerm(part, texts, replace) : part;
  return (
    replace?.(term) ??
    term.input?.text ??
    term.parts.map(print).reduce((text, next) => text + (isTight(text, next) ? '' : ' ') + next, '')
  );
}

export function textOf(node: SyntaxNode): string {
  return tokensIn(node)
    .map(({ text, before }, index) => (index > 0 && before ? ` ${text}` : text))
    .join('');
}

function isTight(left: string, right: string): boolean {
  return left === '' || left.endsWith('(') || /^[(),]$/.test(right);
}

type Follow = (source: OutputSource, name: string, path: string) => Term[];

function withinLimits(work: (follow: Follow) => Term[]): Term[] {
  let steps = 0;
  const follow: Follow = (source, name, path) => {
    if (++steps > MAX_STEPS) throw new TooLarge();
    if (source.expression) return expand(source.expression, source.select, path);
    const text = [source.qualifier ?? [], name].flat().map(quoteIdentifier).join('.');
    return resolve(source.select, source.qualifier, name, text, path);
  };

  const resolve = (
    select: SyntaxNode,
    qualifier: string | undefined,
    name: string,
    text: string,
    path: string,
  ): Term[] => {
    const items = fromItems(select)
      .filter(({ alias }) => qualifier === undefined || alias === qualifier)
      .map((item) => ({
        item,
        sources: item.query ? outputSources(item.query, name, item.columnAliases) : [],
      }));
    const outer = enclosingSelects(select)[1];
    if (items.length === 0 && outer) return resolve(outer, qualifier, name, text, path);
    const open = items.filter(({ item, sources }) => sources.length > 0 || !item.query);
    const found =
      items.find(({ sources }) => sources[0]?.expression) ?? (open.length === 1 ? open[0] : undefined);
    const here = `${path}/${select.start}/${found?.item.alias ?? qualifier ?? ''}`;
    if (!found?.sources.length) return [input({ path: `${here}.${name}`, text, select, isColumn: true })];
    return found.sources.flatMap((source) => follow(source, name, here)).map(bracketed);
  };

  const expand = (node: SyntaxNode, select: SyntaxNode, path: string): Term[] => {
    if (++steps > MAX_STEPS) throw new TooLarge();
    const [name, qualifier, schema] = columnName(node)?.reverse() ?? [];
    const isQualifiedWell = qualifier === undefined || (schema === undefined && hasAlias(select, qualifier));
    if (name !== undefined && isQualifiedWell) return resolve(select, qualifier, name, textOf(node), path);
    const constant = node.type === 'subqueryExpression' ? constantOf(node, path) : undefined;
    if (constant) return [bracketed(constant)];
    if (name !== undefined || isOpaque(node)) {
      const text = textOf(node);
      return [input({ path: `${path}/${select.start}/${text}`, text, select, isColumn: name !== undefined })];
    }
    let variants: Term['parts'][] = [[]];
    let index = node.start;
    for (const part of node.parts) {
      const choices = isNode(part) ? expand(part, select, path) : [index];
      index = isNode(part) ? part.end : index + 1;
      variants = variants.flatMap((parts) => choices.map((choice) => [...parts, choice]));
      if (variants.length > MAX_VARIANTS) throw new TooLarge();
    }
    return variants.map((parts) => ({ type: node.type, parts }));
  };

  /** As in `(SELECT last_day FROM bounds)`. */
  const constantOf = ({ children: [query] }: SyntaxNode, path: string): Term | undefined => {
    const [select, other] = query ? unitedSelects(query) : [];
    const expression = childOf(select, 'selectSingle')?.children[0];
    const [term, more] = select && expression && !other ? expand(expression, select, path) : [];
    return term && !more && inputsOf(term).length === 0 ? term : undefined;
  };

  try {
    return work(follow);
  } catch (error) {
    if (error instanceof TooLarge) return [];
    throw error;
  }
}

function hasAlias(select: SyntaxNode, name: string): boolean {
  return enclosingSelects(select).some((each) => fromItems(each).some(({ alias }) => alias === name));
}

function isOpaque(node: SyntaxNode): boolean {
  if (node.type !== 'functionCall') return ['subqueryExpression', 'query', 'lambda'].includes(node.type);
  const name = namePartsOf(childOf(node, 'qualifiedName')).join('.');
  return AGGREGATES.includes(name) || childrenOf(node, 'over').length > 0;
}

function input(value: Input): Term {
  return { type: 'input', parts: [], input: value };
}

function bracketed(term: Term): Term {
  const standsAlone = ['input', 'functionCall', 'cast', 'parenthesizedExpression'].includes(term.type);
  return standsAlone ? term : { type: 'parenthesizedExpression', parts: ['(', term, ')'] };
}
