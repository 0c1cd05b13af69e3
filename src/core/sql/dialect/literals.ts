import { compose } from '../compose.ts';
import { endsValue } from '../grammar.ts';
import { keyAt, type Node, type Nodes } from '../token-groups.ts';
import { unquote } from '../tokens.ts';
import type { Splice } from './rewrite.ts';

/** Each unit as a field that Trino has, and how many of that field it is. */
const UNITS: ReadonlyMap<string, readonly [field: string, factor: number]> = new Map([
  ['YEAR', ['YEAR', 1]],
  ['QUARTER', ['MONTH', 3]],
  ['MONTH', ['MONTH', 1]],
  ['WEEK', ['DAY', 7]],
  ['DAY', ['DAY', 1]],
  ['HOUR', ['HOUR', 1]],
  ['MINUTE', ['MINUTE', 1]],
  ['SECOND', ['SECOND', 1]],
]);

/** `INTERVAL '7 days'`, `INTERVAL 7 DAY` and `INTERVAL '1' WEEK`. */
export function rewriteInterval(nodes: Nodes, index: number, keyword: Node): Splice | undefined {
  if (keyword.key !== 'INTERVAL' || keyAt(nodes, index - 1) === '.') return undefined;
  const isNegative = keyAt(nodes, index + 1) === '-';
  const at = index + (isNegative ? 2 : 1);
  const value = nodes[at];
  // `interval - 7 day` subtracts from a column of that name.
  if (value?.kind !== 'string' && (value?.kind !== 'number' || (isNegative && value.before !== '')))
    return undefined;
  const [, amount, inlineUnit] = /^\s*([+-]?\d+(?:\.\d+)?)\s*([a-z]+)?\s*$/i.exec(unquote(value)) ?? [];
  const unit = inlineUnit?.toUpperCase() ?? keyAt(nodes, at + 1);
  const [field, factor] = UNITS.get(unit.replace(/S$/, '')) ?? [];
  const isTrinos = value.kind === 'string' && !inlineUnit && unit === field;
  if (amount === undefined || factor === undefined || isTrinos) return undefined;
  const scaled = factor === 1 ? amount : String(Number(amount) * factor);
  return {
    end: at + (inlineUnit ? 1 : 2),
    nodes: compose(keyword)`INTERVAL ${isNegative ? '-' : ''}'${scaled}' ${field ?? ''}`,
  };
}

/** `[1, 2]`. After a value, the same brackets are a subscript. */
export function rewriteArray(nodes: Nodes, index: number, list: Node): Splice | undefined {
  if (list.key !== '[' || endsValue(nodes, index - 1)) return undefined;
  return { end: index + 1, nodes: compose(list)`ARRAY${[list]}` };
}
