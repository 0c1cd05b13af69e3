import { isNumberType } from '../../../../core/sql/types.ts';
import { count } from '../../../../core/words.ts';
import { Fault, follower } from '../api.ts';
import { type Child, h, region } from '../dom.ts';
import { type Column, emptyState, failureBox, hint, table, valueCell } from '../parts.ts';
import { type Choice, createPicker } from '../picker.ts';
import { hrefOf } from '../route.ts';
import { sqlBlock } from '../sql-block.ts';
import type { View } from '../view.ts';
import { type Answer, ask } from './ask.ts';
import { createChart } from './chart.ts';
import { controlsFor, shortName } from './controls.ts';
import { MAX_ROWS, queryFor, questionFor, type Subject, subjectsOf, titleOf } from './question.ts';
import { barsOf, linesOf, type Plot } from './series.ts';

/** One metric or measure at a time: a chart, and the exact values behind it. */
export function createMetricsView(): View {
  const picker = createPicker('metric');
  const controls = region(h('div', { class: 'controls' }));
  const result = region(h('div', { class: 'answer' }));
  const explorer = h('section', { class: 'explorer' }, controls.element, result.element);
  const screen = region(h('div', { class: 'screen' }));
  const chart = createChart();
  const follow = follower<Answer>((answer) => {
    result.element.ariaBusy = 'false';
    if (answer instanceof Fault) return void result.show(answer.message, () => trouble(answer));
    const plot = plotOf(answer);
    const isNew = result.show(answer, () => [
      ...answer.warnings.map(warningBox),
      answerBody(answer, plot, chart.element),
    ]);
    if (isNew && plot)
      chart.draw(plot, `Chart of ${titleOf(answer.question.subject)}. The table has its values.`);
  });
  return {
    element: screen.element,
    update({ semantic, version, trinoUi }, route) {
      const subjects = subjectsOf(semantic);
      const subject = subjects.find(({ key }) => key === route.measure) ?? subjects[0];
      screen.show(!subject, () => (subject ? [picker.element, explorer] : noMetrics()));
      if (!subject) return;
      const question = questionFor(subject, semantic, route);
      picker.update(subjects.map(choiceOf), subject.key);
      controls.show(question, () => controlsFor(question));
      follow([queryFor(question), version, trinoUi], (signal) => {
        result.element.ariaBusy = 'true';
        return ask(question, signal);
      });
    },
  };
}

function choiceOf(subject: Subject): Choice {
  const { key, model } = subject;
  const group = model.kind === 'metric' ? 'Metrics' : `Measures of ${model.name}`;
  return { key, group, label: titleOf(subject), href: hrefOf({ view: 'metrics', measure: key }) };
}

function noMetrics(): HTMLElement {
  return emptyState(
    'There are no metrics yet',
    'Describe a model in a `kind: semantic` file, name a measure of it in a `kind: metric` file, then run `ldk plan`.',
  );
}

function trouble(fault: Fault): HTMLElement {
  if (fault.code !== 'CLUSTER_UNAVAILABLE') return failureBox(fault);
  return emptyState(fault.message, `${fault.fix} The numbers appear here as soon as it answers.`);
}

function warningBox(text: string): HTMLElement {
  return h('div', { class: 'callout tone-warned', role: 'status' }, h('p', {}, text));
}

function plotOf({ question: { subject, grain, by }, readings }: Answer): Plot | undefined {
  if (!isNumberType(subject.measure.type) || !(grain || by)) return undefined;
  const plot = (grain ? linesOf : barsOf)(readings, titleOf(subject));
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
