import { UserError } from '../../errors.ts';
import { compose } from '../compose.ts';
import { asDottedName, primaryEnd } from '../grammar.ts';
import { byClause, isStar, itemName, selectItems } from '../query-shape.ts';
import { quoteIdentifier } from '../quote.ts';
import { firstToken, flatten, inParentheses, keyAt, type Node, type Nodes } from '../token-groups.ts';
import { isName, nameOf } from '../tokens.ts';
import { type ParsedType, parseType, printType } from '../type-syntax.ts';
import { rewrite, type Splice } from './rewrite.ts';

/** `x::type`. It binds tighter than any operator, so `-x::int` negates the cast. */
export function rewriteCastOperator(nodes: Nodes, start: number, first: Node): Splice | number {
  let end = primaryEnd(nodes, start);
  if (end === start || keyAt(nodes, end) !== '::') return end;
  let value: Nodes = nodes.slice(start, end);
  for (let operator = nodes[end]; operator?.key === '::'; operator = nodes[end]) {
    const parsed = parseType(nodes, end + 1);
    if (!parsed) {
      throw new UserError('A type must follow this ::.', {
        code: 'sql',
        fix: 'Write the cast as x::INTEGER or CAST(x AS INTEGER).',
        place: firstToken(operator).place,
      });
    }
    value = compose(first)`CAST(${value} AS ${typeNodes(nodes, end + 1, parsed)})`;
    end = parsed.end;
  }
  return { end, nodes: value };
}

/** `CAST(x AS TEXT)`. A type that Trino knows stays as it is written. */
export function rewriteCastType(nodes: Nodes, index: number, group: Node): Splice | undefined {
  const cast = isCast(nodes, index - 1) ? inParentheses(group) : undefined;
  if (!cast || group.kind !== 'group') return undefined;
  const start = cast.findIndex(({ key }) => key === 'AS') + 1;
  const parsed = parseType(cast, start);
  if (!parsed?.foreign || parsed.end !== cast.length) return undefined;
  return {
    end: index + 1,
    nodes: [{ ...group, nodes: [...cast.slice(0, start), ...typeNodes(cast, start, parsed)] }],
  };
}

function typeNodes(nodes: Nodes, start: number, { type, end, foreign }: ParsedType): Nodes {
  const first = nodes[start];
  return foreign && first ? compose(first)`${printType(type)}` : nodes.slice(start, end);
}

function isCast(nodes: Nodes, index: number): boolean {
  return keyAt(nodes, index) === 'CAST' || keyAt(nodes, index) === 'TRY_CAST';
}

/** In a select list, a cast of a column keeps the column's name, where Trino would give it none. */
export function nameCastColumns(level: Nodes, isOutermost: boolean): Nodes {
  let sortNames: ReadonlySet<string> | undefined;
  return rewrite(level, (nodes, select, keyword) => {
    if (keyword.key !== 'SELECT') return undefined;
    const spans = selectItems(nodes, select);
    const items = spans.map(({ start, end }) => nodes.slice(start, end));
    if (!items.some(castColumn)) return undefined;
    sortNames ??= new Set(
      flatten(byClause(nodes, select, 'ORDER') ?? [])
        .filter(isName)
        .map(nameOf),
    );
    const taken = new Set(items.map(itemName));
    const hasStar = items.some(isStar);
    const named = items.flatMap((item, index) => {
      const [cast, name] = [item[0], castColumn(item)];
      const lead = nodes.slice(spans[index - 1]?.end ?? select, spans[index]?.start);
      // A plain CAST is valid as it is, and in a subquery a new name could change what others refer to.
      const isSafe =
        isOutermost || (cast && firstToken(cast).generated) || !(hasStar || sortNames?.has(name ?? ''));
      if (!cast || name === undefined || taken.has(name) || !isSafe) return [...lead, ...item];
      taken.add(name);
      return [...lead, ...compose(cast)`${item} AS ${quoteIdentifier(name)}`];
    });
    return { end: spans.at(-1)?.end ?? select + 1, nodes: named };
  });
}

function castColumn(item: Nodes): string | undefined {
  const cast = item.length === 2 && isCast(item, 0) ? inParentheses(item[1]) : undefined;
  const value = cast?.slice(
    0,
    cast.findIndex(({ key }) => key === 'AS'),
  );
  return value && (asDottedName(value)?.at(-1) ?? castColumn(value));
}
