import { bothSides, type Pair } from '../../core/sql/comparable.ts';
import type { Value } from '../../core/trino/trino.ts';
import { valueText } from '../../core/trino/value-text.ts';
import { count } from '../../core/words.ts';
import { visibleText } from '../../engine/quality/sample.ts';
import type { EnvironmentDiff, ModelDiff } from './environments.ts';
import type { MetricMove } from './metrics.ts';
import type { Phrase, Report, ReportTable, Section } from './report.ts';
import type { Cells, RowSample, TableDiff } from './tables.ts';

const SHOWN_COLUMNS = 10;
const CELL_LENGTH = 60;
/** Of what two long values have in common, before the place where they part. */
const LEAD_LENGTH = 15;

export function describeEnvironments(diff: EnvironmentDiff): Report {
  const { before, after, models, shared, metrics } = diff;
  const counted = (status: ModelDiff['status'], words: string): string[] => {
    const { length } = models.filter((model) => model.status === status);
    return length > 0 ? [`${count(length, 'model')} ${words}`] : [];
  };
  const moved = metrics.filter(({ status }) => status !== 'same' && status !== 'failed');
  const renamed = models.filter(({ renamedFrom }) => renamedFrom);
  const parts = [
    ...(['changed', 'added', 'removed'] as const).flatMap((status) => counted(status, status)),
    ...(renamed.length > 0 ? [`${count(renamed.length, 'model')} renamed`] : []),
    ...counted('failed', 'could not be compared'),
    ...counted('same', 'with the same rows'),
    ...(shared.length > 0 ? [`${count(shared.length, 'model')} with a shared table`] : []),
    ...(moved.length > 0 ? [`${count(moved.length, 'metric')} moved`] : []),
  ];
  return {
    title: [{ text: after }, ' against ', { text: before }],
    sections: [
      ...models.filter(({ status }) => status !== 'same').map((model) => modelSection(model, diff)),
      ...(metrics.length > 0 ? [metricSection(metrics, diff)] : []),
      ...models.filter(({ status }) => status === 'same').map((model) => modelSection(model, diff)),
    ],
    summary: [diff.differs ? '' : 'No differences.', parts.length > 0 ? `${parts.join(', ')}.` : '']
      .join(' ')
      .trim(),
  };
}

export function describeTables(diff: TableDiff, names: Pair<string>): Report {
  const labels = { before: 'before', after: 'after' };
  return {
    title: [{ text: names.after }, ' against ', { text: names.before }],
    sections: [{ title: { text: names.after }, ...tableSection(diff, labels) }],
    summary: diff.differs ? 'The tables differ.' : 'No differences.',
  };
}

function modelSection(diff: ModelDiff, labels: Pair<string>): Section {
  const section = comparedSection(diff, labels);
  if (!diff.renamedFrom) return section;
  return { ...section, lines: [['Renamed from ', { text: diff.renamedFrom }], ...section.lines] };
}

function comparedSection(diff: ModelDiff, labels: Pair<string>): Section {
  const section = { title: { text: diff.model }, status: diff.status, tables: [] };
  if (diff.status === 'failed') return { ...section, lines: [['Not compared: ', { text: diff.error }]] };
  if ('differs' in diff) return { ...section, ...tableSection(diff, labels) };
  const size = `${count(diff.rows, 'row')}, ${count(diff.columns.length, 'column')}`;
  return {
    ...section,
    lines: [['Only in ', { text: labels[diff.status === 'added' ? 'after' : 'before'] }, `: ${size}`]],
  };
}

export function tableSection(diff: TableDiff, labels: Pair<string>): Omit<Section, 'title'> {
  const { key, rows, duplicateKeys, samples } = diff;
  const moves = (['added', 'removed', 'changed'] as const).flatMap((kind) =>
    rows[kind] > 0 ? [`${digits(rows[kind])} ${kind}`] : [],
  );
  const sizes = rows.before === rows.after ? '' : `${digits(rows.before)} → `;
  const how: Phrase[] = key.length > 0 ? ['by ', { text: key.join(', ') }] : ['compared whole'];
  const repeated = (['before', 'after'] as const).flatMap((side): Phrase[][] =>
    duplicateKeys[side] > 0
      ? [
          [
            { text: labels[side] },
            ` has ${count(duplicateKeys[side], 'duplicate key')}, whose rows are compared whole`,
          ],
        ]
      : [],
  );
  const keyColumns = key.map((text) => ({ title: { text } }));
  const keyCells = (cells: Cells): Phrase[] => key.map((name) => cell(cells[name]));
  const sides = (isNumber: boolean): ReportTable['columns'] =>
    [labels.before, labels.after].map((text) => ({ title: { text }, isNumber }));
  const tables: ReportTable[] = [
    columnTable(diff),
    {
      caption: 'Duplicate keys, and their rows',
      isSample: true,
      columns: [...keyColumns, ...sides(true)],
      rows: samples.duplicateKeys.map((each) => [
        ...keyCells(each.key),
        digits(each.before),
        digits(each.after),
      ]),
    },
    {
      caption: sampleCaption('Changed', samples.changed.length, rows.changed),
      isSample: true,
      columns: [...keyColumns, { title: 'column' }, ...sides(false)],
      rows: samples.changed.flatMap((each) =>
        Object.keys(each.after)
          .slice(0, SHOWN_COLUMNS)
          .map((text) => [
            ...keyCells(each.key),
            { text },
            ...contrast(bothSides((side) => each[side][text])),
          ]),
      ),
    },
    rowTable('Added', samples.added, rows.added),
    rowTable('Removed', samples.removed, rows.removed),
  ];
  return {
    status: diff.differs ? 'changed' : 'same',
    lines: [
      [`${sizes}${count(rows.after, 'row')}, `, ...how, `: ${moves.join(', ') || 'none changed'}`],
      ...repeated,
    ],
    tables: tables.filter((table) => table.rows.length > 0),
  };
}

