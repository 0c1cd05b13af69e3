import type { ModelDetail } from '../../../overview/views.ts';
import { type Child, h } from '../dom.ts';
import { kindText } from '../format.ts';
import { breakable, modelLink, prose } from '../parts.ts';
import { badge, toneOf } from '../status.ts';

export function modelSummary(model: ModelDetail, catalog: string): HTMLElement {
  const { table, state, reasons, description } = model;

  const links = (names: readonly string[]): Child =>
    names.length > 0 && names.map((name) => modelLink(name, catalog));
  const facts: [string, Child][] = [
    ['Kind', kindText(model.kind)],
    ['Query as', code(model.view)],
    ['File', code(model.file)],
    ['Owner', model.owner],
    ['Tags', model.tags.length > 0 && model.tags.map((tag) => h('span', { class: 'pill' }, tag))],
    ['Reads', links(model.reads)],
    ['Read by', links(model.readers)],
  ];
  return h(
    'div',
    { class: 'summary' },
    h('div', { class: 'title' }, h('h2', {}, breakable(table)), badge(state)),
    description && h('p', { class: 'muted' }, description),
    reasons.length > 0 &&
      h(
        'div',
        { class: `callout ${toneOf(state)}` },
        reasons.map((reason) => h('p', {}, prose(reason))),
      ),
    h(
      'dl',
      {},
      facts.map(([term, value]) => value && [h('dt', {}, term), h('dd', {}, value)]),
    ),
  );
}

function code(text: string | undefined): Child {
  return text && h('code', {}, breakable(text));
}
