import { inexact, lacks } from '../errors.ts';
import { type Expression, mapOperands, operandsOf } from '../read/tree.ts';
import { isAggregate } from '../translate/aggregates.ts';
import { bounded } from '../translate/value.ts';
import type { Planner, Scalar } from './planner.ts';
import { type Column, findColumn, JOIN_FIELD, type Scope, unknownColumn } from './scope.ts';

const MAX_DEPTH = 200;
const TESTS = ['compare', 'in', 'like', 'is'];

export const WRITE_CROSS_JOIN = 'Write CROSS JOIN, which follows the join that the semantic model declares.';

export interface Names {
  readonly scope: Scope;
  readonly planner: Planner;
  /** The select list, where a clause may use its aliases. */
  readonly outputs?: readonly Column[];
  /** Whether an alias hides a column of that name, outside aggregates. */
  readonly prefersAlias?: boolean;
}

/** What text in double quotes is, where it stands. */
type Quoted = 'column' | 'text' | 'either';

/** Looks up the names, and plans the subqueries. */
export function bind(expression: Expression, names: Names): Expression {
  const bound = bindAt(expression, names, names.scope.tables.length > 0 ? 'column' : 'either', 0);
  signatureOf(bound);
  return bound;
}

function bindAt(expression: Expression, names: Names, quoted: Quoted, depth: number): Expression {
  const { kind, text } = expression;
  const { scope, planner } = names;
  if (depth > MAX_DEPTH) throw tooDeep();
  if (kind === 'name') return bindName(expression, names, quoted);
  if (kind === 'subquery')
    return { kind: 'rows', relation: planner.plan(expression.select, { ...planner, outer: scope }), text };
  const ofServer = kind === 'variable' || kind === 'call' ? planner.server?.value(expression) : undefined;
  if (ofServer !== undefined) return scalarLiteral(ofServer, text);
  if (kind === 'compare' && expression.args.some(isJoinField))
    throw inexact(`${text} can only join two semantic models.`, WRITE_CROSS_JOIN);
  const within = isAggregate(expression) ? { ...names, prefersAlias: false } : names;
  const [first] = operandsOf(expression);
  const quotedAt = (operand: Expression): Quoted => {
    if (!TESTS.includes(kind) || first?.kind === 'literal') return 'either';
    return operand === first ? (scope.tables.length > 0 ? 'column' : 'either') : 'text';
  };
  const bound = mapOperands(expression, (operand) => bindAt(operand, within, quotedAt(operand), depth + 1));
  return bound.kind === 'call' && bound.name === 'DATE_TRUNC' ? truncated(bound) : bound;
}

function bindName(
  { parts, doubleQuoted, text }: Expression<'name'>,
  names: Names,
  quoted: Quoted,
): Expression {
  const { scope, outputs = [], prefersAlias } = names;
  const found =
    (prefersAlias && namedOutput(parts, outputs)) || findColumn(scope, parts) || namedOutput(parts, outputs);
  if (found && doubleQuoted && quoted === 'text')
    throw inexact(
      `${text} could be text or a column.`,
      'Put text in single quotes, and a name in back-ticks.',
    );
  if (found) return found.expression;
  if (doubleQuoted && quoted !== 'column') return scalarLiteral(parts.join('.'), text);
  throw unknownColumn(scope, parts);
}

export function namedOutput(
  [name = '', ...more]: readonly string[],
  outputs: readonly Column[],
): Column | undefined {
  const [first, ...others] = outputs.filter(
    (each) => more.length === 0 && each.name.toLowerCase() === name.toLowerCase(),
  );
  if (!first || others.every(({ expression }) => isSame(expression, first.expression))) return first;
  throw inexact(`The result has several columns called ${name}.`, 'Give each an alias of its own.');
}

/** A time dimension has periods of its own, which the semantic query computes. */
function truncated(call: Expression<'call'>): Expression {
  const [unit, time] = call.args;
  const field = time?.kind === 'field' && !time.field.granularity ? time.field : undefined;
  if (!field?.granularities || unit?.kind !== 'literal') return call;
  const granularity = field.granularities.find((each) => each.toLowerCase() === unit.value.toLowerCase());
  if (granularity)
    return {
      kind: 'field',
      field: { ...field, name: `${field.name}_${granularity}`, granularity },
      text: call.text,
    };
  throw inexact(
    `${field.member} has no period called ${unit.value}.`,
    `Use one of: ${field.granularities.join(', ')}.`,
  );
}

export function isJoinField(side: Expression): boolean {
  return side.kind === 'name' && side.parts.at(-1)?.toLowerCase() === JOIN_FIELD.toLowerCase();
}

function scalarLiteral(value: Scalar, text: string): Expression {
  const type = value === null ? 'null' : typeof value === 'bigint' ? 'number' : 'text';
  return { kind: 'literal', type, value: String(value ?? ''), text };
}

export function isSame(a: Expression, b: Expression): boolean {
  return signatureOf(a).text === signatureOf(b).text;
}

const signatures = new WeakMap<Expression, { readonly text: string; readonly depth: number }>();

/** Alike for bound expressions that mean the same. An alias may stand for much, so the limits are checked here. */
function signatureOf(expression: Expression): { readonly text: string; readonly depth: number } {
  const known = signatures.get(expression);
  if (known) return known;
  const operands = operandsOf(expression).map(signatureOf);
  const depth = operands.reduce((most, each) => Math.max(most, each.depth), 0) + 1;
  if (depth > MAX_DEPTH) throw tooDeep();
  const own =
    expression.kind === 'field'
      ? `${expression.field.member}.${expression.field.granularity}`
      : JSON.stringify(expression, (key, value) =>
          ['text', 'args', 'expression', 'partitionBy'].includes(key) ? undefined : value,
        );
  const signature = { text: bounded(`${own}(${operands.map(({ text }) => text)})`), depth };
  signatures.set(expression, signature);
  return signature;
}

function tooDeep(): Error {
  return lacks(`expressions more than ${MAX_DEPTH} deep`, 'Flatten it.');
}
