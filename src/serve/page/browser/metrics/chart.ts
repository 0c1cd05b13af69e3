import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  type ChartConfiguration,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  type PointStyle,
  type Scale,
  Tooltip,
} from 'chart.js';
import { h } from '../dom.ts';
import type { Mark, Plot } from './series.ts';

Chart.register(BarController, BarElement, CategoryScale, Legend, LinearScale);
Chart.register(LineController, LineElement, PointElement, Tooltip);

/** Lines differ in their points' shape as well as in colour. */
const POINTS: readonly PointStyle[] = [
  'circle',
  'rect',
  'triangle',
  'rectRot',
  'cross',
  'star',
  'rectRounded',
  'crossRot',
];
/** More points than this would merge into a thick line. */
const MAX_MARKED_POINTS = 70;
const TICK_SPACING_PX = 130;

type Configuration = ChartConfiguration<Plot['type'], Mark[]>;

export interface ChartBox {
  readonly element: HTMLElement;
  /** The element must be in the document. */
  draw(plot: Plot, description: string): void;
}

export function createChart(): ChartBox {
  const canvas = h('canvas', { role: 'img' });
  let shown: { plot: Plot; chart: Chart<Plot['type'], Mark[]> } | undefined;
  const paint = (plot: Plot): void => {
    shown?.chart.destroy();
    const { fontFamily } = getComputedStyle(document.body);
    Object.assign(Chart.defaults, { color: colour('muted'), borderColor: colour('line'), locale: 'en-US' });
    Chart.defaults.font.family = fontFamily;
    shown = { plot, chart: new Chart(canvas, configure(plot)) };
  };
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => shown && paint(shown.plot));
  return {
    element: h('div', { class: 'chart' }, canvas),
    draw(plot, description) {
      canvas.ariaLabel = description;
      paint(plot);
    },
  };
}

function configure({ type, series }: Plot): Configuration {
  const labels = new Map(series.flatMap(({ marks }) => marks.map(({ x, label }) => [x, label])));
  const datasets = series.map(({ name, marks }, index) => ({
    label: name,
    data: [...marks],
    borderColor: colour(`series-${index + 1}`),
    backgroundColor: colour(`series-${index + 1}`),
    ...(type === 'line'
      ? { borderWidth: 2, pointStyle: POINTS[index], pointRadius: marks.length > MAX_MARKED_POINTS ? 0 : 3.5 }
      : { borderRadius: 4, maxBarThickness: 56 }),
  }));
  const periods = {
    type: 'linear',
    bounds: 'data',
    offset: true,
    afterBuildTicks: (axis: Scale) => {
      axis.ticks = spaced([...labels.keys()], axis.chart.width / TICK_SPACING_PX).map((value) => ({ value }));
    },
    ticks: { maxRotation: 0, callback: (x: number | string) => labels.get(Number(x)) },
  } as const;
  return {
    type,
    data: { labels: type === 'bar' ? [...labels.values()].map(shorten) : undefined, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: 'nearest', axis: 'x', intersect: false },
      scales: {
        x: { ...(type === 'line' && periods), grid: { display: false } },
        y: { beginAtZero: true, border: { display: false }, ticks: { maxTicksLimit: 6 } },
      },
      plugins: {
        legend: { display: series.length > 1, align: 'end', labels: { usePointStyle: true, boxHeight: 7 } },
        tooltip: {
          usePointStyle: true,
          callbacks: {
            title: ([item]) => (item?.raw as Mark | undefined)?.label,
            label: ({ dataset, raw }) => ` ${dataset.label}: ${(raw as Mark).exact}`,
          },
        },
      },
    },
  };
}

/** About `most` of the periods that have data, evenly apart, so that every tick names a real one. */
function spaced(times: readonly number[], most: number): number[] {
  const sorted = times.toSorted((a, b) => a - b);
  const gap = ((sorted.at(-1) ?? 0) - (sorted[0] ?? 0)) / most;
  const kept: number[] = [];
  for (const time of sorted) if (time - (kept.at(-1) ?? Number.NEGATIVE_INFINITY) >= gap) kept.push(time);
  return kept;
}

function shorten(label: string): string {
  return label.replace(/^(.{22}).{2,}$/su, '$1…');
}

function colour(name: string): string {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`);
}
