import { type Context, Hono } from 'hono';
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
  return new Hono()
    .get('/statement/:id', (c) => sendJson(c, describeStatement(statements.find(c.req.param('id')))))
    .delete('/statement/:id', async (c) => {
      const statement = statements.find(c.req.param('id'));
      statement.cancel();
      await statement.wait(maxWaitMs);
      return sendJson(c, describeStatement(statement));
    })
    .get('/statement/:id/result', (c) =>
      sendRows(c, service, statements.find(c.req.param('id')), readView(urlParameters(c))),
    )
    .get(`/statement/:id/result${PARQUET_SUFFIX}`, (c) => {
      const part = readPart(urlParameters(c));
      return whenEnded(c, service, statements.find(c.req.param('id')), async (table) =>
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
