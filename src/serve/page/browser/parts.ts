import { inEnvironment } from '../../../core/command-text.ts';
import { formatPlace } from '../../../core/errors.ts';
import { didYouMean } from '../../../core/words.ts';
import type { Failure } from '../../../engine/state/history.ts';
import type { Overview } from '../overview.ts';
import { type Child, h } from './dom.ts';
import { shortName } from './format.ts';
import { hrefOf, type Route, type Unknown } from './route.ts';

const LISTED_CHOICES = 12;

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
  readonly style?: 'number' | 'code' | 'tight' | 'name' | 'text' | undefined;
}

export function table(columns: readonly Column[], rows: readonly (readonly Child[])[]): HTMLElement {
  const heading = columns.map(({ title, style }) => h('th', { scope: 'col', class: style }, title));
  const body = rows.map((cells) =>
    h(
      'tr',
      {},
      cells.map((cell, index) =>
        h('td', { class: columns[index]?.style, 'data-title': columns[index]?.title }, cell),
      ),
    ),
  );
  return h('table', {}, h('thead', {}, h('tr', {}, heading)), h('tbody', {}, body));
}

/** A table whose rows become short paragraphs on a narrow screen, where its columns would not fit. */
export function records(...given: Parameters<typeof table>): HTMLElement {
  return Object.assign(table(...given), { className: 'records' });
}

/** SQL's NULL, which must not look like the text "NULL". */
export function valueCell(value: string | null): Child {
  return value ?? h('span', { class: 'null' }, 'NULL');
}

export function modelLink(model: string, catalog: string, tab?: string): HTMLElement {
  return h(
    'a',
    { href: hrefOf({ model, tab }), 'data-key': `link ${model}` },
    breakable(shortName(model, catalog)),
  );
}

/** For history, which also names models that are gone or were never published. Those get no link. */
export function pastModelLinks({ graph, about }: Overview): (model: string) => Child {
  const known = new Set(graph.map(({ name }) => name));
  return (model) =>
    known.has(model)
      ? modelLink(model, about.catalog, 'runs')
      : [
          breakable(shortName(model, about.catalog)),
          h('span', { class: 'pill' }, `not in ${about.environment}`),
        ];
}

/** A long name or path wraps between its parts. */
export function breakable(name: string): Child {
  return name.split(/(?<=[._/])/).map((part, index) => [index > 0 && h('wbr'), part]);
}

/** Stands where the address names what the project does not have. */
export function unknownInAddress({ noun, value, known }: Unknown, instead: Route): HTMLElement {
  const choices = known.length > LISTED_CHOICES ? '' : `Choose from: ${known.join(', ') || 'nothing'}.`;
  return emptyState(
    `There is no ${noun} ${value}`,
    `The address names it, but it is misspelt or has been removed. ${didYouMean(value, known) || choices}`,
    h('p', {}, h('a', { class: 'button', href: hrefOf(instead) }, `Go on without this ${noun}`)),
  );
}
