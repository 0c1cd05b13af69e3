import type { Column } from '../../core/sql/names.ts';
import type { Row, Value } from '../../core/trino/trino.ts';
import { valueText } from '../../core/trino/value-text.ts';

export interface Rows {
  readonly columns: readonly Column[];
  readonly rows: readonly Row[];
}

export interface TestDraft {
  readonly name: string;
  readonly model: string;
  readonly vars: Readonly<Record<string, string>>;
  /** By the table's name. */
  readonly inputs: ReadonlyMap<string, Rows>;
  readonly output: Rows;
  readonly isPartial: boolean;
}

/** Text that every YAML reader takes as it stands, within `{ }` too. */
const PLAIN_TEXT = /^(?!(?:true|false|null|y|n|yes|no|on|off)$)[a-z_][\w.]*$/i;
const PLAIN_VALUE = /^(?:-?\d+(?:\.\d+)?|\d{4}-\d\d-\d\d(?: [\d:.]+)?)$/;
/** JSON leaves these as they are, but YAML refuses them or takes them for a line break. */
const UNPRINTABLE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** The inputs state their types, so the test runs where the tables are missing. */
export function testFileText({ name, model, vars, inputs, output, isPartial }: TestDraft): string {
  const times = Object.entries(vars).map(([key, value]) => `${key}: ${value}`);
  const given = [...inputs].flatMap(([table, input]) => [
    `    ${quoted(table)}:`,
    '      columns:',
    ...input.columns.map(
      (column) =>
        `        ${quoted(column.name)}: ${/^[\w ,()]+$/.test(column.type) ? column.type : quoted(column.type)}`,
    ),
    ...rowLines('      ', 'rows', input),
  ]);
  return `${[
    `${quoted(name)}:`,
    `  model: ${quoted(model)}`,
    ...(times.length > 0 ? [`  vars: { ${times.join(', ')} }`] : []),
    ...(given.length > 0 ? ['  inputs:', ...given] : []),
    '  outputs:',
    ...(isPartial ? ['    partial: true'] : []),
    ...rowLines('    ', 'query', output),
  ].join('\n')}\n`;
}

function rowLines(indent: string, key: string, { columns, rows }: Rows): string[] {
  const line = (row: Row): string => {
    const cells = columns.map(({ name, type }, index) => {
      const value = row[index] ?? null;
      const isPlain =
        typeof value === 'string' && /^(?:decimal|date|timestamp)/.test(type) && PLAIN_VALUE.test(value);
      return `${quoted(name)}: ${isPlain ? value : flow(value)}`;
    });
    return `${indent}  - { ${cells.join(', ')} }`;
  };
  return [`${indent}${key}:${rows.length > 0 ? '' : ' []'}`, ...rows.map(line)];
}

function flow(value: Value): string {
  if (typeof value === 'string') return quoted(value);
  if (Array.isArray(value)) return `[${value.map(flow).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return valueText(value);
  return `{ ${Object.entries(value)
    .map(([key, item]) => `${quoted(key)}: ${flow(item)}`)
    .join(', ')} }`;
}

function quoted(text: string): string {
  if (PLAIN_TEXT.test(text)) return text;
  return JSON.stringify(text).replace(
    UNPRINTABLE,
    (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
