import { combine, conjuncts, rowsWhere, type Selection } from './conditions.ts';
import { inexact } from './errors.ts';
import type { Expression } from './expression.ts';
import { type Field, hasField, resolveField, type Scope } from './scope.ts';

/** A column of the result. */
export interface Output {
  readonly name: string;
  readonly field: Field;
}

interface Narrowing {
  readonly segments: readonly string[];
  readonly rows: Selection;
}

export function readWhere(where: Expression | undefined, scope: Scope): Narrowing {
  const resolve = (expression: Expression): Field => {
    const field = resolveField(scope, expression);
    const { role, member } = field;
    if (role === 'measure') throw inexact(`WHERE cannot test the measure ${member}.`, 'Move that to HAVING.');
    if (role === 'segment')
      throw inexact(
        `The segment ${member} can only be required, so it cannot be negated or be under OR.`,
        `Write AND ${expression.text} IS TRUE, or test its dimensions.`,
      );
    return field;
  };
  const parts = conjuncts(where).map((condition) => ({
    condition,
    segment: requiredSegment(condition, scope),
  }));
  const tests = parts.filter(({ segment }) => !segment);
  return {
    segments: parts.flatMap(({ segment }) => segment ?? []),
    rows: combine(
      'and',
      tests.map(({ condition }) => rowsWhere(condition, true, { scope, resolve })),
    ),
  };
}

/** `segment`, `segment IS TRUE` or `segment = TRUE`. */
function requiredSegment(condition: Expression, scope: Scope): string | undefined {
  if (condition.kind === 'is')
    return condition.what === 'TRUE' ? requiredSegment(condition.operand, scope) : undefined;
  if (condition.kind === 'compare') {
    const isTrue = condition.by === '=' && /^(true|1)$/i.test(condition.right.text);
    return isTrue ? requiredSegment(condition.left, scope) : undefined;
  }
  const field = condition.kind === 'name' ? resolveField(scope, condition) : undefined;
  return field?.role === 'segment' ? field.member : undefined;
}

export function readHaving(
  having: Expression | undefined,
  scope: Scope,
  outputs: readonly Output[],
): Selection {
  const resolve = (expression: Expression): Field => {
    const field = namedOutput(expression, outputs) ?? resolveField(scope, expression);
    if (field.role === 'measure') return field;
    throw inexact(
      `HAVING cannot test the ${field.role} ${field.member}.`,
      'Move that to WHERE. One OR cannot hold both measures and dimensions.',
    );
  };
  return having ? rowsWhere(having, true, { scope, resolve }) : true;
}

/** Given an alias that hides a column, SQL groups by the column, though people mostly mean the alias. */
export function readGroupKey(key: Expression, scope: Scope, outputs: readonly Output[]): Field {
  const field = readKey(key, scope, outputs);
  const [name = '', ...more] = key.kind === 'name' ? key.parts : [];
  if (more.length > 0 || !hasField(scope, name) || field.name.toLowerCase() === name.toLowerCase())
    return field;
  throw inexact(
    `GROUP BY ${key.text} could mean the alias or the column.`,
    'Group by its position, such as 1.',
  );
}

/** An item of GROUP BY or ORDER BY: a position, the name of a column of the result, or a member. */
export function readKey(key: Expression, scope: Scope, outputs: readonly Output[]): Field {
  if (key.kind !== 'literal' || key.type !== 'number')
    return namedOutput(key, outputs) ?? resolveField(scope, key);
  const field = /^\d+$/.test(key.value) ? outputs[Number(key.value) - 1]?.field : undefined;
  if (field) return field;
  throw inexact(`The result has no column number ${key.text}.`, `Give a number from 1 to ${outputs.length}.`);
}

function namedOutput(expression: Expression, outputs: readonly Output[]): Field | undefined {
  if (expression.kind !== 'name' || expression.parts.length > 1) return undefined;
  const wanted = expression.parts[0]?.toLowerCase();
  const [first, ...others] = outputs.filter(({ name }) => name.toLowerCase() === wanted);
  if (others.every(({ field }) => field.member === first?.field.member)) return first?.field;
  throw inexact(
    `The result has several columns called ${expression.text}.`,
    'Give each an alias of its own.',
  );
}
