import { count } from '../../../../core/words.ts';
import type { GraphNode } from '../../../overview/views.ts';
import { type Child, h, styled, svg } from '../dom.ts';
import { kindText } from '../format.ts';
import { hrefOf, type Route } from '../route.ts';
import { icon, labelOf, toneOf } from '../status.ts';
import { type CutEdges, lineageAround } from './excerpt.ts';
import type { Layout, NodeSizes } from './layout.ts';
import { captionOf } from './node-sizes.ts';

export interface Scene {
  readonly graph: readonly GraphNode[];
  /** The table to draw around. It is the selected one, unless the address names one that does not exist. */
  readonly centre: string;
  readonly catalog: string;
  readonly route: Route;
  /** With a column selected, the tables that its values pass through, and their columns that hold them. */
  readonly path?: Readonly<Record<string, readonly string[]>> | undefined;
}

export interface Drawn {
  readonly scene: Scene;
  /** What the excerpt was cut around. */
  readonly anchor: string;
  readonly nodes: readonly GraphNode[];
  readonly shape: string;
  readonly sizes: NodeSizes;
  readonly layout: Layout;
}

export function draw({ scene, nodes, sizes, layout }: Drawn, cut: CutEdges): Element[] {
  const { centre, catalog, route, path: columns } = scene;
  const { width, height, centres, edges } = layout;
  const related = columns ? new Set(Object.keys(columns)) : lineageAround(nodes, centre);
  const paths = edges
    .map(({ from, to, path }) => ({ path, isRelated: related.has(from) && related.has(to) }))
    // Where edges meet, the selected model's own are on top.
    .sort((a, b) => Number(a.isRelated) - Number(b.isRelated))
    .map(({ path, isRelated }) => svg('path', { d: path, class: isRelated && 'related' }));
  const cards = nodes.map((node) => {
    const { name, table, kind, state, reasons } = node;
    const { x = 0, y = 0 } = centres.get(name) ?? {};
    const { parents = 0, readers = 0 } = cut.get(name) ?? {};
    const own = columns?.[name]?.join(', ');
    const isFaded = columns ? !related.has(name) : route.state && route.state !== state;
    const attributes = {
      class: `node ${toneOf(state)}${isFaded ? ' faded' : ''}`,
      href: hrefOf({ ...route, model: name, column: undefined }),
      title: [name, own ?? kindText(kind), ...reasons].join('\n'),
      tabindex: name === centre ? 0 : -1,
      'data-key': name,
      'aria-label': `${name}: ${labelOf(state)}`,
      'aria-current': name === route.model,
    };
    const card = h(
      'a',
      attributes,
      icon(state),
      h('strong', {}, table),
      h('small', { class: own && 'clipped' }, own ?? captionOf(node, catalog)),
      moreMark(parents, 'parent'),
      moreMark(readers, 'reader'),
    );
    const tall = sizes.heights.get(name) ?? 0;
    return styled(card, {
      left: `${x - sizes.width / 2}px`,
      top: `${y - tall / 2}px`,
      width: `${sizes.width}px`,
      height: `${tall}px`,
    });
  });
  return [svg('svg', { class: 'edges', width, height, 'aria-hidden': true }, paths), ...cards];
}

function moreMark(amount: number, noun: 'parent' | 'reader'): Child {
  return (
    amount > 0 &&
    h('span', { class: `tally more-${noun}s`, title: `${count(amount, noun)} not drawn` }, `+${amount}`)
  );
}
