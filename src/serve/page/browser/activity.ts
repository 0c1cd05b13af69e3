import { durationText } from '../../../core/amounts.ts';
import { count } from '../../../core/words.ts';
import type { Command, ModelRun } from '../../overview/views.ts';
import { Fault, follower, getJson } from './api.ts';
import { type Child, h, region } from './dom.ts';
import { spanText, timeText } from './format.ts';
import { emptyState, failureBox, hint, pastModelLinks, records } from './parts.ts';
import { badge } from './status.ts';
import type { View } from './view.ts';

/** The environment's plans, runs and rollbacks. */
export function createActivityView(): View {
  const list = region(h('section', { class: 'activity', 'aria-label': 'Activity' }));
  const chosen = new Map<number, boolean>();
  let linkTo: (model: string) => Child = String;
  let names: readonly string[] = [];
  const follow = follower<Command[]>((answer) =>
    list.show([answer, names], () => {
      if (answer instanceof Fault) return failureBox(answer);
      if (answer.length === 0)
        return emptyState(
          'Nothing has run yet',
          'Each `ldk plan`, `ldk run` and `ldk rollback` that does work or fails is listed here.',
        );
      return answer.map((command, index) => {
        const entry = h('details', { open: chosen.get(command.id) ?? index === 0 }, summary(command));
        // All of history can have thousands of rows, so an entry gets its own only once it is open.
        entry.addEventListener('toggle', () => entry.append(body(command, linkTo)), { once: true });
        entry.firstElementChild?.addEventListener('click', () => chosen.set(command.id, !entry.open));
        return entry;
      });
    }),
  );
  return {
    element: list.element,
    update(overview) {
      linkTo = pastModelLinks(overview);
      names = overview.graph.map(({ name }) => name);
      follow(overview.revision, (signal) => getJson('/page/activity', signal));
    },
  };
}

function summary({ id, command, outcome, startedAt, durationMs, models }: Command): HTMLElement {
  return h(
    'summary',
    { 'data-key': `command ${id}` },
    h('span', {}, h('strong', {}, command), ' ', h('span', { class: 'muted' }, `#${id}`)),
    h('span', {}, badge(outcome)),
    h('span', {}, timeText(startedAt)),
    h('span', { class: 'muted' }, outcome !== 'idle' && models > 0 && count(models, 'model')),
    h('span', { class: 'muted number' }, durationText(durationMs)),
  );
}

function body({ error, loads, outcome, durationMs }: Command, linkTo: (model: string) => Child): HTMLElement {
  const why = (): string => {
    if (outcome === 'running') return 'Its models are listed when it ends.';
    return durationMs === undefined
      ? 'It was killed. The same command again finishes its work.'
      : 'It loaded no model.';
  };
  return h(
    'div',
    {},
    error && failureBox(error),
    outcome === 'idle' &&
      loads.length > 0 &&
      hint('No rows were due. It only renewed and audited these views.'),
    loads.length > 0 ? runsTable(loads, 'Model', ({ model }) => linkTo(model)) : !error && hint(why()),
  );
}

/** The first column says what tells the runs apart. */
export function runsTable(
  runs: readonly ModelRun[],
  title: string,
  name: (run: ModelRun) => Child,
): HTMLElement {
  return records(
    [
      { title, style: 'name' },
      { title: 'Outcome', style: 'tight' },
      { title: 'Loaded', style: 'text' },
      { title: 'Took', style: 'number' },
    ],
    runs.map((run) => [
      name(run),
      badge(run.outcome),
      run.error ?? loadText(run),
      durationText(run.durationMs),
    ]),
  );
}

function loadText({ intervals, batches, outcome, isView }: ModelRun): string {
  if (isView) return 'No rows: it is a view';
  if (intervals.length === 0) return outcome === 'success' && batches > 0 ? 'The whole model' : '';
  return [...intervals.map(spanText), ...(batches > 1 ? [`${batches} batches`] : [])].join(', ');
}
