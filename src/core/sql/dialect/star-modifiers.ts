import { UserError } from '../../errors.ts';
import { compose, joinNodes } from '../compose.ts';
import { asDottedName, dottedName, endsValue, keywords } from '../grammar.ts';
import { type MacroContext, requireColumn, unknownColumns } from '../macro-context.ts';
import { identifier } from '../macros/patterns.ts';
import { type NamesOf, starColumns, withCtes } from '../query-columns.ts';
import { itemName, readCtes } from '../query-shape.ts';
import { firstToken, inParentheses, keyAt, listItems, type Node, type Nodes } from '../token-groups.ts';
import { rewrite, type Splice } from './rewrite.ts';

const MODIFIERS = keywords('EXCEPT EXCLUDE REPLACE');
const QUERY_STARTS = keywords('SELECT WITH VALUES TABLE (');

/** Writes out the columns of each `* EXCEPT (…)` and `* REPLACE (…)`. */
export function expandStars(statement: Nodes, context: MacroContext): Nodes {
  const convert = (level: Nodes, outer: NamesOf): Nodes => {
    if (!hasModifier(level)) return level;
    const nodes = [...level];
    const start = nodes.findIndex((_, index) => readCtes(nodes, index).length > 0);
    const ctes = readCtes(nodes, start);
    let namesOf = outer;
    for (const [index, node] of level.entries()) {
      if (node.kind !== 'group') continue;
      nodes[index] = { ...node, nodes: convert(node.nodes, namesOf) };
      // Later CTEs read this one as it now is.
      const done = ctes.findIndex(({ body }) => body === node) + 1;
      if (done > 0) namesOf = withCtes(nodes, start, outer)[done] ?? outer;
    }
    return rewrite(nodes, (_, index, node) => expandStar(nodes, index, node, namesOf, context));
  };
  return convert(statement, (parts) => context.columnsOf?.(parts));
}

function hasModifier(nodes: Nodes): boolean {
  return nodes.some((node, index) =>
    node.kind === 'group' ? hasModifier(node.nodes) : isModified(nodes, index),
  );
}

/** `a * replace(…)` is a product. */
function isModified(nodes: Nodes, star: number): boolean {
  return (
    keyAt(nodes, star) === '*' && modifierAt(nodes, star + 1) !== undefined && !endsValue(nodes, star - 1)
  );
}

/** `EXCEPT (SELECT …)` is a set operation. */
function modifierAt(nodes: Nodes, index: number): Nodes[] | undefined {
  const list = MODIFIERS.has(keyAt(nodes, index)) ? inParentheses(nodes[index + 1]) : undefined;
  const isQuery = keyAt(nodes, index) === 'EXCEPT' && list && QUERY_STARTS.has(keyAt(list, 0));
  return list && !isQuery ? listItems(list) : undefined;
}

/** As in SQLMesh, a modifier goes by the column's name alone. */
function expandStar(
  nodes: Nodes,
  index: number,
  first: Node,
  namesOf: NamesOf,
  context: MacroContext,
): Splice | undefined {
  const qualifier = dottedName(nodes, index);
  const star = index + qualifier.length * 2;
  if (!isModified(nodes, star) || (star > index && keyAt(nodes, star - 1) !== '.')) return undefined;
  const at = firstToken(first);
  const changes = new Map<string, Nodes>();
  const named: [string, Node][] = [];
  let end = star + 1;
  for (let items = modifierAt(nodes, end); items; end += 2, items = modifierAt(nodes, end)) {
    const replaces = keyAt(nodes, end) === 'REPLACE';
    for (const item of items) {
      const name = replaces ? itemName(item) : asDottedName(item)?.at(-1);
      if (name === undefined) throw badStar(item[0] ?? at, 'This names no column.');
      named.push([name, item[0] ?? at]);
      if (!replaces || !changes.has(name)) changes.set(name, replaces ? item : []);
    }
  }
  const columns = starColumns(nodes, end, qualifier, namesOf);
  if (!columns) {
    unknownColumns(context, `* ${keyAt(nodes, star + 1)}`, at.place);
    return { end, nodes: nodes.slice(index, star + 1) };
  }
  const known = columns.map(({ name }) => name);
  for (const [name, node] of named) requireColumn(name, known, firstToken(node).place);
  const path = (parts: readonly string[]): string => parts.map((part) => identifier(at, part).text).join('.');
  const items = columns
    .map(({ name, qualifier }) => changes.get(name) ?? compose(at)`${path([...qualifier, name])}`)
    .filter((item) => item.length > 0);
  if (items.length === 0 && ![index - 1, end].some((side) => keyAt(nodes, side) === ','))
    throw badStar(at, 'This leaves no column.');
  if (items.length === 0) return { end: keyAt(nodes, end) === ',' ? end + 1 : end, nodes: [] };
  return { end, nodes: compose(at)`${joinNodes(at, items, ',')}` };
}

function badStar(at: Node, message: string): UserError {
  return new UserError(message, {
    code: 'sql',
    fix: 'Write * EXCEPT (a, b), or * REPLACE (expression AS a).',
    place: firstToken(at).place,
  });
}
