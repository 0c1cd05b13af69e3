import { isNumberType } from '../../../../core/sql/types.ts';
import { count } from '../../../../core/words.ts';
import { Fault, follower } from '../api.ts';
import { button, type Child, h, region } from '../dom.ts';
import { timeText } from '../format.ts';
import { type Column, emptyState, failureBox, hint, table, unknownInAddress, valueCell } from '../parts.ts';
import { type Choice, createPicker } from '../picker.ts';
import { hrefOf, pin, unknownIn } from '../route.ts';
import { sqlBlock } from '../sql-block.ts';
import type { View } from '../view.ts';
import { type Answer, ask } from './ask.ts';
import { createChart } from './chart.ts';
import { controlsFor, shortName } from './controls.ts';
import {
  MAX_ROWS,
  NO_GRAIN,
  queryFor,
  questionFor,
  type Subject,
  subjectsOf,
  titleOf,
  unknownPart,
} from './question.ts';
import { barsOf, linesOf, type Plot } from './series.ts';

/** One metric or measure at a time: a chart, and the exact values behind it. */
export function createMetricsView(): View {
  const picker = createPicker('metric');
  const controls = region(h('div', { class: 'controls' }));
  const result = region(h('div', { class: 'answer' }));
  const asOf = h('span', { class: 'muted' });
  let refreshes = 0;
  let redraw = (): void => {};
  const refresh = (): void => {
    refreshes += 1;
    redraw();
  };
  const freshness = h('div', { class: 'freshness' }, asOf, button({ class: 'button' }, refresh, 'Refresh'));
  const body = region(h('div'));
  const explorer = h('section', { class: 'explorer' }, controls.element, body.element);
  const screen = region(h('div', { class: 'screen' }));
  const chart = createChart();
  const follow = follower<Answer>((answer) => {
    result.element.ariaBusy = 'false';
    asOf.textContent = answer instanceof Fault ? '' : provenance(answer);
    if (answer instanceof Fault) return void result.show(answer.message, () => trouble(answer));
    const plot = plotOf(answer);
    const isNew = result.show({ ...answer, asOf: undefined }, () => [
      ...answer.warnings.map(warningBox),
      answerBody(answer, plot, chart.element),
    ]);
    if (isNew && plot)
      chart.draw(plot, `Chart of ${titleOf(answer.question.subject)}. The table has its values.`);
  });
  const view: View = {
    element: screen.element,
    update(overview, route) {
      redraw = () => view.update(overview, route);
      const subjects = subjectsOf(overview.semantic);
      screen.show(subjects.length > 0, () =>
        subjects.length > 0 ? [picker.element, explorer] : noMetrics(),
      );
      const subject =
        route.measure === undefined ? subjects[0] : subjects.find(({ key }) => key === route.measure);
      const question = subject && questionFor(subject, overview, route);
      const unknown = question
        ? unknownPart(question, route)
        : unknownIn(
            route,
            'measure',
            'measure',
            subjects.map(({ key }) => key),
          );
      picker.update(subjects.map(choiceOf), subject?.key);
      controls.show(question, () => question && controlsFor(question));
      body.show(unknown && route, () =>
        unknown
          ? unknownInAddress(unknown, question ? { ...route, [unknown.key]: undefined } : { view: 'metrics' })
          : [freshness, result.element],
      );
      if (!question || unknown) return;
      pin({ measure: question.subject.key, time: question.time, grain: question.grain ?? NO_GRAIN });
      follow([queryFor(question), overview.version, overview.trinoUi, refreshes], (signal) => {
        result.element.ariaBusy = 'true';
        return ask(question, signal);
      });
    },
  };
  return view;
}

function provenance({ asOf, rollups }: Answer): string {
  return [`As of ${timeText(asOf, 'second')}`, ...rollups.map((name) => `from the rollup ${name}`)].join(
    ', ',
  );
}

function choiceOf(subject: Subject): Choice {
  const { key, model } = subject;
  const [group, name] =
    model.kind === 'metric' ? ['Metrics', model.name] : [`Measures of ${model.name}`, key];
  return { key, name, group, label: titleOf(subject), href: hrefOf({ view: 'metrics', measure: key }) };
}

function noMetrics(): HTMLElement {
  return emptyState(
    'There are no metrics yet',
    'Describe a model in a `kind: semantic` file, name a measure of it in a `kind: metric` file, then run `ldk plan`.',
  );
}

function trouble(fault: Fault): HTMLElement {
  if (fault.code === 'FORBIDDEN')
    return emptyState(fault.message, 'Choose a group under "View as", at the top.');
  if (fault.code !== 'CLUSTER_UNAVAILABLE') return failureBox(fault);
  return emptyState(fault.message, `${fault.fix} The numbers appear here as soon as it answers.`);
}

function warningBox(text: string): HTMLElement {
  return h('div', { class: 'callout tone-warned', role: 'status' }, h('p', {}, text));
}

function plotOf({ question: { subject, grain, periodMs, by }, readings }: Answer): Plot | undefined {
  if (!isNumberType(subject.measure.type) || !(grain || by)) return undefined;
  const plot = grain ? linesOf(readings, titleOf(subject), periodMs) : barsOf(readings, titleOf(subject));
  return plot.series.length > 0 ? plot : undefined;
}

function answerBody({ question, readings, isCut, sql }: Answer, plot: Plot | undefined, chart: Node): Child {
  const { subject, grain, by } = question;
  const statement = h('details', {}, h('summary', { 'data-key': 'sql' }, 'SQL'), sqlBlock(sql));
  if (readings.length === 0) return [emptyState('No rows', 'No row falls in this period.'), statement];
  if (!grain && !by)
    return [h('p', { class: 'card total' }, valueCell(readings[0]?.value ?? null)), statement];
  const columns: Column[] = [
    ...(grain ? [{ title: `${grain} (UTC)`, style: 'tight' } as const] : []),
    ...(by ? [{ title: shortName(by, question) }] : []),
    { title: titleOf(subject), style: 'number' },
  ];
  const rows = readings.map(({ period, group, value }) =>
    [period, group, value].flatMap((cell) => (cell === undefined ? [] : [valueCell(cell)])),
  );
  const size = isCut
    ? `Only the ${grain ? 'latest' : 'largest'} ${count(MAX_ROWS, 'row')}. Choose a coarser grain or a shorter period, or use \`ldk query\`.`
    : `${count(rows.length, 'row')}.`;
  return [
    plot && h('div', { class: 'card' }, chart),
    hint([size, plot?.note].join(' ')),
    h(
      'div',
      { class: 'card values', tabindex: 0, role: 'region', 'aria-label': 'Values' },
      table(columns, rows),
    ),
    statement,
  ];
}
