import { DETERMINISTIC_SCALARS, functionNameOf } from '../determinism.ts';
import type { Token } from '../lexer.ts';
import { toSql } from '../print.ts';
import { quoteIdentifier } from '../quote.ts';
import { descendants, type SyntaxNode, tokensIn } from '../syntax.ts';
import { dottedNameOf, resolveValue, unbracketed } from './expressions.ts';
import type { Value } from './fields.ts';
import type { Scope } from './scope.ts';

/** An expression of a query, written over the columns of the one table that it comes from. */
export interface Formula {
  /** As `tableKey` gives it. */
  readonly table: string;
  readonly columns: readonly string[];
  readonly sql: string;
  /** It does more than name a column or a field. */
  readonly isComputed: boolean;
}

/** These give one of the values of their first argument. */
const PICKS = ['ANY_VALUE', 'ARBITRARY', 'FIRST_VALUE', 'LAST_VALUE', 'MAX', 'MAX_BY', 'MIN', 'MIN_BY'];
const NEEDS_MORE_THAN_A_ROW = ['query', 'lambda', 'over', 'listagg', 'groupingOperation'];
/** A chain of CTEs can double both at each step. */
const MAX_FORMULAS = 64;
const MAX_LENGTH = 4_000;

const known = new WeakMap<object, readonly Formula[]>();

/** One for each table that the value can come from, as through a UNION. None if it takes several tables or rows. */
export function formulasOf({ uses, isStored, definition, branches }: Value): readonly Formula[] {
  const [{ table, column, field, unknown } = {}] = uses;
  if (isStored && table !== undefined && column !== undefined && !unknown) {
    const sql = [column, ...(field?.split('.') ?? [])].map(quoteIdentifier).join('.');
    return [{ table, columns: [column], sql, isComputed: false }];
  }
  const origin = definition ?? branches;
  if (!origin) return [];
  const formulas =
    known.get(origin) ??
    ('node' in origin
      ? formulasAt(origin.node, origin.scope)
      : origin.flatMap(formulasOf).slice(0, MAX_FORMULAS));
  known.set(origin, formulas);
  return formulas;
}

export function formulasAt(expression: SyntaxNode, scope: Scope): readonly Formula[] {
  const node = unbracketed(expression);
  if (dottedNameOf(node)) return formulasOf(resolveValue(node, scope));
  const name = functionNameOf(node) ?? '';
  const given = node.children.filter(({ rule }) => rule !== 'qualifiedName' && rule !== 'setQuantifier');
  if (PICKS.includes(name) && given[0]) return formulasAt(given[0], scope);
  const whole = substituted(node, scope);
  return whole.length === 0 && name === 'COALESCE' ? given.flatMap((each) => formulasAt(each, scope)) : whole;
}

function substituted(node: SyntaxNode, scope: Scope): Formula[] {
  const parts = descendants(node, (inner) => !dottedNameOf(inner));
  if (!parts.every(isRowWise)) return [];
  const names = parts.filter(dottedNameOf).map((name) => ({ name, formulas: formulasAt(name, scope) }));
  // Copies, since replacements go by identity and a macro may have used one token twice.
  const tokens = tokensIn(node).map((token) => ({ ...token }));
  return (names[0]?.formulas ?? []).flatMap((first) => {
    const replacements = new Map<Token, string>();
    const columns = new Set<string>();
    for (const [position, { name, formulas }] of names.entries()) {
      const formula = position === 0 ? first : formulas.find(({ table }) => table === first.table);
      if (!formula) return [];
      for (const column of formula.columns) columns.add(column);
      for (const [index, token] of tokens.slice(name.start - node.start, name.end - node.start).entries())
        replacements.set(token, index === 0 ? formula.sql : '');
    }
    const sql = `(${toSql(tokens, replacements).text})`;
    return sql.length > MAX_LENGTH
      ? []
      : { table: first.table, columns: [...columns], sql, isComputed: true };
  });
}

function isRowWise(node: SyntaxNode): boolean {
  const name = functionNameOf(node);
  return (
    !NEEDS_MORE_THAN_A_ROW.includes(node.type) && (name === undefined || DETERMINISTIC_SCALARS.has(name))
  );
}
