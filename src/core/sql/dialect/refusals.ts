import { UserError, unsupported } from '../../errors.ts';
import { endsValue, isIdentifier, keywords, startsClause, valueEnd } from '../grammar.ts';
import { firstToken, hasKeys, inParentheses, keyAt, type Node, type Nodes } from '../token-groups.ts';

const COMPARISONS = keywords('= < > <= >= <> !=');

/** Syntax of other engines, which Trino would reject with a message that does not name it. */
export function refuseUnsupported(nodes: Nodes, index: number, node: Node): undefined {
  const { text, place } = firstToken(node);
  if (node.key === '{' && ['{', '%'].includes(keyAt(nodes, index + 1))) {
    throw new UserError('This Jinja is outside a Jinja block.', {
      code: 'sql',
      fix: 'Put JINJA_QUERY_BEGIN; before the query and JINJA_END; after it.',
      place,
    });
  }
  const feature = text.startsWith('`') ? 'names in backticks' : unsupportedFeature(nodes, index, node.key);
  if (!feature) return undefined;
  const error = unsupported(feature, place);
  const fix =
    "Rewrite it for Trino, or name the SQL's dialect in the model's header, as in `dialect duckdb`.";
  throw new UserError(error.message, { ...error, fix });
}

function unsupportedFeature(nodes: Nodes, index: number, key: string): string | undefined {
  switch (key) {
    case '~':
      return 'the ~ operator';
    case 'QUALIFY':
      return isQualifyClause(nodes, index) ? 'QUALIFY' : undefined;
    case 'DISTINCT':
      return hasKeys(nodes, index + 1, 'ON', '(') ? 'DISTINCT ON' : undefined;
    default:
      return undefined;
  }
}

/** In Trino the word is a legal alias, which may have a list of columns. */
function isQualifyClause(nodes: Nodes, index: number): boolean {
  const next = index + 1;
  if (!endsValue(nodes, index - 1) || startsClause(nodes, next)) return false;
  if (keyAt(nodes, next) === '(') {
    const condition = inParentheses(nodes[next])?.some(({ key }) => COMPARISONS.has(key));
    return condition || COMPARISONS.has(keyAt(nodes, valueEnd(nodes, next)));
  }
  const isAliasSuffix = ['TABLESAMPLE', 'MATCH_RECOGNIZE'].includes(keyAt(nodes, next));
  return nodes[next]?.kind === 'number' || (isIdentifier(nodes[next]) && !isAliasSuffix);
}
