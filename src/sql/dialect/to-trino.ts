import type { Moment } from '../macro-context.ts';
import type { Nodes } from '../tree.ts';
import { nameCastColumns, rewriteCastOperator, rewriteCastType } from './casts.ts';
import { dropTrailingComma, quoteName, swapLimitAndOffset } from './clauses.ts';
import { freezeClock } from './clock.ts';
import { functionRule } from './functions.ts';
import { rewriteArray, rewriteInterval } from './literals.ts';
import { rewriteJsonArrow, rewriteOperator, rewritePatternMatch } from './operators.ts';
import { refuseUnsupported } from './refusals.ts';
import { type Rule, rewrite } from './rewrite.ts';
import { windowRule } from './window-bounds.ts';

/** Turns what SQLMesh accepts as the Trino dialect into what Trino accepts. */
export function toTrino(statement: Nodes, moment: Moment): Nodes {
  // The last four wrap whole operands in brackets, which no rule then looks into.
  const rules: Rule[] = [
    quoteName,
    refuseUnsupported,
    dropTrailingComma,
    rewriteInterval,
    rewriteArray,
    rewriteCastType,
    functionRule(statement),
    rewriteOperator,
    swapLimitAndOffset,
    ...(moment.stage === 'testing' ? [freezeClock(moment.executionTime)] : []),
    rewriteCastOperator,
    rewriteJsonArrow,
    rewritePatternMatch,
    ...(moment.window ? [windowRule(moment.window)] : []),
  ];
  const convert = (nodes: Nodes, isOutermost: boolean): Nodes => {
    const inner = nodes.map((node) =>
      node.kind === 'group' ? { ...node, nodes: convert(node.nodes, false) } : node,
    );
    return nameCastColumns(rules.reduce(rewrite, inner), isOutermost);
  };
  return convert(statement, true);
}
