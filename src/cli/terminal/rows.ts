import type { Column } from '../../core/sql/names.ts';
import type { Row } from '../../core/trino/trino.ts';
import { csvLine, exactJson } from '../../core/trino/value-text.ts';
import { count } from '../../core/words.ts';
import { paint } from './colour.ts';
import { printable } from './printable.ts';
import { layOutTable, type TableLayout } from './table.ts';

export type RowFormat = 'table' | 'csv' | 'json';

/** Turns one result into text as its rows arrive. Each call gives what can be printed so far. */
export interface RowPrinter {
  add(rows: readonly Row[]): string;
  end(): string;
}

/** A table's columns are sized to this many rows, so that a longer one need not be held in memory. */
const SIZING_ROWS = 1000;

export function rowPrinter(format: RowFormat, columns: readonly Column[]): RowPrinter {
  return { table: tablePrinter, csv: csvPrinter, json: jsonPrinter }[format](columns);
}

function tablePrinter(columns: readonly Column[]): RowPrinter {
  let layout: TableLayout | undefined;
  let held: readonly Row[] = [];
  let total = 0;
  const flush = (): string => {
    const started = layout !== undefined;
    layout ??= layOutTable(columns, held);
    const text = (started ? '' : layout.heading) + layout.lines(held);
    held = [];
    return text;
  };
  return {
    add(rows) {
      held = held.concat(rows);
      total += rows.length;
      return total < SIZING_ROWS ? '' : flush();
    },
    end: () => `${flush()}${paint('dim', `(${count(total, 'row')})`)}\n`,
  };
}

function csvPrinter(columns: readonly Column[]): RowPrinter {
  let header = csvLine(columns.map(({ name }) => name));
  const add = (rows: readonly Row[]): string => {
    const text = header + rows.map(csvLine).join('');
    header = '';
    // A file or a pipe gets every byte as it is.
    return process.stdout.isTTY ? printable(text) : text;
  };
  return { add, end: () => add([]) };
}

/** An array with one object a line. A result that fails midway stays unclosed, so it cannot pass for whole. */
function jsonPrinter(columns: readonly Column[]): RowPrinter {
  const keys = distinctNames(columns).map((name) => JSON.stringify(name));
  let total = 0;
  const line = (row: Row): string => {
    const members = keys.map((key, index) => `${key}:${exactJson(row[index])}`);
    total += 1;
    return `${total === 1 ? '[' : ','}\n  {${printable(members.join(','))}}`;
  };
  return { add: (rows) => rows.map(line).join(''), end: () => (total === 0 ? '[]\n' : '\n]\n') };
}

/** An object keeps one value for each key, so the second `id` becomes `id_2`. */
function distinctNames(columns: readonly Column[]): string[] {
  const written = new Set(columns.map(({ name }) => name));
  const chosen = new Set<string>();
  for (const { name } of columns) {
    let key = name;
    for (let suffix = 2; chosen.has(key) || (key !== name && written.has(key)); suffix++)
      key = `${name}_${suffix}`;
    chosen.add(key);
  }
  return [...chosen];
}
