import { DAY_MS } from '../../../../core/time.ts';
import { type Child, h } from '../dom.ts';
import { go, type Route } from '../route.ts';
import { customDays, NO_GRAIN, type Question, RANGES, titleOf } from './question.ts';

const CUSTOM_DAYS = 30;

type Option = readonly [value: string, label: string];

export function controlsFor(question: Question): Child {
  const { subject, times, time, grains, grain, range, splits, by } = question;
  const { model, measure } = subject;
  const description = (model.kind === 'metric' && model.meta.description) || measure.meta.description;
  const plain = (values: readonly string[]): Option[] => values.map((value) => [value, value]);
  const members = (keys: readonly string[]): Option[] => keys.map((key) => [key, shortName(key, question)]);
  const days = customDays(range);
  const custom: Option = [days && range ? range : recentRange(), 'custom…'];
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
    splits.length > 0 && select('Split by', 'by', [['', 'nothing'], ...members(splits)], by),
    time && select('Period', 'range', [['', 'all time'], ...plain(RANGES), custom], range),
    time && days && dayInputs(days),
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
    options.map(([value, text]) => h('option', { value }, text)),
  );
  // What is no option leaves the box blank.
  element.value = chosen;
  // Each time dimension has its own grains and splits.
  const reset = key === 'time' && { grain: undefined, by: undefined };
  element.addEventListener('change', () => go({ ...reset, [key]: element.value || undefined }));
  return labelled(label, element);
}

function recentRange(): string {
  const day = (back: number): string => new Date(Date.now() - back * DAY_MS).toISOString().slice(0, 10);
  return `from ${day(CUSTOM_DAYS - 1)} to ${day(0)}`;
}

/** A form, because a date changes with each digit that is typed. */
function dayInputs([first, last]: readonly [string, string]): HTMLElement {
  const input = (name: string, value: string): HTMLInputElement =>
    h('input', { type: 'date', required: true, max: '9999-12-31', value, 'data-key': name });
  const [from, to] = [input('from', first), input('to', last)];
  const apply = h('button', { class: 'button', 'data-key': 'apply' }, 'Apply');
  const form = h('form', {}, labelled('From', from), labelled('To', to), apply);
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    go({ range: `from ${from.value} to ${to.value}` });
  });
  return form;
}

function labelled(label: string, control: HTMLElement): HTMLElement {
  return h('label', {}, h('small', { class: 'muted' }, label), control);
}
