import type { GraphNode } from '../../../overview/views.ts';

/** Past these, a drawing is slow to lay out and too dense to read. */
const MAX_NODES = 80;
const MAX_EDGES = 200;
/** A part is drawn anew for each selection, and is best kept to what fits on a screen or two. */
const EXCERPT_NODES = 40;

/** The whole graph if it can be drawn, otherwise the nearest part of `selected`'s own lineage. */
export function excerptOf(graph: readonly GraphNode[], selected: string): readonly GraphNode[] {
  if (graph.length <= MAX_NODES && graph.flatMap(({ reads }) => reads).length <= MAX_EDGES) return graph;
  const { parents, readers } = neighbours(graph);
  const kept = new Set<string>();
  let edges = 0;
  for (const name of lineageAround(graph, selected)) {
    edges += [...(parents.get(name) ?? []), ...(readers.get(name) ?? [])].filter((other) =>
      kept.has(other),
    ).length;
    if (kept.size === EXCERPT_NODES || edges > MAX_EDGES) break;
    kept.add(name);
  }
  return graph
    .filter(({ name }) => kept.has(name))
    .map((node) => ({ ...node, reads: node.reads.filter((parent) => kept.has(parent)) }));
}

/** `selected`, then what feeds it and what it feeds, nearest first. */
export function lineageAround(graph: readonly GraphNode[], selected: string): Set<string> {
  const { parents, readers } = neighbours(graph);
  const found = new Set([selected]);
  const queue = [parents, readers].map((direction) => ({ name: selected, direction }));
  for (const { name, direction } of queue) {
    for (const next of direction.get(name) ?? []) {
      if (!found.has(next)) queue.push({ name: next, direction });
      found.add(next);
    }
  }
  return found;
}

export function neighbours(
  graph: readonly GraphNode[],
): Record<'parents' | 'readers', Map<string, readonly string[]>> {
  const readers = new Map<string, string[]>(graph.map(({ name }) => [name, []]));
  for (const { name, reads } of graph) for (const parent of reads) readers.get(parent)?.push(name);
  return { parents: new Map(graph.map(({ name, reads }) => [name, reads])), readers };
}

export type CutEdges = ReadonlyMap<string, { readonly parents: number; readonly readers: number }>;

/** How many of each drawn table's neighbours are not drawn. */
export function cutEdges(graph: readonly GraphNode[], nodes: readonly GraphNode[]): CutEdges {
  const { parents, readers } = neighbours(graph);
  const drawn = new Set(nodes.map(({ name }) => name));
  const missing = (names: readonly string[] = []): number => names.filter((name) => !drawn.has(name)).length;
  return new Map(
    nodes.map(({ name }) => [
      name,
      { parents: missing(parents.get(name)), readers: missing(readers.get(name)) },
    ]),
  );
}
