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
import { shortLabels } from './short-labels.ts';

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
const Y_AXIS_PX = 80;
/** Half as much again as a character takes, because the first and the last label stand to one side of their tick. */
const TICK_PX_PER_CHARACTER = 12;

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

function configure({ type, series, longestStep }: Plot): Configuration {
  const labels = new Map(series.flatMap(({ marks }) => marks.map(({ x, label }) => [x, label])));
  const names = shortLabels(series.map(({ name }) => name));
  const datasets = series.map(({ marks }, index) => ({
    label: names[index],
    data: [...marks],
    borderColor: colour(`series-${index + 1}`),
    backgroundColor: colour(`series-${index + 1}`),
    ...(type === 'line'
      ? {
          borderWidth: 2,
          spanGaps: longestStep,
          pointStyle: POINTS[index],
          pointRadius: marks.map(({ isAlone }) => (isAlone || marks.length <= MAX_MARKED_POINTS ? 3.5 : 0)),
        }
      : { borderRadius: 4, maxBarThickness: 56 }),
  }));
  const tickPx = TICK_PX_PER_CHARACTER * Math.max(...[...labels.values()].map(({ length }) => length));
  const periods = {
    type: 'linear',
    bounds: 'data',
    // A lone period belongs in the middle.
    offset: labels.size === 1,
    afterBuildTicks: (axis: Scale) => {
      axis.ticks = spaced([...labels.keys()], (axis.chart.width - Y_AXIS_PX) / tickPx).map((value) => ({
        value,
      }));
    },
    ticks: { maxRotation: 0, align: 'inner', callback: (x: number | string) => labels.get(Number(x)) },
  } as const;
  return {
    type,
    data: { labels: type === 'bar' ? shortLabels([...labels.values()]) : undefined, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: 'nearest', axis: 'x', intersect: false },
      scales: {
        x: {
          ...(type === 'line' ? periods : { ticks: { autoSkip: false, maxRotation: 90 } }),
          grid: { display: false },
        },
        y: { beginAtZero: true, border: { display: false }, ticks: { maxTicksLimit: 6 } },
      },
      plugins: {
        legend: { display: series.length > 1, align: 'end', labels: { usePointStyle: true, boxHeight: 7 } },
        tooltip: {
          usePointStyle: true,
          callbacks: {
            title: ([item]) => (item?.raw as Mark | undefined)?.label,
            label: ({ datasetIndex, raw }) => ` ${series[datasetIndex]?.name}: ${(raw as Mark).exact}`,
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

function colour(name: string): string {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`);
}
