export type Child = Node | string | false | undefined | readonly Child[];

type Attributes = Readonly<Record<string, string | number | boolean | undefined>>;

const REVEALED_MARGIN = 32;

/** Strings become text nodes and nothing is ever parsed as HTML, so users' text stays text. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

export function button(attributes: Attributes, onClick: () => void, ...children: Child[]): HTMLButtonElement {
  const element = h('button', { type: 'button', ...attributes }, children);
  element.addEventListener('click', onClick);
  return element;
}

/** The Content-Security-Policy forbids the `style` attribute, but not this. */
export function styled<E extends HTMLElement>(element: E, style: Partial<CSSStyleDeclaration>): E {
  Object.assign(element.style, style);
  return element;
}

export interface Region {
  readonly element: HTMLElement;
  /** Redraws only if `inputs` differ from the last, so polling disturbs no selection. Says whether it did. */
  show(inputs: unknown, draw: () => Child): boolean;
}

/** Keyboard focus moves to the redrawn element with the same `data-key`. */
export function region(element: HTMLElement): Region {
  let shown: string | undefined;
  return {
    element,
    show(inputs, draw) {
      const next = JSON.stringify([inputs]);
      if (next === shown) return false;
      shown = next;
      const focused = element.contains(document.activeElement) ? document.activeElement : undefined;
      const key = focused?.getAttribute('data-key');
      element.replaceChildren();
      append(element, draw());
      if (key) withKey(element, key)?.focus({ preventScroll: true });
      return true;
    },
  };
}

export function withKey(parent: Element, key: string): HTMLElement | null {
  return parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
}

/** Scrolls `pane` alone. `scrollIntoView` would move the whole page too, which scrolls on a narrow screen. */
export function reveal(element: Element, pane: Element, where: 'nearest' | 'center'): void {
  const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  const shift = (before: number, after: number): number => {
    if (where === 'center' || before - after < 2 * REVEALED_MARGIN) return (before + after) / 2;
    return Math.min(0, before - REVEALED_MARGIN) + Math.max(0, after + REVEALED_MARGIN);
  };
  pane.scrollBy(
    shift(inner.left - outer.left, inner.right - outer.right),
    shift(inner.top - outer.top, inner.bottom - outer.bottom),
  );
}

function fill<E extends Element>(element: E, attributes: Attributes, children: Child): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || (value === false && !name.startsWith('aria-'))) continue;
    element.setAttribute(name, String(value));
  }
  append(element, children);
  return element;
}

function append(parent: Element, child: Child): void {
  if (typeof child === 'string' || child instanceof Node) parent.append(child);
  else if (child) for (const each of child) append(parent, each);
}
