import type { Token } from './lexer.ts';
import { hasKeys, keyAt, type Node, type Nodes } from './token-groups.ts';
import { nameOf } from './tokens.ts';

export function keywords(list: string): ReadonlySet<string> {
  return new Set(list.trim().split(/\s+/));
}

/** Reserved words that are a value, or begin one. */
const RESERVED_VALUES = keywords(`
  CAST CURRENT_CATALOG CURRENT_DATE CURRENT_PATH CURRENT_ROLE CURRENT_SCHEMA CURRENT_TIME CURRENT_TIMESTAMP
  CURRENT_USER EXISTS EXTRACT FALSE GROUPING JSON_ARRAY JSON_EXISTS JSON_OBJECT JSON_QUERY JSON_VALUE LISTAGG
  LOCALTIME LOCALTIMESTAMP NORMALIZE NULL TRIM TRUE`);

const RESERVED_SYNTAX = keywords(`
  ALTER AND AS BETWEEN BY CASE CONSTRAINT CREATE CROSS CUBE DEALLOCATE DELETE DESCRIBE DISTINCT DROP ELSE END
  ESCAPE EXCEPT EXECUTE FOR FROM FULL GROUP HAVING IN INNER INSERT INTERSECT INTO IS JOIN JSON_TABLE LEFT LIKE
  NATURAL NOT ON OR ORDER OUTER PREPARE RECURSIVE RIGHT ROLLUP SELECT SKIP TABLE THEN UESCAPE UNION UNNEST
  USING VALUES WHEN WHERE WITH`);

/** Not reserved, but a bracket or a string after one of these is its operand, not a call or a typed literal. */
const OPERATOR_WORDS = keywords('ALL DEFAULT ILIKE KEY LIMIT OF OFFSET RETURN RLIKE VALUE ZONE');

const ARITHMETIC = keywords('+ - * / % ||');
const INTERVAL_FIELDS = keywords('YEAR MONTH DAY HOUR MINUTE SECOND');
const FETCH_AMOUNTS = keywords('ROW ROWS ?');
const SET_OPERATORS = keywords('UNION INTERSECT EXCEPT');

export const RESERVED_WORDS: readonly string[] = [...RESERVED_SYNTAX, ...RESERVED_VALUES];

export function isReserved(key: string): boolean {
  return RESERVED_SYNTAX.has(key) || RESERVED_VALUES.has(key);
}

/** Whether Trino reads `name` as that name without quotes. */
export function isPlainName(name: string): boolean {
  return /^[a-z_]\w*$/i.test(name) && !isReserved(name.toUpperCase());
}

/** A reserved word that is no part of a value. */
export function isSyntaxWord(key: string): boolean {
  return RESERVED_SYNTAX.has(key);
}

/** A quoted name, or a word that Trino accepts as a name. */
export function isIdentifier(node: Node | undefined): node is Token & { kind: 'word' | 'quoted' } {
  return node?.kind === 'quoted' || (node?.kind === 'word' && !isReserved(node.key));
}

/** The lower-case parts of the dotted name at `start`, which takes up `2 * length - 1` nodes. */
export function dottedName(nodes: Nodes, start: number): string[] {
  const first = nodes[start];
  if (!isIdentifier(first)) return [];
  const parts = [nameOf(first)];
  for (let index = start + 1; keyAt(nodes, index) === '.'; index += 2) {
    const part = nodes[index + 1];
    if (part?.kind !== 'word' && part?.kind !== 'quoted') break;
    parts.push(nameOf(part));
  }
  return parts;
}

/** The parts of `nodes` if they are one dotted name and nothing else. */
export function asDottedName(nodes: Nodes): string[] | undefined {
  const parts = dottedName(nodes, 0);
  return parts.length * 2 - 1 === nodes.length ? parts : undefined;
}

