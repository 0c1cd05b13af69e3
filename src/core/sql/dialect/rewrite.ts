import type { Node, Nodes } from '../token-groups.ts';

/** `nodes` replace those from the index that was asked about up to `end`. */
export interface Splice {
  readonly end: number;
  readonly nodes: Nodes;
}

/** Gives a splice for what starts at `index`, or the index to go on from, or nothing to go on with the next. */
export type Rule = (nodes: Nodes, index: number, node: Node) => Splice | number | undefined;

/** Applies `rule` along one level, from left to right. */
export function rewrite(nodes: Nodes, rule: Rule): Nodes {
  const output: Node[] = [];
  let copied = 0;
  for (let index = 0, node = nodes[0]; node; node = nodes[index]) {
    const outcome = rule(nodes, index, node);
    if (typeof outcome === 'object') {
      for (const kept of nodes.slice(copied, index)) output.push(kept);
      for (const added of outcome.nodes) output.push(added);
      copied = outcome.end;
    }
    index = Math.max(index + 1, typeof outcome === 'object' ? outcome.end : (outcome ?? 0));
  }
  return copied === 0 ? nodes : output.concat(nodes.slice(copied));
}
