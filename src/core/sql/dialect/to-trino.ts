import type { Moment } from '../macro-context.ts';
import type { Nodes } from '../token-groups.ts';
import { nameCastColumns, rewriteCastOperator, rewriteCastType } from './casts.ts';
import { dropTrailingComma, quoteName, swapLimitAndOffset } from './clauses.ts';
import { freezeClock } from './clock.ts';
import { functionRule } from './functions.ts';
import { rewriteArray, rewriteInterval } from './literals.ts';
import { rewriteJsonArrow, rewriteOperator, rewritePatternMatch } from './operators.ts';
import { refuseUnsupported } from './refusals.ts';
import { type Rule, rewrite } from './rewrite.ts';
import { rewriteTruthTest } from './truth-tests.ts';
import { BOUND_OPERATORS, windowRule } from './window-bounds.ts';

/** A rule runs only on the levels that have one of its keys. With no keys, it runs on all. */
type Step = readonly [rule: Rule, keys?: readonly string[]];

/** Turns what SQLMesh accepts as the Trino dialect into what Trino accepts. */
export function toTrino(statement: Nodes, moment: Moment): Nodes {
  const steps = stepsFor(statement, moment);
  const convert = (level: Nodes, isOutermost: boolean): Nodes => {
    const present = new Set<string>();
    let nodes: Nodes = level.map((node) => {
      present.add(node.key);
      return node.kind === 'group' ? { ...node, nodes: convert(node.nodes, false) } : node;
    });
    for (const [rule, keys] of steps) {
      if (!keys || keys.some((key) => present.has(key))) nodes = rewrite(nodes, rule);
    }
    return present.has('SELECT') ? nameCastColumns(nodes, isOutermost) : nodes;
  };
  return convert(statement, true);
}

/** The last five wrap whole operands in brackets, which no rule then looks into. */
function stepsFor(statement: Nodes, { stage, executionTime, window }: Moment): Step[] {
  const clock: Step[] = stage === 'testing' ? [[freezeClock(executionTime)]] : [];
  const bounds: Step[] = window ? [[windowRule(window), BOUND_OPERATORS]] : [];
  return [
    [quoteName],
    [refuseUnsupported],
    [dropTrailingComma, [',']],
    [rewriteInterval, ['INTERVAL']],
    [rewriteArray, ['[']],
    [rewriteCastType, ['CAST', 'TRY_CAST']],
    [functionRule(statement), ['(']],
    [rewriteOperator, ['==', '<=>']],
    [swapLimitAndOffset, ['OFFSET']],
    ...clock,
    [rewriteCastOperator, ['::']],
    [rewriteJsonArrow, ['->>']],
    [rewritePatternMatch, ['ILIKE', 'RLIKE']],
    ...bounds,
    [rewriteTruthTest, ['IS']],
  ];
}
