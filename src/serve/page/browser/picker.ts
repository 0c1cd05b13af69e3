import { type Child, h, region, reveal, withKey } from './dom.ts';
import { breakable, hint } from './parts.ts';
import { type Searchable, search } from './search.ts';

export interface Choice extends Searchable {
  readonly group: string;
  readonly href: string;
  readonly mark?: () => Child;
}

export interface Picker {
  readonly element: HTMLElement;
  /** Choices of one group are next to each other. `inputs` stand for what their marks show. */
  update(choices: readonly Choice[], selected: string | undefined, inputs?: unknown): void;
}

const STEPS: Readonly<Record<string, number>> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Number.POSITIVE_INFINITY,
  Home: Number.NEGATIVE_INFINITY,
};

/** A searchable list of links. It is one stop for Tab however long it is, and arrow keys move in it. */
export function createPicker(noun: string): Picker {
  const label = `Find a ${noun}`;
  const input = h('input', {
    type: 'search',
    placeholder: label,
    'aria-label': label,
    'aria-keyshortcuts': '/',
  });
  const list = region(h('nav', { class: 'choices', 'aria-label': `Choose a ${noun}` }));
  const links = (): HTMLAnchorElement[] => [...list.element.querySelectorAll('a')];
  let known: Parameters<Picker['update']> = [[], undefined];
  let marked: string | undefined;

  const draw = (): void => {
    const [choices, selected, inputs] = known;
    const found = search(choices, input.value);
    const isNew = list.show([found.map(({ key }) => key), inputs], () =>
      found.length > 0
        ? found.map((choice, index) => entry(choice, found[index - 1]))
        : hint(`No ${noun} matches.`),
    );
    const current = withKey(list.element, selected ?? '');
    const all = links();
    for (const [index, link] of all.entries()) {
      setChanged(link, 'href', found[index]?.href ?? '');
      setChanged(link, 'aria-current', String(link === current));
      setChanged(link, 'tabindex', link === (current ?? all[0]) ? '0' : '-1');
    }
    if (isNew && input.value) list.element.scrollTop = 0;
    else if (marked !== selected && current) reveal(current, list.element, marked ? 'nearest' : 'center');
    marked = selected;
  };
  const move = (event: KeyboardEvent, to: HTMLAnchorElement | undefined): void => {
    if (!to) return;
    event.preventDefault();
    to.focus();
    location.replace(to.hash);
  };

  input.addEventListener('input', draw);
  input.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' || event.key === 'ArrowDown') move(event, links()[0]);
  });
  list.element.addEventListener('keydown', (event) => {
    const step = STEPS[event.key];
    const all = links();
    const index = all.indexOf(event.target as HTMLAnchorElement);
    if (step) move(event, all[Math.max(0, Math.min(all.length - 1, index + step))]);
  });
  return {
    element: h(
      'aside',
      { class: 'picker' },
      h('div', { class: 'search' }, input, h('kbd', {}, '/')),
      list.element,
    ),
    update(...given) {
      known = given;
      draw();
    },
  };
}

/** Setting even the same value has the browser style the element again. */
function setChanged(element: Element, attribute: string, value: string): void {
  if (element.getAttribute(attribute) !== value) element.setAttribute(attribute, value);
}

function entry({ key, group, label, mark }: Choice, previous: Choice | undefined): Child {
  return [
    group !== previous?.group && h('h3', {}, group),
    h('a', { 'data-key': key, title: key }, mark?.(), h('span', {}, breakable(label))),
  ];
}
