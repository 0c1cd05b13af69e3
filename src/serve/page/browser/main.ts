import type { Overview } from '../overview.ts';
import { createActivityView } from './activity.ts';
import { asFault, type Fault, getJson, pause } from './api.ts';
import { createCatalogView } from './catalog/view.ts';
import { createDiffView } from './diff.ts';
import { h, region } from './dom.ts';
import { closedToGroup } from './group.ts';
import { header } from './header.ts';
import { createLineageView } from './lineage/view.ts';
import { createMetricsView } from './metrics/view.ts';
import { emptyState, failureBox, prose, unknownInAddress } from './parts.ts';
import { createPerformanceView } from './performance.ts';
import { currentRoute, hrefOf, unknownIn } from './route.ts';
import { createSqlView } from './sql/view.ts';

const POLL_MS = 1500;

/** Each remembers its address, so that coming back finds the same selection. */
const lineage = { name: 'lineage', title: 'Lineage', view: createLineageView(), href: '#' };
const activity = { name: 'activity', title: 'Activity', view: createActivityView(), href: '#view=activity' };
const metrics = { name: 'metrics', title: 'Metrics', view: createMetricsView(), href: '#view=metrics' };
const diff = { name: 'diff', title: 'Diff', view: createDiffView(), href: '#view=diff' };
const catalog = { name: 'catalog', title: 'Catalog', view: createCatalogView(), href: '#view=catalog' };
const speed = {
  name: 'performance',
  title: 'Performance',
  view: createPerformanceView(),
  href: '#view=performance',
};
const sql = { name: 'sql', title: 'SQL', view: createSqlView(), href: '#view=sql' };
const screens = [lineage, catalog, sql, metrics, diff, speed, activity];

const top = region(h('header'));
const alarm = region(h('div', { class: 'alarm tone-bad', role: 'alert' }));
const welcome = region(h('div', { class: 'screen' }));
const panes = [welcome, ...screens.map(({ view }) => view)].map(({ element }) => element);

let overview: Overview | undefined;
let fault: Fault | undefined;

document.body.append(top.element, alarm.element, h('main', {}, panes));
addEventListener('hashchange', draw);
addEventListener('keydown', (event) => {
  const search = document.querySelector<HTMLElement>('main > :not([hidden]) [type=search]');
  if (event.key !== '/' || event.target instanceof HTMLInputElement || !search) return;
  event.preventDefault();
  search.focus();
});

// Each request without the token would bring up the browser's password box again.
while (fault?.code !== 'UNAUTHORIZED') {
  if (!document.hidden || !overview) await refresh();
  await pause(POLL_MS);
}

async function refresh(): Promise<void> {
  try {
    overview = await getJson<Overview>('/page/overview');
    fault = undefined;
  } catch (error) {
    fault = asFault(error);
  }
  draw();
}

/** When the server is away, what it last said stays on the screen. */
function draw(): void {
  alarm.show(fault?.message, () => fault && [h('strong', {}, fault.message), ' ', prose(fault.fix)]);
  const known = overview;
  if (!known) return;
  const route = currentRoute();
  const screen = screens.find(({ name }) => name === route.view) ?? lineage;
  const unknown = unknownIn(
    route,
    'view',
    'view',
    screens.map(({ name }) => name),
  );
  if (!unknown) screen.href = hrefOf(route);
  const tabs = screens.map(({ title, href }) => ({ title, href, isCurrent: title === screen.title }));
  const { about, trinoUi } = known;
  document.body.dataset.environment = about.environment;
  document.title = `${screen.title} · ${about.name} · ldk`;
  top.show([about, known.groups, trinoUi, tabs], () => header(known, tabs));
  const notice = unknown ? unknownInAddress(unknown, {}) : obstacleTo(screen, known);
  for (const pane of panes) pane.hidden = pane !== (notice ? welcome : screen.view).element;
  if (notice) welcome.show(notice.textContent, () => notice);
  else screen.view.update(known, route);
}

/** What stands in place of a screen that cannot be shown. */
function obstacleTo(screen: typeof lineage, known: Overview): HTMLElement | undefined {
  const closed = [sql, diff, activity].includes(screen) && closedToGroup();
  if (closed) return emptyState(`${screen.title} is not for a group`, closed);
  const needsPlan = screen === lineage ? known.graph.length === 0 : [metrics, diff, speed].includes(screen);
  return needsPlan && !known.about.plannedAt ? noPlan(known) : undefined;
}

function noPlan({ about: { environment, lastCommand }, fileFault }: Overview): HTMLElement {
  const failure = fileFault ?? lastCommand?.error;
  const command = environment === 'prod' ? 'ldk up' : `ldk plan ${environment}`;
  return emptyState(
    `No plan has been applied to ${environment} yet`,
    `Run \`${command}\`. The models appear here as soon as they are built.`,
    failure && failureBox(failure),
  );
}
