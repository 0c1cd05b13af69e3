import { groupBy } from '../../core/collections.ts';
import { isDirect } from '../../core/sql/lineage/uses.ts';
import type { Edge, LineageItem, Link, LinkKind } from './graph.ts';
import type { Edges } from './model-edges.ts';

/** All that can be reached from `focus` in one direction: first along direct edges alone, then along any. */
export function trace(
  focus: LineageItem,
  direction: Link['direction'],
  edgesOf: Edges,
): { items: LineageItem[]; links: Link[] } {
  const farEnd = direction === 'upstream' ? 'from' : 'to';
  const items = new Map([[focus.id, focus]]);
  const links: Link[] = [];
  const follow = (edges: readonly Edge[], direct: boolean): LineageItem[] => {
    const groups = groupBy(edges, (edge) => edge[farEnd].id);
    const found: LineageItem[] = [];
    for (const [id, [first, ...others]] of groups) {
      if (!first) continue;
      links.push({ direction, direct, ...merged(first, others) });
      if (!items.has(id)) found.push(first[farEnd]);
      items.set(id, first[farEnd]);
    }
    return found;
  };
  const [carrying, deferred]: [LineageItem[], Edge[][]] = [[focus], []];
  for (const item of carrying) {
    const edges = edgesOf(item);
    for (const found of follow(
      edges.filter(({ kind }) => carriesValues(kind)),
      true,
    ))
      carrying.push(found);
    deferred.push(edges.filter(({ kind }) => !carriesValues(kind)));
  }
  const others = deferred.flatMap((edges) => follow(edges, false));
  for (const item of others) for (const found of follow(edgesOf(item), false)) others.push(found);
  return { items: [...items.values()], links };
}

function carriesValues(kind: LinkKind): boolean {
  return kind === 'check' || (kind !== 'rows' && kind !== 'model kind' && isDirect(kind));
}

/** One sure use makes the link sure. */
function merged(first: Edge, others: readonly Edge[]): Omit<Link, 'direction' | 'direct'> {
  const sure = [first, ...others].filter(({ unknown }) => !unknown);
  const edges = sure.length > 0 ? sure : [first, ...others];
  const { from, to, place, unknown } = edges[0] ?? first;
  const fields = edges.flatMap(({ field }) => field ?? []);
  return {
    from: from.id,
    to: to.id,
    kinds: [...new Set(edges.map(({ kind }) => kind))],
    fields: fields.length === edges.length ? [...new Set(fields)] : undefined,
    file: place?.file,
    line: place?.line,
    unknown,
  };
}
