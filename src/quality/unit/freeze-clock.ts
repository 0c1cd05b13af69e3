import { compose } from '../../sql/compose.ts';
import type { Tokens } from '../../sql/lexer.ts';
import { flatten, inParentheses, keyAt, type Nodes, nest } from '../../sql/tree.ts';

/** For each way to read the clock, its type. `(p)` stands for the precision. */
const CLOCK_TYPES: ReadonlyMap<string, string> = new Map([
  ['CURRENT_DATE', 'date'],
  ['CURRENT_TIME', 'time(p) with time zone'],
  ['CURRENT_TIMESTAMP', 'timestamp(p) with time zone'],
  ['LOCALTIME', 'time(p)'],
  ['LOCALTIMESTAMP', 'timestamp(p)'],
  ['NOW', 'timestamp(p) with time zone'],
]);

/** Replaces CURRENT_DATE, now() and their kin with the constant `time`. */
export function freezeClock(tokens: Tokens, time: number): Tokens {
  return flatten(freeze(nest(tokens), `from_iso8601_timestamp('${new Date(time).toISOString()}')`));
}

function freeze(nodes: Nodes, instant: string): Nodes {
  const clockAt = (index: number): string | undefined => {
    const isName =
      keyAt(nodes, index - 1) === '.' ||
      (keyAt(nodes, index) === 'NOW' && inParentheses(nodes[index + 1])?.length !== 0);
    return isName ? undefined : CLOCK_TYPES.get(keyAt(nodes, index));
  };
  return nodes.flatMap((node, index) => {
    if (node.key === '(' && clockAt(index - 1)) return [];
    if (node.kind === 'group') return [{ ...node, nodes: freeze(node.nodes, instant) }];
    const type = clockAt(index);
    if (!type) return [node];
    const precision = flatten(inParentheses(nodes[index + 1]) ?? [])[0]?.text ?? '3';
    return compose(node)`CAST(${instant} AS ${type.replace('(p)', `(${precision})`)})`;
  });
}
