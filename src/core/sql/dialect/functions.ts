import { compose } from '../compose.ts';
import { endsValue, keywords } from '../grammar.ts';
import { hasKeys, inParentheses, keyAt, listItems, type Node, type Nodes } from '../token-groups.ts';
import type { Rule } from './rewrite.ts';

const RENAMED: ReadonlyMap<string, string> = new Map([
  ['NVL', 'COALESCE'],
  ['IFNULL', 'COALESCE'],
  ['IIF', 'IF'],
  ['LEN', 'LENGTH'],
  ['COUNTIF', 'COUNT_IF'],
  ['ARG_MAX', 'MAX_BY'],
  ['ARG_MIN', 'MIN_BY'],
  ['ARRAY_LENGTH', 'CARDINALITY'],
]);

const WITHOUT_BRACKETS = keywords(
  'CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER LOCALTIME LOCALTIMESTAMP',
);
const REARRANGED = keywords('LEFT RIGHT DATEDIFF DATE_TRUNC');
const DATE_UNITS = keywords('MILLISECOND SECOND MINUTE HOUR DAY WEEK MONTH QUARTER YEAR');

/** Other engines' functions. One that the statement itself defines keeps its name. */
export function functionRule(statement: Nodes): Rule {
  const defined = new Set(
    statement.filter((_, index) => keyAt(statement, index - 1) === 'FUNCTION').map(({ key }) => key),
  );
  return (nodes, index, name) => {
    const inner = name.kind === 'word' ? inParentheses(nodes[index + 1]) : undefined;
    if (!inner || defined.has(name.key) || !isCall(nodes, index)) return undefined;
    const call = rewriteCall(name, inner);
    return call && { end: index + 2, nodes: call };
  };
}

/** An alias or a CTE with a list of columns looks like a call. */
function isCall(nodes: Nodes, index: number): boolean {
  const previous = keyAt(nodes, index - 1);
  const followsOperator =
    previous === 'RETURN' ||
    (['ZONE', 'ILIKE', 'RLIKE'].includes(previous) &&
      (endsValue(nodes, index - 2) || keyAt(nodes, index - 2) === 'NOT'));
  const isAlias = previous === 'AS' || (endsValue(nodes, index - 1) && !followsOperator);
  return previous !== '.' && !isAlias && !hasKeys(nodes, index + 2, 'AS', '(');
}

function rewriteCall(name: Node, inner: Nodes): Nodes | undefined {
  const renamed = RENAMED.get(name.key);
  if (renamed) return compose(name)`${renamed}(${inner})`;
  if (WITHOUT_BRACKETS.has(name.key)) return inner.length === 0 ? [name] : undefined;
  if (name.key === 'EXTRACT' && hasKeys(inner, 0, 'EPOCH', 'FROM')) {
    return compose(name)`TO_UNIXTIME(CAST(${inner.slice(2)} AS TIMESTAMP))`;
  }
  if (!REARRANGED.has(name.key)) return undefined;
  const [first, second, surplus] = listItems(inner);
  if (!first || !second || surplus) return undefined;
  const write = compose(name);
  if (name.key === 'LEFT') return write`SUBSTR(${first}, 1, ${second})`;
  if (name.key === 'RIGHT') return write`SUBSTR(${first}, GREATEST(LENGTH(${first}) - ((${second}) - 1), 1))`;
  if (name.key === 'DATEDIFF') return write`DATE_DIFF('day', ${second}, ${first})`;
  const isBareUnit = first.length === 1 && DATE_UNITS.has(keyAt(first, 0));
  return isBareUnit ? write`DATE_TRUNC('${keyAt(first, 0).toLowerCase()}', ${second})` : undefined;
}
