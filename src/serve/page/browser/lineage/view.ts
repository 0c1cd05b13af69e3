import type { ColumnLineage } from '../../../../engine/lineage/graph.ts';
import type { About, GraphNode, ModelState } from '../../../overview/views.ts';
import type { Overview } from '../../overview.ts';
import { Fault, follower, getJson } from '../api.ts';
import { button, type Child, h, region } from '../dom.ts';
import { schemaText, shortName } from '../format.ts';
import { createModelPanel, TABS } from '../model/panel.ts';
import { emptyState, failureBox, unknownInAddress } from '../parts.ts';
import { type Choice, createPicker } from '../picker.ts';
import { go, hrefOf, pin, type Route, slide, unknownIn } from '../route.ts';
import { icon, labelOf, namedIcon } from '../status.ts';
import type { View } from '../view.ts';
import { createGraph } from './graph.ts';

const LEGEND: readonly ModelState[] = ['current', 'due', 'warning', 'failed', 'source'];
const NATURAL_ORDER = new Intl.Collator('en', { numeric: true });

/** The list of models, their graph, and the selected one's detail. */
export function createLineageView(): View {
  const picker = createPicker('model');
  const drawing = createGraph();
  const panel = createModelPanel();
  const legend = region(h('div', { class: 'legend', role: 'group', 'aria-label': 'Show only' }));
  const failure = region(h('div', { class: 'last-failure' }));
  const toolbar = h(
    'div',
    { class: 'toolbar' },
    legend.element,
    drawing.controls,
    failure.element,
    drawing.notes,
  );
  const stage = h('div', { class: 'stage' }, toolbar, drawing.element, panel.element);
  const screen = region(h('div', { class: 'screen' }));
  let redraw = (): void => {};
  let answer: { readonly query: string; readonly lineage: ColumnLineage | Fault } | undefined;
  let asked = '';
  const follow = follower<ColumnLineage>((lineage) => {
    answer = { query: asked, lineage };
    redraw();
  });
  /** Undefined with no column, and until the answer for this one has come. */
  const lineageFor = (
    name: string,
    column: string | undefined,
    revision: unknown,
  ): ColumnLineage | Fault | undefined => {
    if (!column) return undefined;
    asked = String(new URLSearchParams({ name, column }));
    follow([asked, revision], (signal) => getJson(`/page/column?${asked}`, signal));
    return answer?.query === asked ? answer.lineage : undefined;
  };
  const view: View = {
    element: screen.element,
    update(overview, route) {
      redraw = () => view.update(overview, route);
      const { graph, about } = overview;
      const suggested = mostTelling(graph);
      const unknown =
        unknownIn(route, 'state', 'state', LEGEND) ??
        unknownIn(
          route,
          'tab',
          'tab',
          TABS.map(({ name }) => name),
        );
      screen.show([!suggested, unknown], () => {
        if (unknown) return unknownInAddress(unknown, { ...route, [unknown.key]: undefined });
        if (suggested) return [picker.element, stage];
        return emptyState('There are no models', 'Add a SQL file under `models/`, then run `ldk plan`.');
      });
      if (!suggested || unknown) return;
      pin({ model: suggested.name });
      const typed = route.model ?? suggested.name;
      const [meant, ...others] = graph.filter(({ name }) => `.${name}`.endsWith(`.${typed}`));
      const selected = meant && others.length === 0 ? meant.name : typed;
      if (selected !== typed) return slide({ model: selected });
      const centre = meant?.name ?? suggested.name;
      const listed = graph.filter(({ state }) => !route.state || state === route.state);
      picker.update(
        choicesFor(listed, about, route),
        selected,
        listed.map(({ state }) => state),
      );
      legend.show([about.states, route.state], () => legendFor(about, route));
      failure.show([about, overview.fileFault], () => unplacedFailure(overview));
      const lineage = lineageFor(selected, route.column, overview.revision);
      const path = lineage instanceof Fault ? undefined : lineage && tablesOnPath(lineage);
      drawing.update({ graph, centre, catalog: about.catalog, route, path });
      panel.update(overview, { ...route, model: selected }, lineage);
    },
  };
  return view;
}

/** The tables that a column's values pass through, each with those of its columns. */
function tablesOnPath({ focus, nodes, links }: ColumnLineage): Record<string, string[]> {
  const ids = new Set([focus, ...links.flatMap(({ direct, from, to }) => (direct ? [from, to] : []))]);
  const tables: Record<string, string[]> = {};
  for (const { id, table, column } of nodes)
    if (table && column && ids.has(id)) tables[table] = [...(tables[table] ?? []), column];
  return tables;
}

/** What needs attention, or else the end of the line. */
function mostTelling(graph: readonly GraphNode[]): GraphNode | undefined {
  const having = (wanted: ModelState): GraphNode | undefined => graph.find(({ state }) => state === wanted);
  return having('failed') ?? having('warning') ?? graph.at(-1);
}

function choicesFor(nodes: readonly GraphNode[], { catalog }: About, route: Route): Choice[] {
  const rank = ({ name }: GraphNode): string =>
    `${name.startsWith(`${catalog}.`) ? 'a' : 'b'}${name.replaceAll('.', ' ')}`;
  return nodes
    .toSorted((a, b) => NATURAL_ORDER.compare(rank(a), rank(b)))
    .map((node) => ({
      key: node.name,
      name: shortName(node.name, catalog),
      group: schemaText(node, catalog),
      label: node.table,
      href: hrefOf({ model: node.name, tab: route.tab, state: route.state }),
      mark: () => namedIcon(node.state),
    }));
}

function legendFor({ states }: About, route: Route): Child {
  return LEGEND.map((state) => {
    const isOn = route.state === state;
    return button(
      { class: 'chip', 'data-key': state, 'aria-pressed': isOn, disabled: states[state] === 0 && !isOn },
      () => go({ state: isOn ? undefined : state }),
      icon(state),
      labelOf(state),
      h('span', { class: 'tally' }, states[state].toLocaleString('en-US')),
    );
  });
}

/** A failure that is no model's, such as a file that cannot be read, must not leave the graph all green. */
function unplacedFailure({ about: { lastCommand: last, states }, fileFault }: Overview): Child {
  const failure = fileFault ?? (states.failed > 0 ? undefined : last?.error);
  if (!failure) return undefined;
  const heading = fileFault ? 'The files cannot be planned' : `The last ${last?.command} failed`;
  // The first says which test or which rule. More would cover the graph.
  return failureBox({
    ...failure,
    message: `${heading}: ${failure.message}`,
    details: failure.details.slice(0, 1),
  });
}
