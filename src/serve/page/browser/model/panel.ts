import type { ColumnLineage } from '../../../../engine/lineage/graph.ts';
import type { ModelDetail } from '../../../overview/views.ts';
import type { Overview } from '../../overview.ts';
import { runsTable } from '../activity.ts';
import { Fault, follower, getJson } from '../api.ts';
import { button, type Child, h, region, withKey } from '../dom.ts';
import { timeText } from '../format.ts';
import { breakable, emptyState, hint, records } from '../parts.ts';
import { hrefOf, type Route, slide } from '../route.ts';
import { sqlBlock } from '../sql-block.ts';
import { columnPath } from './column-path.ts';
import { intervalsTab } from './intervals.ts';
import { qualityTab } from './quality.ts';
import { modelSummary } from './summary.ts';

interface Tab {
  readonly name: string;
  readonly title: string;
  readonly tally?: (model: ModelDetail) => number;
  readonly draw: (model: ModelDetail) => Child;
}

const COLUMNS: Tab = {
  name: 'columns',
  title: 'Columns',
  tally: ({ columns }) => columns.length,
  draw: columnsTab,
};

export const TABS: readonly Tab[] = [
  COLUMNS,
  { name: 'sql', title: 'SQL', draw: sqlTab },
  { name: 'intervals', title: 'Intervals', draw: intervalsTab },
  { name: 'quality', title: 'Quality', tally: ({ quality }) => quality.length, draw: qualityTab },
  { name: 'runs', title: 'Runs', tally: ({ runs }) => runs.length, draw: runsTab },
];

interface ModelPanel {
  readonly element: HTMLElement;
  /** `lineage` is that of the selected column. */
  update(overview: Overview, route: Route, lineage: ColumnLineage | Fault | undefined): void;
}

/** The selected model: what it is, and a tab for each kind of detail. */
export function createModelPanel(): ModelPanel {
  const panel = region(h('section', { class: 'model', 'aria-label': 'Selected model' }));
  let answer: ModelDetail | Fault | undefined;
  let tab = COLUMNS;
  let catalog = '';
  let path: ColumnLineage | Fault | undefined;
  const draw = (): void => {
    const model = answer;
    if (!model) return;
    const shown = tab === COLUMNS ? path : undefined;
    panel.show(
      [model, tab.name, shown, [model, shown].map((each) => each instanceof Fault && each.message)],
      () =>
        model instanceof Fault
          ? emptyState(model.message, model.fix)
          : [
              modelSummary(model, catalog),
              tabbed(model, tab, shown ? columnPath(shown, model.name, catalog) : tab.draw(model)),
            ],
    );
  };
  const follow = follower<ModelDetail>((latest) => {
    answer = latest;
    draw();
  });
  return {
    element: panel.element,
    update({ revision, about }, { model: name = '', tab: chosen }, lineage) {
      path = lineage;
      catalog = about.catalog;
      tab = TABS.find((each) => each.name === chosen) ?? COLUMNS;
      follow([name, revision], (signal) => getJson(`/page/model?${new URLSearchParams({ name })}`, signal));
      draw();
    },
  };
}

function tabbed(model: ModelDetail, current: Tab, content: Child): HTMLElement {
  const buttons = TABS.map(({ name, title, tally }) => {
    const isCurrent = name === current.name;
    const amount = tally?.(model) ?? 0;
    return button(
      { role: 'tab', 'data-key': name, 'aria-selected': isCurrent, tabindex: isCurrent ? 0 : -1 },
      () => slide({ tab: name }),
      name === 'sql' && model.python !== undefined ? 'Python' : title,
      amount > 0 && h('span', { class: 'tally' }, String(amount)),
    );
  });
  const list = h('div', { role: 'tablist', 'aria-label': 'Details' }, buttons);
  list.addEventListener('keydown', ({ key }) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[key];
    const next = step && TABS.at((TABS.indexOf(current) + step) % TABS.length);
    if (!next) return;
    withKey(list, next.name)?.focus();
    slide({ tab: next.name });
  });
  const attributes = { role: 'tabpanel', 'aria-label': current.title, 'data-key': 'panel', tabindex: 0 };
  return h('div', { class: 'tabbed' }, list, h('div', attributes, content));
}

function columnsTab({ name: model, columns, grains, kind }: ModelDetail): Child {
  if (columns.length === 0 && kind === 'SOURCE')
    return hint('To see the columns of a source table here, declare them in `external_models.yaml`.');
  if (columns.length === 0) return hint('Its columns are known once a plan has published it.');
  const keys = new Set(grains.flat());
  return records(
    [
      { title: 'Name', style: 'code' },
      { title: 'Type', style: 'code' },
      { title: 'Description', style: 'text' },
    ],
    columns.map(({ name, type, description }) => [
      [
        h('a', { href: hrefOf({ model, column: name }), title: 'Show its lineage' }, breakable(name)),
        keys.has(name) && h('span', { class: 'pill' }, 'grain'),
      ],
      h('span', { class: 'muted' }, type),
      description,
    ]),
  );
}

function sqlTab({ sql, python, seedFile }: ModelDetail): Child {
  if (python !== undefined) return h('pre', { class: 'sql' }, python);
  if (sql !== undefined) return sqlBlock(sql);
  return hint(
    seedFile
      ? `A seed has no SQL. Its rows come from \`${seedFile}\`.`
      : 'The project only reads this table.',
  );
}

function runsTab({ runs, kind }: ModelDetail): Child {
  if (runs.length === 0)
    return hint(
      kind === 'SOURCE' ? 'The project only reads this table.' : 'No recent plan or run has worked on it.',
    );
  return runsTable(runs, 'Command', ({ command, commandId, startedAt }) => [
    h('div', {}, `${command} #${commandId}`),
    h('small', { class: 'muted' }, timeText(startedAt)),
  ]);
}
