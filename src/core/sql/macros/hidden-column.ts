import { UserError } from '../../errors.ts';
import type { Token } from '../lexer.ts';
import { keyAt, listItems, type Nodes } from '../token-groups.ts';
import { isName, nameOf } from '../tokens.ts';

const COMPARISONS = ['=', '==', '<>', '!=', '<', '<=', '>', '>=', '<=>', 'LIKE', 'ILIKE'];
const CONSTANTS = ['TRUE', 'FALSE', 'NULL'];

/**
 * A lambda's parameter is replaced whether it is written `item` or `@item`. Whoever writes both as values,
 * or compares one with itself, takes the bare name for a column. Where the value is itself a column's name, both
 * spellings give a column, so only the comparison is a mistake.
 */
export function refuseHiddenColumn(parameter: string, body: Nodes, value: Nodes): void {
  const bare: Token[] = [];
  let isMarked = false;
  const visit = (nodes: Nodes, mayBeColumn: boolean): void => {
    for (const [index, node] of nodes.entries()) {
      const [before, after] = [keyAt(nodes, index - 1), keyAt(nodes, index + 1)];
      if (node.kind === 'group') {
        // What a macro works out before the query runs can hold no column.
        for (const [position, item] of listItems(node.nodes).entries())
          visit(item, mayBeColumn && before !== '@EVAL' && !(before === '@IF' && position === 0));
      } else if (before !== 'AS' && !['.', '(', '->'].includes(after)) {
        isMarked ||= before !== '.' && isMarkedUse(node);
        if (!isName(node) || nameOf(node) !== parameter) continue;
        if (mayBeColumn) bare.push(node);
        if (before !== '.' && [-1, 1].some((side) => comparesWithItself(nodes, index, side)))
          throw hiddenColumn(node);
      }
    }
  };
  const isMarkedUse = ({ kind, text }: Token): boolean =>
    (kind === 'macro' || kind === 'pattern') &&
    [`@${parameter}`, `@{${parameter}}`].includes(text.toLowerCase());
  const comparesWithItself = (nodes: Nodes, index: number, side: number): boolean => {
    const other = nodes[index + 2 * side];
    if (!other || other.kind === 'group' || !COMPARISONS.includes(keyAt(nodes, index + side))) return false;
    const standsAlone = [-1, 3].every(
      (step) => !/^(?:[-+*/%.([]|\|\|)$/.test(keyAt(nodes, index + step * side)),
    );
    const spellings = [parameter, `@${parameter}`, `@'@{${parameter}}'`, `@'@${parameter}'`];
    return standsAlone && spellings.includes(other.text.toLowerCase());
  };
  visit(body, true);
  const isColumn =
    value.length === 1 &&
    value.every((node) => node.kind !== 'group' && isName(node) && !CONSTANTS.includes(node.key));
  if (isMarked && bare[0] && !isColumn) throw hiddenColumn(bare[0]);
}

function hiddenColumn({ text, place }: Token): UserError {
  return new UserError(
    `${text} is the lambda's parameter here, so it hides any column or variable of that name.`,
    {
      code: 'macro',
      place,
      fix: 'If a column is meant, give the parameter another name. If not, write the parameter with @ throughout.',
    },
  );
}
