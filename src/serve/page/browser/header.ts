import type { CommandSummary } from '../../overview/views.ts';
import type { Overview } from '../overview.ts';
import { type Child, h } from './dom.ts';
import { timeText } from './format.ts';
import { groupPicker } from './group.ts';
import { icon, labelOf } from './status.ts';

export interface Tab {
  readonly title: string;
  readonly href: string;
  readonly isCurrent: boolean;
}

export function header({ about, groups, trinoUi }: Overview, tabs: readonly Tab[]): Child {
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
    groupPicker(groups),
    last &&
      h(
        'a',
        {
          class: 'last-command',
          title: timeText(last.startedAt),
          href: '#view=activity',
          'data-key': 'last',
        },
        icon(last.outcome),
        lastText(last),
        h('span', { class: 'muted when' }, timeText(last.startedAt)),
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

function lastText({ command, outcome }: CommandSummary): string {
  if (outcome === 'running') return `A ${command} is going on`;
  return `Last ${command} ${outcome === 'idle' ? 'had nothing to do' : labelOf(outcome).toLowerCase()}`;
}
