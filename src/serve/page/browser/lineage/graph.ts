import { count } from '../../../../core/words.ts';
import { type Child, h, region, reveal, withKey } from '../dom.ts';
import { shortName } from '../format.ts';
import { slide } from '../route.ts';
import { type Step, stepFor } from './arrow-keys.ts';
import { type Drawn, draw, type Scene } from './draw.ts';
import { cutEdges, excerptOf } from './excerpt.ts';
import { layOut } from './layout.ts';
import { nodeSizes } from './node-sizes.ts';
import { createViewport } from './viewport.ts';

export interface GraphDrawing {
  readonly element: HTMLElement;
  readonly controls: HTMLElement;
  /** Says what is left out, and where the arrow keys lead. */
  readonly notes: HTMLElement;
  update(scene: Scene): void;
}

export function createGraph(): GraphDrawing {
  const drawing = region(h('div', { class: 'drawing', role: 'group', 'aria-label': 'Lineage graph' }));
  const notes = region(h('div', { class: 'graph-notes', role: 'status' }));
  const { element, controls, resize } = createViewport(drawing.element);
  let shown: Drawn | undefined;
  let step: Step | undefined;

  const update = (scene: Scene): void => {
    const before = shown;
    if (step?.selected !== scene.centre) step = undefined;
    // The arrow keys move within what is drawn, or the other parents would vanish at the first step.
    const stays = step && before?.nodes.some(({ name }) => name === scene.centre);
    const drawn = arrange(scene, stays && before ? before.anchor : scene.centre, before);
    shown = drawn;
    const { nodes, layout } = drawn;
    const hadFocus = drawing.element.contains(document.activeElement);
    const cut = cutEdges(scene.graph, nodes);
    drawing.show([{ ...scene, graph: nodes }, [...cut]], () => draw(drawn, cut));
    notes.show([nodes.length, scene.graph.length, step], () => [
      cutNote(drawn),
      stepNote(step, scene.catalog),
    ]);
    const isNew = layout !== before?.layout;
    if (isNew) resize(layout.width, layout.height);
    const card = withKey(drawing.element, scene.centre);
    if (!card || (!isNew && scene.centre === before?.scene.centre)) return;
    if (hadFocus) card.focus({ preventScroll: true });
    reveal(card, element, isNew ? 'center' : 'nearest');
  };
  drawing.element.addEventListener('keydown', (event) => {
    if (!shown || event.altKey) return;
    const { scene, layout } = shown;
    const next = stepFor(event.key, step ?? { selected: scene.centre }, scene.graph, layout.centres);
    if (!next) return;
    event.preventDefault();
    step = next;
    slide({ model: next.selected, column: undefined });
  });
  return { element, controls, notes: notes.element, update };
}

function arrange(scene: Scene, anchor: string, before: Drawn | undefined): Drawn {
  const nodes = excerptOf(scene.graph, anchor);
  if (anchor !== scene.centre && !nodes.some(({ name }) => name === scene.centre))
    return arrange(scene, scene.centre, before);
  const shape = JSON.stringify(nodes.map(({ name, kind, reads }) => [name, kind, reads]));
  if (before?.shape === shape) return { ...before, scene, anchor, nodes };
  const sizes = nodeSizes(nodes, scene.catalog);
  return { scene, anchor, nodes, shape, sizes, layout: layOut(nodes, sizes) };
}

function cutNote({ nodes, scene: { graph } }: Drawn): Child {
  const part = `${nodes.length} of ${count(graph.length, 'table')}`;
  return (
    nodes.length < graph.length &&
    h(
      'p',
      {},
      h('strong', {}, `The graph is cut: ${part} are drawn.`),
      ' Click a table with a + to see more of its lineage.',
    )
  );
}

function stepNote(step: Step | undefined, catalog: string): Child {
  if (!step?.among || step.among.names.length < 2) return undefined;
  const { from, side, names } = step.among;
  const place = `${names.indexOf(step.selected) + 1} of the ${names.length} ${side}`;
  return h('p', {}, `${place} of ${shortName(from, catalog)}. ↑ and ↓ go to the others.`);
}
