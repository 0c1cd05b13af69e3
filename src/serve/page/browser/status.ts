import type { QualityStatus } from '../../../engine/quality/result.ts';
import type { CommandSummary, ModelState } from '../../overview/views.ts';
import { h, svg } from './dom.ts';

type Status = ModelState | QualityStatus | 'not run' | CommandSummary['outcome'];

const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5z';

/** Each tone has a shape of its own, so that nothing depends on telling colours apart. */
const SHAPES = {
  good: `${RING}M5.3 8.2l1.9 1.9l3.5-3.9`,
  waiting: `${RING}M8 4.6V8l2.3 1.4`,
  bad: 'M5.4 1.75h5.2l3.65 3.65v5.2l-3.65 3.65H5.4L1.75 10.6V5.4zM5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2',
  warned: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1',
  source:
    'M2.75 4c0-2.9 10.5-2.9 10.5 0s-10.5 2.9-10.5 0v8c0 2.9 10.5 2.9 10.5 0V4M2.75 8c0 2.9 10.5 2.9 10.5 0',
  idle: `${RING}M5.3 8h5.4`,
} as const;

const STATUSES: Readonly<Record<Status, readonly [tone: keyof typeof SHAPES, label: string]>> = {
  current: ['good', 'Up to date'],
  due: ['waiting', 'Due'],
  failed: ['bad', 'Failed'],
  warning: ['warned', 'Quality warning'],
  source: ['source', 'Source'],
  pass: ['good', 'Passed'],
  warn: ['warned', 'Warned'],
  fail: ['bad', 'Failed'],
  skip: ['idle', 'Skipped'],
  'not run': ['waiting', 'Not run'],
  success: ['good', 'Succeeded'],
  idle: ['idle', 'Nothing to run'],
  running: ['waiting', 'Running'],
  interrupted: ['idle', 'Interrupted'],
};

export function labelOf(status: Status): string {
  return STATUSES[status][1];
}

/** The class that sets `--tone` and `--tint`. */
export function toneOf(status: Status): string {
  return `tone-${STATUSES[status][0]}`;
}

/** For where the label stands beside it. */
export function icon(status: Status): SVGElement {
  const shape = svg('path', { d: SHAPES[STATUSES[status][0]] });
  return svg('svg', { class: `icon ${toneOf(status)}`, viewBox: '0 0 16 16', 'aria-hidden': true }, shape);
}

/** For where it stands alone. */
export function namedIcon(status: Status): HTMLElement {
  const label = labelOf(status);
  return h('span', { role: 'img', 'aria-label': label, title: label }, icon(status));
}

export function badge(status: Status): HTMLElement {
  return h('span', { class: `badge ${toneOf(status)}` }, icon(status), labelOf(status));
}
