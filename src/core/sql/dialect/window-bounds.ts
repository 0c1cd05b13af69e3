import { compose } from '../compose.ts';
import { keywords, valueEnd } from '../grammar.ts';
import type { Interval } from '../macro-context.ts';
import { exclusiveEnds } from '../macros/time.ts';
import type { Span } from '../query-shape.ts';
import { hasKeys, inParentheses, keyAt, listItems, type Nodes } from '../token-groups.ts';
import { unquote } from '../tokens.ts';
import type { Rule } from './rewrite.ts';

/** These keep an instant an instant, so a bound stays a bound inside them. */
const TIME_FUNCTIONS = keywords('AT_TIMEZONE FROM_UNIXTIME WITH_TIMEZONE');
const FIXED_UNITS = keywords('DAY HOUR MINUTE SECOND');

export const BOUND_OPERATORS = ['<', '<=', '>', '>=', 'BETWEEN'];

type Ends = ReadonlyMap<string, string>;

/**
 * `@end_dt` is the window's last microsecond. As an upper bound it loses rows (after it, or at it with `<`)
 * or, once a cast has rounded it up, repeats them. So each such bound becomes `<` the window's true end.
 */
export function windowRule(window: Interval): Rule {
  let ends: Ends | undefined;
  return (nodes, start, first) => {
    const leftEnd = valueEnd(nodes, start);
    if (leftEnd === start) return undefined;
    const operator = keyAt(nodes, leftEnd);
    const isNegated = hasKeys(nodes, leftEnd, 'NOT', 'BETWEEN');
    if (!isNegated && !BOUND_OPERATORS.includes(operator)) return leftEnd;

    ends ??= exclusiveEnds(window.end);
    const rightStart = leftEnd + (isNegated ? 2 : 1);
    const rightEnd = valueEnd(nodes, rightStart);
    const [left, right] = [nodes.slice(start, leftEnd), nodes.slice(rightStart, rightEnd)];
    const write = compose(first);
    if (operator.startsWith('>')) {
      const bound = exclusive(left, ends);
      return bound ? { end: leftEnd + 1, nodes: write`${bound} >` } : leftEnd;
    }
    if (operator.startsWith('<')) {
      const bound = exclusive(right, ends);
      return bound ? { end: rightEnd, nodes: write`${left} < ${bound}` } : leftEnd;
    }
    const end = valueEnd(nodes, rightEnd + 1);
    const bound =
      keyAt(nodes, rightEnd) === 'AND' ? exclusive(nodes.slice(rightEnd + 1, end), ends) : undefined;
    return bound
      ? { end, nodes: write`${isNegated ? 'NOT ' : ''}(${left} >= ${right} AND ${left} < ${bound})` }
      : leftEnd;
  };
}

/** `value` with the true end in place of the last microsecond, if that is all that it computes from. */
function exclusive(value: Nodes, ends: Ends, isConverted: boolean = false): Nodes | undefined {
  const length = lengthWithoutShifts(value);
  const last = value[length - 1];
  const head = length === 2 ? keyAt(value, 0) : undefined;
  if (!last || length > 2) return undefined;
  if (last.kind !== 'group') {
    const end =
      last.generated && (head === undefined || head === 'TIMESTAMP') ? ends.get(last.text) : undefined;
    if (end === undefined) return undefined;
    return value.with(length - 1, { ...last, text: isConverted || head ? end : shortestText(end) });
  }
  const inner = inParentheses(last) ?? [];
  const span = wrappedOperand(head, inner);
  const bound = span && exclusive(inner.slice(span.start, span.end), ends, isConverted || head !== undefined);
  return (
    bound && value.with(length - 1, { ...last, nodes: inner.toSpliced(span.start, bound.length, ...bound) })
  );
}

/** Text is compared as text, where '2026-03-02' sorts before '2026-03-02 00:00:00' and would slip in. */
function shortestText(literal: string): string {
  return literal.replace(/(?: 00:00:00|:00)?(?:\+00:00)?'$/, "'");
}

/** Where the instant is among the arguments of `head`, or within plain brackets. */
function wrappedOperand(head: string | undefined, inner: Nodes): Span | undefined {
  if (head === undefined) return { start: 0, end: inner.length };
  if (TIME_FUNCTIONS.has(head)) return { start: 0, end: listItems(inner)[0]?.length ?? 0 };
  const unit = inner[0];
  if (head === 'DATE_ADD' && unit?.kind === 'string' && FIXED_UNITS.has(unquote(unit).toUpperCase())) {
    return { start: inner.findLastIndex(({ key }) => key === ',') + 1, end: inner.length };
  }
  const as = inner.findIndex(({ key }) => key === 'AS');
  const isCast = head === 'CAST' || head === 'TRY_CAST';
  return isCast && keyAt(inner, as + 1) === 'TIMESTAMP' ? { start: 0, end: as } : undefined;
}

/** Leaves off `AT TIME ZONE 'x'` and `± INTERVAL '1' HOUR`. Months differ in length, so they do not count. */
function lengthWithoutShifts(value: Nodes): number {
  for (let length = value.length; ; length -= 4) {
    const isShift =
      ['+', '-'].includes(keyAt(value, length - 4)) &&
      keyAt(value, length - 3) === 'INTERVAL' &&
      FIXED_UNITS.has(keyAt(value, length - 1));
    if (!isShift && !hasKeys(value, length - 4, 'AT', 'TIME', 'ZONE')) return length;
  }
}
