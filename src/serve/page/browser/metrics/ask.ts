import { parse } from 'lossless-json';
import { QUERY_PATH } from '../../../rest/links.ts';
import { request } from '../api.ts';
import { MAX_ROWS, type Question, queryFor } from './question.ts';
import { periodText, type Reading } from './series.ts';

export interface Answer {
  readonly question: Question;
  readonly readings: readonly Reading[];
  /** Whether there are more rows than these. */
  readonly isCut: boolean;
  readonly warnings: readonly string[];
  readonly rollups: readonly string[];
  readonly sql: string;
  /** When Trino was asked, in ISO 8601. */
  readonly asOf: string;
}

interface Statement {
  readonly sql: string;
  readonly _links: { readonly result: { readonly href: string } };
}

interface Result {
  readonly cols: readonly string[];
  readonly warnings: readonly string[];
  readonly rollups?: readonly string[];
  /** Absent while the query still runs. */
  readonly rows?: readonly (readonly unknown[])[];
}

/** Through the public REST API, as any other client would. */
export async function ask(question: Question, signal: AbortSignal): Promise<Answer> {
  const asOf = new Date().toISOString();
  // A cached result would be older than `asOf`.
  const body = JSON.stringify({ query: queryFor(question), ttl_minutes: 0 });
  const headers = { 'Content-Type': 'application/json' };
  const { sql, _links }: Statement = JSON.parse(
    await request(`${QUERY_PATH}/semantic/rest`, { method: 'POST', headers, body, signal }),
  );
  for (;;) {
    // The server holds this request until the rows are there, or for most of a minute. Numbers stay text.
    const {
      cols,
      rows,
      warnings,
      rollups = [],
    } = parse(await request(_links.result.href, { signal }), null, String) as Result;
    if (!rows) continue;
    const readings = rows.slice(0, MAX_ROWS).map((row) => readingOf(question, cols, row));
    return { question, readings, isCut: rows.length > MAX_ROWS, warnings, rollups, sql, asOf };
  }
}

function readingOf(
  { subject, time, grain, by }: Question,
  cols: readonly string[],
  row: readonly unknown[],
): Reading {
  const cell = (name: string): string | null => {
    const value = row[cols.indexOf(name)];
    return value === null || typeof value === 'string' ? value : JSON.stringify(value);
  };
  const period = grain && cell(`${time}.${grain}`);
  return { period: period && periodText(period), group: by && cell(by), value: cell(subject.key) };
}
