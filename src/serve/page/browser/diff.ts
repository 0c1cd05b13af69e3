import {
  type Phrase,
  plainText,
  type Report,
  type ReportTable,
  type Section,
} from '../../../workflows/diff/report.ts';
import { Fault, follower, getJson } from './api.ts';
import { type Child, h, region } from './dom.ts';
import { emptyState, failureBox, hint, table, valueCell } from './parts.ts';
import { hrefOf, pin } from './route.ts';
import type { View } from './view.ts';

const STATUSES: Readonly<Record<Section['status'], readonly [tone: string, label: string]>> = {
  added: ['good', 'Added'],
  removed: ['bad', 'Removed'],
  changed: ['warned', 'Changed'],
  same: ['idle', 'Same'],
  failed: ['bad', 'Failed'],
};

/** An environment against prod. */
export function createDiffView(): View {
  const choices = region(h('nav', { class: 'screens', 'aria-label': 'Environment to compare with prod' }));
  const answer = region(h('div', { class: 'diff-report' }));
  const follow = follower<Report>((report) =>
    answer.show(report, () => (report instanceof Fault ? failureBox(report) : reportOf(report))),
  );
  return {
    element: h('section', { class: 'diff', 'aria-label': 'Diff' }, choices.element, answer.element),
    update({ about, tablesVersion }, route) {
      const others = about.environments.filter((name) => name !== 'prod');
      const env = route.env ?? others.find((name) => name === about.environment) ?? others[0];
      choices.show([others, env], () =>
        others.map((name) => {
          const href = hrefOf({ view: 'diff', env: name });
          return h(
            'a',
            { href, class: 'screen-link', 'data-key': name, 'aria-current': name === env && 'page' },
            name,
          );
        }),
      );
      if (env === undefined) {
        const advice = 'Edit a model and run `ldk plan dev`. What that changes is shown here.';
        answer.show('none', () => emptyState('There is only prod', advice));
        return;
      }
      pin({ env });
      follow([env, tablesVersion], (signal) => {
        answer.show('waiting', () => hint(`Comparing ${env} with prod…`));
        return getJson(`/page/diff?${new URLSearchParams({ env })}`, signal);
      });
    },
  };
}

function reportOf({ title, sections, summary }: Report): Child {
  return [
    h('div', {}, h('h2', {}, title.map(phrase)), h('p', { class: 'muted' }, summary)),
    sections.map(card),
  ];
}

function card({ title, status, lines, tables }: Section): HTMLElement {
  const [tone, label] = STATUSES[status];
  return h(
    'article',
    { class: 'card' },
    h(
      'div',
      { class: 'title' },
      h('h3', {}, phrase(title)),
      h('span', { class: `badge tone-${tone}` }, label),
    ),
    lines.map((line) => h('p', {}, line.map(phrase))),
    tables.map(figure),
  );
}

function figure({ caption, columns, rows }: ReportTable): HTMLElement {
  return h(
    'figure',
    {},
    caption && h('figcaption', {}, caption),
    table(
      columns.map(({ title, isNumber }) => ({
        title: plainText(title),
        style: isNumber ? 'number' : undefined,
      })),
      rows.map((row) => row.map(phrase)),
    ),
  );
}

function phrase(each: Phrase): Child {
  return typeof each === 'string' ? each : valueCell(each.text);
}