function columnTable({ columns: { added, dropped, retyped, changed } }: TableDiff): ReportTable {
  const names = new Set([...changed, ...retyped].map(({ name }) => name));
  const edited = [...names].map((name): Phrase[] => {
    const [types, values] = [
      retyped.find((each) => each.name === name),
      changed.find((each) => each.name === name),
    ];
    return [
      { text: name },
      types ? 'retyped' : 'changed',
      types ? { text: `${types.before} → ${types.after}` } : '',
      values ? digits(values.rows) : '',
      values ? shareText(values.share) : '',
    ];
  });
  const rows = [
    ...added.map(({ name, type }) => [{ text: name }, 'added', { text: type }, '', '']),
    ...dropped.map(({ name, type }) => [{ text: name }, 'dropped', { text: type }, '', '']),
    ...edited,
  ];
  const columns = ['column', 'change', 'type', 'rows', 'share'].map((title, index) => ({
    title,
    isNumber: index > 2,
  }));
  return withoutEmptyColumns({ columns, rows });
}

function withoutEmptyColumns({ columns, rows }: ReportTable): ReportTable {
  const used = (_: unknown, index: number): boolean => rows.some((row) => row[index] !== '');
  return { columns: columns.filter(used), rows: rows.map((row) => row.filter(used)) };
}

function rowTable(kind: string, samples: readonly RowSample[], total: number): ReportTable {
  const all = Object.keys(samples[0]?.row ?? {});
  const names = all.slice(0, SHOWN_COLUMNS);
  const repeats = samples.some(({ times }) => times > 1);
  const caption = sampleCaption(
    kind,
    samples.reduce((sum, { times }) => sum + times, 0),
    total,
  );
  return {
    caption:
      names.length < all.length
        ? `${caption}, in ${names.length} of ${count(all.length, 'column')}`
        : caption,
    isSample: true,
    columns: [
      ...names.map((text) => ({ title: { text } })),
      ...(repeats ? [{ title: 'times', isNumber: true }] : []),
    ],
    rows: (names.length > 0 ? samples : []).map(({ row, times }) => [
      ...names.map((name) => cell(row[name])),
      ...(repeats ? [digits(times)] : []),
    ]),
  };
}

function metricSection(moves: readonly MetricMove[], labels: Pair<string>): Section {
  const signed = (number: string): string => (/^(-|0$)/.test(number) ? number : `+${number}`);
  const percentText = ({ percent, change }: MetricMove): string => {
    if (percent === undefined || change === '0') return '';
    return Math.abs(Number(percent)) < 0.01 ? 'under 0.01%' : `${signed(Number(percent).toFixed(2))}%`;
  };
  const rows = moves
    .filter(({ status }) => status !== 'failed')
    .map((move) => [
      { text: move.metric },
      ...[move.before, move.after].map((value) => (value === undefined ? '' : cell(value))),
      move.change === undefined ? move.status : signed(move.change),
      percentText(move),
      move.periods ? `${digits(move.periods.differing)} of ${digits(move.periods.all)}` : '',
      move.periods ? { text: move.periods.granularity } : '',
    ]);
  const titles = [
    'metric',
    { text: labels.before },
    { text: labels.after },
    'change',
    'percent',
    'periods moved',
    'by',
  ];
  const columns = titles.map((title, index) => ({ title, isNumber: index > 0 && title !== 'by' }));
  return {
    title: 'Metrics',
    status: moves.every(({ status }) => status === 'same') ? 'same' : 'changed',
    lines: moves.flatMap(({ metric, error }) =>
      error ? [[{ text: metric }, ' has no total: ', { text: error }]] : [],
    ),
    tables: rows.length > 0 ? [withoutEmptyColumns({ columns, rows })] : [],
  };
}

function sampleCaption(kind: string, shown: number, total: number): string {
  return `${kind} rows${shown < total ? `, ${digits(shown)} of ${digits(total)}` : ''}`;
}

/** Long values are shown from just before they differ. */
function contrast(values: Pair<Value | undefined>): Phrase[] {
  const { before, after } = bothSides((side) => [...valueText(values[side] ?? null)]);
  const parting = before.findIndex((character, index) => character !== after[index]);
  const same = parting < 0 ? before.length : parting;
  const skip = same < CELL_LENGTH - LEAD_LENGTH ? 0 : same - LEAD_LENGTH;
  const fits = Math.max(before.length, after.length) <= CELL_LENGTH;
  return [values.before, values.after].map((value) => cell(value, fits ? 0 : skip));
}

function cell(value: Value | undefined, skip: number = 0): Phrase {
  if (value === null || value === undefined) return { text: null };
  const characters = [...valueText(value)].slice(skip);
  const shown = characters.slice(0, CELL_LENGTH).join('');
  return { text: visibleText(`${skip > 0 ? '…' : ''}${shown}${characters.length > CELL_LENGTH ? '…' : ''}`) };
}

/** Only none is 0%, and only all is 100%. */
function shareText(share: number): string {
  if (share < 0.001) return '<0.1%';
  return share > 0.999 && share < 1 ? '>99.9%' : `${Number((share * 100).toFixed(1))}%`;
}

function digits(amount: number): string {
  return amount.toLocaleString('en-US');
}
