import type { Overview } from '../overview.ts';
import { type Child, h } from './dom.ts';
import { timeText } from './format.ts';
import { icon, labelOf } from './status.ts';

export interface Tab {
  readonly title: string;
  readonly href: string;
  readonly isCurrent: boolean;
}

export function header({ about, trinoUi }: Overview, tabs: readonly Tab[]): Child {
  const { name, description, environment, lastCommand: last } = about;
  const links = tabs.map(({ title, href, isCurrent }) =>
    h('a', { href, class: 'screen-link', 'data-key': title, 'aria-current': isCurrent && 'page' }, title),
  );
  return [
    h(
      'div',
      { class: 'project' },
      h('img', { src: '/page/icon.svg', alt: 'ldk', width: 24, height: 24 }),
      h('h1', { class: 'clipped', title: description }, name),
      h('span', { class: 'pill', title: 'Environment' }, environment),
    ),
    h('nav', { class: 'screens', 'aria-label': 'Screens' }, links),
    last &&
      h(
        'a',
        { class: 'last-command', href: '#view=activity', 'data-key': 'last' },
        icon(last.outcome),
        last.outcome === 'running'
          ? `A ${last.command} is going on`
          : `Last ${last.command} ${labelOf(last.outcome).toLowerCase()}`,
        h('span', { class: 'muted' }, timeText(last.startedAt)),
      ),
    trinoUi
      ? h(
          'a',
          { class: 'button', href: trinoUi, target: '_blank', rel: 'noreferrer', 'data-key': 'ui' },
          'Trino UI ↗',
        )
      : h(
          'span',
          { class: 'cluster-down' },
          icon('interrupted'),
          'The cluster is down.',
          h('code', {}, environment === 'prod' ? 'ldk up' : 'ldk up --no-models'),
        ),
  ];
}
