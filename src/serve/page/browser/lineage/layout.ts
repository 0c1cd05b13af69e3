import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from '@dagrejs/dagre';
import type { GraphNode } from '../../../overview/views.ts';

/** All nodes of a drawing are as wide, so that they stand in columns. */
export interface NodeSizes {
  readonly width: number;
  readonly heights: ReadonlyMap<string, number>;
}

const MARGIN = 28;
const COLUMN_GAP = 64;
/** An edge is level for this long before a column, so that its arrowhead sits straight. */
const APPROACH = 10;

export interface Layout {
  readonly width: number;
  readonly height: number;
  /** The centre of each node. */
  readonly centres: ReadonlyMap<string, Point>;
  readonly edges: readonly { readonly from: string; readonly to: string; readonly path: string }[];
}

/** Left to right, parents first. */
export function layOut(nodes: readonly GraphNode[], sizes: NodeSizes): Layout {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: 'LR', nodesep: 20, edgesep: 10, ranksep: COLUMN_GAP, marginx: MARGIN });
  const links = nodes.flatMap(({ name, reads }) => reads.map((from) => ({ from, to: name })));
  for (const { name } of nodes)
    graph.setNode(name, { width: sizes.width, height: sizes.heights.get(name) ?? 0 });
  for (const { from, to } of links) graph.setEdge(from, to, {});
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  const routes = links.map(({ from, to }) => graph.edge(from, to).points ?? []);
  // The height that dagre gives leaves out edges that pass above or below every node.
  const levels = routes.flat().map(({ y }) => y);
  const top = Math.min(0, ...levels) - MARGIN;
  const placed = ({ x = 0, y = 0 }: Partial<Point>): Point => ({ x, y: y - top });
  const centreOf = (name: string): Point => placed(graph.node(name));
  return {
    width,
    height: Math.max(height, ...levels) + MARGIN - top,
    centres: new Map(nodes.map(({ name }) => [name, centreOf(name)])),
    edges: links.map(({ from, to }, index) => ({
      from,
      to,
      path: pathThrough(centreOf(from), routes[index]?.map(placed) ?? [], centreOf(to), sizes.width / 2),
    })),
  };
}

/** Runs level through each column that it crosses, where dagre left it room, and curves in the gaps between. */
function pathThrough(from: Point, route: readonly Point[], to: Point, half: number): string {
  // Between its two ends, the route's points alternate between a gap and a column.
  const crossings = route.slice(1, -1).filter((_, index) => index % 2 === 1);
  const steps = [...crossings, to].map(({ x, y }, index) => {
    const bend = x - half - (COLUMN_GAP + APPROACH) / 2;
    const end = index < crossings.length ? x + half : x - half;
    return `C${bend} ${(crossings[index - 1] ?? from).y} ${bend} ${y} ${x - half - APPROACH} ${y}H${end}`;
  });
  return `M${from.x + half} ${from.y}${steps.join('')}m-6 -4l5 4l-5 4`;
}
