import { type Child, h, region, withKey } from './dom.ts';
import { hint } from './parts.ts';

export interface Choice {
  readonly key: string;
  readonly group: string;
  readonly label: string;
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
  const search = h('input', {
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
    const words = search.value.toLowerCase().split(/\s+/);
    const found = choices.filter(({ key }) => words.every((word) => key.toLowerCase().includes(word)));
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
    if (marked !== selected || (isNew && search.value))
      current?.scrollIntoView({ block: marked ? 'nearest' : 'center' });
    marked = selected;
  };
  const move = (event: KeyboardEvent, to: HTMLAnchorElement | undefined): void => {
    if (!to) return;
    event.preventDefault();
    to.focus();
    location.replace(to.hash);
  };

  search.addEventListener('input', draw);
  search.addEventListener('keydown', (event) => {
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
      h('div', { class: 'search' }, search, h('kbd', {}, '/')),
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
    h('a', { 'data-key': key, title: key }, mark?.(), h('span', { class: 'clipped' }, label)),
  ];
}
