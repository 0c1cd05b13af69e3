import { type Child, h } from '../dom.ts';
import { go, type Route } from '../route.ts';
import { NO_GRAIN, type Question, RANGES, titleOf } from './question.ts';

type Option = readonly [value: string, label: string];

export function controlsFor(question: Question): Child {
  const { subject, times, time, grains, grain, range, splits, by } = question;
  const { model, measure } = subject;
  const description = (model.kind === 'metric' && model.meta.description) || measure.meta.description;
  const plain = (values: readonly string[]): Option[] => values.map((value) => [value, value]);
  const members = (keys: readonly string[]): Option[] => keys.map((key) => [key, shortName(key, question)]);
  return [
    h(
      'div',
      { class: 'about' },
      h(
        'div',
        { class: 'title' },
        h('h2', {}, titleOf(subject)),
        h('span', { class: 'pill' }, model.kind === 'metric' ? 'metric' : `measure of ${model.name}`),
      ),
      description && h('p', { class: 'muted' }, description),
    ),
    times.length > 1 && select('Time', 'time', members(times), time),
    time && select('Grain', 'grain', [[NO_GRAIN, 'total'], ...plain(grains)], grain ?? NO_GRAIN),
    time && select('Period', 'range', [['', 'all time'], ...plain(RANGES)], range),
    splits.length > 0 && select('Split by', 'by', [['', 'nothing'], ...members(splits)], by),
  ];
}

/** A member of another model keeps that model's name. */
export function shortName(key: string, { subject: { model } }: Question): string {
  return key.startsWith(`${model.name}.`) ? key.slice(model.name.length + 1) : key;
}

function select(label: string, key: keyof Route, options: readonly Option[], chosen = ''): HTMLElement {
  const element = h(
    'select',
    { 'data-key': key, 'aria-label': label },
    options.map(([value, text]) => h('option', { value, selected: value === chosen }, text)),
  );
  element.addEventListener('change', () => go({ [key]: element.value || undefined }));
  return h('label', {}, h('small', { class: 'muted' }, label), element);
}
