import type { GraphNode } from '../../../overview/views.ts';
import { h } from '../dom.ts';
import { kindText, schemaText } from '../format.ts';
import type { NodeSizes } from './layout.ts';

// These follow `.node` in lineage.css.
const WIDTH = { least: 208, most: 320, aroundText: 52 };
const HEIGHT = { aroundText: 19, nameLine: 19, captionLine: 16 };
const FONTS = { name: '600 14px system-ui, sans-serif', caption: '12px system-ui, sans-serif' };
/** A line ends up to a character short of its room. */
const WIDEST_CHARACTER = 15;

const ruler = h('canvas').getContext('2d');

export function captionOf(node: GraphNode, catalog: string): string {
  return `${schemaText(node, catalog)} · ${kindText(node.kind).replace(/ by .*/, '')}`;
}

/** Room for every name in full. Names that are cut short tend to look alike. */
export function nodeSizes(nodes: readonly GraphNode[], catalog: string): NodeSizes {
  const texts = nodes.map((node) => ({
    key: node.name,
    name: widthOf(node.table, FONTS.name),
    caption: widthOf(captionOf(node, catalog), FONTS.caption),
  }));
  const longest = Math.max(...texts.flatMap(({ name, caption }) => [name, caption]));
  const width = Math.max(WIDTH.least, Math.min(WIDTH.most, longest + WIDTH.aroundText));
  const room = width - WIDTH.aroundText;
  const lines = (length: number): number =>
    length <= room ? 1 : Math.ceil(length / (room - WIDEST_CHARACTER));
  const heights = texts.map(
    ({ key, name, caption }) =>
      [key, HEIGHT.aroundText + lines(name) * HEIGHT.nameLine + lines(caption) * HEIGHT.captionLine] as const,
  );
  return { width, heights: new Map(heights) };
}

function widthOf(text: string, font: string): number {
  if (ruler) ruler.font = font;
  return Math.ceil(ruler?.measureText(text).width ?? 0);
}
