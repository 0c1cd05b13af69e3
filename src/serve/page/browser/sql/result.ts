import { durationText } from '../../../../core/amounts.ts';
import { spreadsheetCsv } from '../../../../core/trino/value-text.ts';
import { count } from '../../../../core/words.ts';
import type { SqlResult } from '../../sql-result.ts';
import { request } from '../api.ts';
import { h } from '../dom.ts';
import { timeText } from '../format.ts';

/** Without it, Excel reads the file in the system's legacy encoding. */
const BYTE_ORDER_MARK = '\uFEFF';

export interface Ran extends SqlResult {
  readonly sql: string;
  readonly startedAt: number;
  readonly durationMs: number;
}

/** `whole` lifts the limit on rows, though not the server's on a result's size. */
export async function runQuery(sql: string, whole: boolean, signal: AbortSignal): Promise<Ran> {
  const startedAt = Date.now();
  const body = JSON.stringify({ sql, whole });
  const result: SqlResult = JSON.parse(await request('/page/sql', { method: 'POST', body, signal }));
  return { ...result, sql, startedAt, durationMs: Date.now() - startedAt };
}

export function summaryOf({ rows, isCut, startedAt, durationMs }: Ran): string {
  const size = isCut ? `Only the first ${count(rows.length, 'row')}` : count(rows.length, 'row');
  return `${size} · ${durationText(durationMs)} · as of ${timeText(new Date(startedAt).toISOString(), 'second')}`;
}

export function saveCsv({ columns, rows }: SqlResult): void {
  const href = URL.createObjectURL(
    new Blob([BYTE_ORDER_MARK, spreadsheetCsv(columns, rows)], { type: 'text/csv' }),
  );
  h('a', { href, download: 'query.csv' }).click();
  URL.revokeObjectURL(href);
}
