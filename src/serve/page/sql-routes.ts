import { Hono } from 'hono';
import * as z from 'zod';
import { UserError } from '../../core/errors.ts';
import type { Sql } from '../../core/sql/fragment.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { valueText } from '../../core/trino/value-text.ts';
import { failureOf } from '../failure.ts';
import { fields, readJson } from '../http/json.ts';
import { refusePolicedTables } from '../policed-tables.ts';
import { STATUSES } from '../refusal.ts';
import { QUERY_STARTS, readOnlyStatement } from '../rest/read-only.ts';
import type { Service } from '../service.ts';
import { SHOWN_ROWS, type SqlResult } from './sql-result.ts';

const STARTS = new Set([...QUERY_STARTS, 'SHOW', 'DESCRIBE', 'DESC', 'EXPLAIN']);

const readRequest = fields({ sql: z.string(), whole: z.boolean().optional() }, '{"sql": "SELECT 1"}');

/** The SQL tab's query. It lasts as long as its request, so closing the page cancels it on Trino. */
export function sqlRoutes({ backend, reportBug }: Service): Hono {
  return new Hono()
    .post('/', async (c) => {
      const { sql, whole } = readRequest(await readJson(c));
      const statement = readOnlyStatement(sql, [], STARTS);
      refusePolicedTables(sql, await backend.published(), backend.config.catalog);
      const limit = whole ? Number.POSITIVE_INFINITY : SHOWN_ROWS;
      return c.json(await backend.run((trino) => firstRows(trino, statement, limit), c.req.raw.signal));
    })
    .onError((error, c) => {
      const failure = failureOf(error, reportBug, backend.environment);
      // The editor needs the place as numbers, not as a line of the details.
      const placed = error instanceof UserError && { place: error.place, details: error.details };
      return c.json({ error: { ...failure, ...placed } }, STATUSES[failure.code]);
    });
}

/** It stops reading instead of adding a LIMIT, so the text reaches Trino as it was written. */
async function firstRows(trino: Trino, statement: Sql | string, limit: number): Promise<SqlResult> {
  const rows: (string | null)[][] = [];
  let columns: SqlResult['columns'] = [];
  for await (const page of trino.stream(statement)) {
    columns = page.columns;
    for (const row of page.rows) {
      if (rows.length === limit) return { columns, rows, isCut: true };
      rows.push(row.map((value) => (value === null ? null : valueText(value))));
    }
  }
  return { columns, rows, isCut: false };
}
