import { inEnvironment } from '../../../core/command-text.ts';
import { formatPlace } from '../../../core/errors.ts';
import type { Failure } from '../../../engine/state/history.ts';
import { type Child, h } from './dom.ts';
import { hrefOf } from './route.ts';

/** ldk's messages put commands in backticks. */
export function prose(text: string): Child {
  const advice = inEnvironment(text, document.body.dataset.environment ?? 'prod');
  return advice.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h('code', {}, part) : part));
}

/** Stands where there is nothing to show, and says how to get something. */
export function emptyState(title: string, advice: string, ...more: Child[]): HTMLElement {
  return h('div', { class: 'empty' }, h('h2', {}, title), h('p', {}, prose(advice)), more);
}

export function hint(text: string): HTMLElement {
  return h('p', { class: 'hint' }, prose(text));
}

export function failureBox({ message, place, details, fix }: Failure): HTMLElement {
  return h(
    'div',
    { class: 'callout tone-bad' },
    h('p', {}, h('strong', {}, prose(message))),
    place && h('p', {}, h('code', {}, formatPlace(place))),
    details.length > 0 && h('pre', {}, details.join('\n')),
    h('p', {}, prose(fix)),
  );
}

export interface Column {
  readonly title: string;
  readonly style?: 'number' | 'code' | 'tight' | undefined;
}

export function table(columns: readonly Column[], rows: readonly (readonly Child[])[]): HTMLElement {
  const heading = columns.map(({ title, style }) => h('th', { scope: 'col', class: style }, title));
  const body = rows.map((cells) =>
    h(
      'tr',
      {},
      cells.map((cell, index) => h('td', { class: columns[index]?.style }, cell)),
    ),
  );
  return h('table', {}, h('thead', {}, h('tr', {}, heading)), h('tbody', {}, body));
}

/** SQL's NULL, which must not look like the text "NULL". */
export function valueCell(value: string | null): Child {
  return value ?? h('span', { class: 'null' }, 'NULL');
}

export function modelLink(model: string, catalog: string, tab?: string): HTMLElement {
  const short = model.startsWith(`${catalog}.`) ? model.slice(catalog.length + 1) : model;
  return h('a', { href: hrefOf({ model, tab }), 'data-key': `link ${model}` }, short);
}
