import type { ModelDetail, Span } from '../../../overview/views.ts';
import { type Child, h, styled } from '../dom.ts';
import { spanText, timeText } from '../format.ts';
import { hint, table } from '../parts.ts';
import { icon, toneOf } from '../status.ts';

interface Stretch extends Span {
  readonly state: 'current' | 'due';
}

const UNSCHEDULED: Readonly<Record<string, string>> = {
  SOURCE: 'The project only reads this table.',
  SEED: 'A seed has no intervals. It loads when a plan sees its file change.',
  VIEW: 'A view holds no rows, so it is always as current as what it reads.',
  EMBEDDED: 'An embedded model holds no rows. Its SQL becomes part of the models that read it.',
};

export function intervalsTab({ kind, loaded, due, cron, nextDue }: ModelDetail): Child {
  if (nextDue === undefined) return hint(UNSCHEDULED[kind] ?? '');
  const stretches = [
    ...loaded.map((span): Stretch => ({ ...span, state: 'current' })),
    ...due.map((span): Stretch => ({ ...span, state: 'due' })),
  ].sort((a, b) => Date.parse(a.start) - Date.parse(b.start));
  const rows = stretches.map((stretch) => [
    h('span', { class: 'inline' }, icon(stretch.state), stretch.state === 'due' ? 'Due' : 'Loaded'),
    spanText(stretch),
  ]);
  return [
    stretches.length > 0
      ? [timeline(stretches), table([{ title: 'State', style: 'tight' }, { title: 'Interval' }], rows)]
      : hint('No whole interval is loaded yet.'),
    hint(`Its cron is \`${cron}\`, and the next tick is at ${timeText(nextDue)}.`),
  ];
}

/** The table below it says the same in words. */
function timeline(stretches: readonly Stretch[]): HTMLElement {
  const first = Math.min(...stretches.map(({ start }) => Date.parse(start)));
  const length = Math.max(...stretches.map(({ end }) => Date.parse(end))) - first;
  const share = (from: number, to: string): string => `${(100 * (Date.parse(to) - from)) / length}%`;
  const bars = stretches.map((stretch) =>
    styled(h('span', { class: toneOf(stretch.state), title: spanText(stretch) }), {
      left: share(first, stretch.start),
      width: share(Date.parse(stretch.start), stretch.end),
    }),
  );
  return h('div', { class: 'timeline', 'aria-hidden': true }, bars);
}
