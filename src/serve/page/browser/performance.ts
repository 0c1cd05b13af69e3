import { bytesText, changeText, durationText } from '../../../core/amounts.ts';
import type { ModelTiming } from '../../../engine/state/history.ts';
import { Fault, follower, getJson } from './api.ts';
import { type Child, h, region, styled } from './dom.ts';
import { timeText } from './format.ts';
import { emptyState, failureBox, hint, pastModelLinks, records } from './parts.ts';
import type { View } from './view.ts';

const LISTED_MODELS = 100;
/** Loads vary by this much without a cause, so a smaller change gets no colour. */
const NOTABLE = { ratio: 1.25, ms: 500 };

const FIGURES = [
  'Took',
  'Change',
  'Rows processed',
  'Change',
  'Bytes read',
  'CPU',
  'Exchange',
  'Peak memory',
  'Spilled',
];

/** The slowest models, each against its load before. */
export function createPerformanceView(): View {
  const list = region(h('section', { class: 'performance', 'aria-label': 'Performance' }));
  let linkTo: (model: string) => Child = String;
  let names: readonly string[] = [];
  const follow = follower<ModelTiming[]>((answer) =>
    list.show([answer, names], () => {
      if (answer instanceof Fault) return failureBox(answer);
      const [slowest] = answer;
      if (!slowest)
        return emptyState('No load is on record', 'The next `ldk run` that loads a model times it.');
      return [
        h('h2', {}, answer.length > LISTED_MODELS ? `The ${LISTED_MODELS} slowest models` : 'Slowest models'),
        hint(
          "Each model's last load, against the one before. `ldk profile MODEL` shows where its time goes.",
        ),
        h(
          'div',
          { class: 'card' },
          records(
            [
              { title: 'Model', style: 'name' },
              ...FIGURES.map((title) => ({ title, style: 'number' as const })),
            ],
            answer
              .slice(0, LISTED_MODELS)
              .map((timing) => row(timing, slowest.durationMs, linkTo(timing.model))),
          ),
        ),
      ];
    }),
  );
  return {
    element: list.element,
    update(overview) {
      linkTo = pastModelLinks(overview);
      names = overview.graph.map(({ name }) => name);
      follow(overview.revision, (signal) => getJson('/page/slowest', signal));
    },
  };
}

function row(timing: ModelTiming, longestMs: number, link: Child): Child[] {
  const { durationMs, usage, previous } = timing;
  const bar = styled(h('div', { class: 'bar' }), { width: `${(100 * durationMs) / longestMs}%` });
  const size = (bytes: number | undefined): Child => bytes !== undefined && bytesText(bytes);
  const rowsChange = changeText(previous?.usage?.rows, usage?.rows) || undefined;
  return [
    [link, bar],
    h('span', { title: loadText(timing) }, durationText(durationMs)),
    previous &&
      h(
        'span',
        {
          class: toneOf(previous.durationMs, durationMs),
          title: `${durationText(previous.durationMs)} in ${loadText(previous)}`,
        },
        changeText(previous.durationMs, durationMs),
      ),
    usage?.rows.toLocaleString('en-US'),
    rowsChange && h('span', { class: 'muted' }, rowsChange),
    size(usage?.bytes),
    durationText(usage?.cpuMs),
    ...[usage?.exchangeBytes, usage?.peakMemoryBytes, usage?.spilledBytes].map(size),
  ];
}

function loadText({ command, commandId, startedAt }: Omit<ModelTiming, 'model'>): string {
  return `${command} #${commandId}, ${timeText(startedAt)}`;
}

function toneOf(beforeMs: number, afterMs: number): string {
  const [least, most] = [Math.min(beforeMs, afterMs), Math.max(beforeMs, afterMs)];
  if (most < Math.max(least * NOTABLE.ratio, least + NOTABLE.ms)) return 'muted';
  return afterMs > beforeMs ? 'tone-bad' : 'tone-good';
}
