import { type Child, h } from './dom.ts';

/** Whom the page asks as. It is in the address's query, so every link in the page keeps it. */
export function currentGroup(): string | undefined {
  return new URLSearchParams(location.search).get('as') || undefined;
}

/** A header cannot carry every character. A name with such a one has no rule, and is refused for that. */
export function groupHeader(): Record<string, string> {
  const group = currentGroup();
  return group === undefined
    ? {}
    : { 'Ldk-Group': group.replace(/[^ -~\u00a0-\u00ff]/gu, encodeURIComponent) };
}

/** Choosing loads the page anew, so that nothing which another group saw stays on it. */
export function groupPicker(groups: readonly string[]): Child {
  const current = currentGroup()?.toLowerCase();
  const names = [...new Set([...groups, ...(current ? [current] : [])])];
  if (names.length === 0) return undefined;
  const select = h(
    'select',
    { 'data-key': 'as', 'aria-label': 'View as' },
    h('option', { value: '' }, 'no group'),
    names.map((name) =>
      h(
        'option',
        { value: name, selected: name === current },
        groups.includes(name) ? name : `${name} (no rule)`,
      ),
    ),
  );
  select.addEventListener('change', () => {
    location.search = select.value && String(new URLSearchParams({ as: select.value }));
  });
  return h('label', { class: 'view-as' }, h('span', { class: 'muted' }, 'View as'), select);
}

/** Why a part of the page is closed, if it is. */
export function closedToGroup(): string | undefined {
  const group = currentGroup();
  return (
    group &&
    `This shows values that no policy covers, so it is closed to ${group}. To see it, view as no group.`
  );
}