/** Whether a clause that follows a select list starts here. Several of their keywords are also legal names. */
export function startsClause(nodes: Nodes, index: number): boolean {
  if (keyAt(nodes, index - 1) === '.') return false;
  const [key, next] = [keyAt(nodes, index), keyAt(nodes, index + 1)];
  switch (key) {
    case 'FROM':
      return !(keyAt(nodes, index - 1) === 'DISTINCT' && ['IS', 'NOT'].includes(keyAt(nodes, index - 2)));
    case 'GROUP':
    case 'ORDER':
      return next === 'BY';
    case 'LIMIT':
    case 'OFFSET':
      return nodes[index + 1]?.kind === 'number' || next === 'ALL' || next === '?';
    case 'FETCH':
      return (
        ['FIRST', 'NEXT'].includes(next) &&
        (nodes[index + 2]?.kind === 'number' || FETCH_AMOUNTS.has(keyAt(nodes, index + 2)))
      );
    case 'WINDOW':
      return isIdentifier(nodes[index + 1]) && hasKeys(nodes, index + 2, 'AS', '(');
    default:
      return key === 'WHERE' || key === 'HAVING' || key === ';' || SET_OPERATORS.has(key);
  }
}

/** Whether a value can end at `index`, so that what follows is an operator or an alias. */
export function endsValue(nodes: Nodes, index: number): boolean {
  const node = nodes[index];
  if (!node || node.kind === 'symbol') return false;
  return node.kind !== 'word' || keyAt(nodes, index - 1) === '.' || !RESERVED_SYNTAX.has(node.key);
}

/** The end of the arithmetic expression at `start`: one side of a comparison. `start` if there is none. */
export function valueEnd(nodes: Nodes, start: number): number {
  let end = start;
  for (let next = start; ; ) {
    if (['+', '-'].includes(keyAt(nodes, next))) next += 1;
    const operandEnd = primaryEnd(nodes, next);
    if (operandEnd === next) return end;
    end = operandEnd + (hasKeys(nodes, operandEnd, 'AT', 'LOCAL') ? 2 : 0);
    if (hasKeys(nodes, end, 'AT', 'TIME', 'ZONE')) next = end + 3;
    else if (ARITHMETIC.has(keyAt(nodes, end))) next = end + 1;
    else return end;
  }
}

/** The end of the literal, name, call or bracket at `start`, with its fields and subscripts. */
export function primaryEnd(nodes: Nodes, start: number): number {
  let end = atomEnd(nodes, start);
  if (end === start) return start;
  for (let length = suffixLength(nodes, end); length > 0; length = suffixLength(nodes, end)) end += length;
  return end;
}

function atomEnd(nodes: Nodes, start: number): number {
  const node = nodes[start];
  if (!node || node.kind === 'symbol' || (node.kind === 'word' && RESERVED_SYNTAX.has(node.key)))
    return start;
  if (node.kind !== 'word' || OPERATOR_WORDS.has(node.key)) return start + 1;
  if (node.key === 'INTERVAL') {
    const field = start + (['+', '-'].includes(keyAt(nodes, start + 1)) ? 3 : 2);
    if (nodes[field - 1]?.kind === 'string' && INTERVAL_FIELDS.has(keyAt(nodes, field))) {
      return field + (keyAt(nodes, field + 1) === 'TO' ? 3 : 1);
    }
  }
  const isCall = keyAt(nodes, start + 1) === '(';
  const isTypedLiteral = nodes[start + 1]?.kind === 'string';
  return start + (isCall || isTypedLiteral ? 2 : 1);
}

function suffixLength(nodes: Nodes, index: number): number {
  const [key, next] = [keyAt(nodes, index), nodes[index + 1]];
  if (key === '[') return 1;
  if (key === '.' && (next?.kind === 'word' || next?.kind === 'quoted')) {
    return keyAt(nodes, index + 2) === '(' ? 3 : 2;
  }
  if (keyAt(nodes, index - 1) !== '(' && keyAt(nodes, index - 1) !== 'NULLS') return 0;
  if (key === 'OVER' && (next?.key === '(' || isIdentifier(next))) return 2;
  if (key === 'FILTER' && next?.key === '(') return 2;
  if ((key === 'IGNORE' || key === 'RESPECT') && next?.key === 'NULLS') return 2;
  return hasKeys(nodes, index, 'WITHIN', 'GROUP', '(') ? 3 : 0;
}
