import { type Context, Hono } from 'hono';
import { groupOf } from '../http/group.ts';
import { sendJson, urlParameters } from '../http/json.ts';
import { STATUSES } from '../refusal.ts';
import type { Service } from '../service.ts';
import type { Statement, Table } from '../statements.ts';
import { linksOf, PARQUET_SUFFIX, RETRY_AFTER } from './links.ts';
import { toParquet } from './parquet.ts';
import { fileOf, MEDIA_TYPES, readPart, readView, sendResult, type View } from './result.ts';

/** Poll, cancel, and fetch the result. */
export function statementRoutes(service: Service): Hono {
  const { statements, maxWaitMs } = service;
  const find = (c: Context): Statement => statements.find(c.req.param('id') ?? '', groupOf(c));
  return new Hono()
    .get('/statement/:id', (c) => sendJson(c, describeStatement(find(c))))
    .delete('/statement/:id', async (c) => {
      const statement = find(c);
      statement.cancel();
      await statement.wait(maxWaitMs);
      return sendJson(c, describeStatement(statement));
    })
    .get('/statement/:id/result', (c) => sendRows(c, service, find(c), readView(urlParameters(c))))
    .get(`/statement/:id/result${PARQUET_SUFFIX}`, (c) => {
      const part = readPart(urlParameters(c));
      return whenEnded(c, service, find(c), async (table) =>
        c.body(await toParquet(fileOf(c, table, part)), 200, { 'Content-Type': MEDIA_TYPES.parquet }),
      );
    });
}

export function describeStatement({ id, status, sql, fingerprint, table, failure }: Statement): object {
  const row_count = table?.rows.length ?? null;
  return { id, status, sql, fingerprint, row_count, error: failure ?? null, _links: linksOf(id) };
}

export function sendRows(c: Context, service: Service, statement: Statement, view: View): Promise<Response> {
  return whenEnded(c, service, statement, (table) => sendResult(c, table, linksOf(statement.id), view));
}

/** Waiting here spares a client the polling, and the delay that it adds. */
async function whenEnded(
  c: Context,
  { backend, maxWaitMs }: Service,
  statement: Statement,
  send: (table: Table) => Promise<Response>,
): Promise<Response> {
  await statement.wait(maxWaitMs);
  const { table, failure, version } = statement;
  if (failure) return sendJson(c, { error: failure }, STATUSES[failure.code]);
  if (!table) return sendJson(c, describeStatement(statement), 202, RETRY_AFTER);
  if (version !== (await backend.published())?.version) c.header('Is-Stale', 'true');
  return send(table);
}
