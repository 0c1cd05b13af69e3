import { type Context, Hono } from 'hono';
import { LosslessNumber } from 'lossless-json';
import * as z from 'zod';
import { UserError } from '../../core/errors.ts';
import { findNamed } from '../../semantic/layer.ts';
import { metricQuery } from '../../semantic/metric-query.ts';
import { parseQuery } from '../../semantic/query.ts';
import { groupOf, refuseGroups } from '../http/group.ts';
import { fields, readJson, sendJson, urlParameters } from '../http/json.ts';
import { nativeJob, semanticJob, semanticSqlJob } from '../jobs.ts';
import { refusePolicedTables } from '../policed-tables.ts';
import { refuseAs } from '../refusal.ts';
import type { Service } from '../service.ts';
import type { Job } from '../statements.ts';
import { linksOf } from './links.ts';
import { readOnlyStatement } from './read-only.ts';
import { formatField, listField } from './result.ts';
import { describeStatement, sendRows } from './statement-routes.ts';

const exactNumber = z.instanceof(LosslessNumber);
const numberOrText = z.union([z.number(), z.string()]).optional();
const minutes = z.union([z.number(), z.string(), exactNumber]).transform(Number).pipe(z.number().min(0));

/** `meta` is the client's own notes. */
const COMMON = { ttl_minutes: minutes.optional(), meta: z.unknown().optional() };
const DELIVERY = { wait: z.stringbool().optional(), format: formatField };
const METRIC = {
  dimensions: listField,
  granularity: z.string().optional(),
  timezone: z.string().optional(),
  limit: numberOrText,
  offset: numberOrText,
};

const readDelivery = fields(DELIVERY, '?wait=true&format=csv');
const readSemantic = fields(
  { query: z.looseObject({}), ...COMMON },
  '{"query": {"measures": ["orders.count"], "dimensions": ["orders.status"]}}',
);
const readSemanticSql = fields(
  { sql: z.string(), ...COMMON },
  '{"sql": "SELECT MEASURE(count) FROM orders"}',
);
const readMetricUrl = fields(
  { ...METRIC, ttl_minutes: COMMON.ttl_minutes, ...DELIVERY },
  '?dimensions=region,tier&granularity=month',
);
const readMetricBody = fields(
  { ...METRIC, filters: z.unknown().optional(), ...COMMON },
  '{"dimensions": ["region"], "filters": [{"member": "customers.region", "operator": "equals", "values": ["EU"]}]}',
);
const readNative = fields(
  {
    sql: z.string(),
    params: z
      .union(
        [
          z.array(z.union([z.string(), exactNumber, z.boolean(), z.null()])),
          z.strictObject({}).transform(() => []),
        ],
        'expected a list of text, numbers, true, false or null',
      )
      .optional(),
    ...COMMON,
  },
  '{"sql": "SELECT * FROM gold.orders WHERE id = ?", "params": [7]}',
);

type Delivery = ReturnType<typeof readDelivery>;
type MetricRequest = Partial<ReturnType<typeof readMetricBody>>;

/** The ways to ask. A query that cannot be compiled is refused at once; any other becomes a statement. */
export function submitRoutes(service: Service): Hono {
  const { backend } = service;
  const post = (jobOf: (c: Context) => Promise<Job>) => async (c: Context) =>
    submit(c, service, readDelivery(urlParameters(c)), await jobOf(c));
  return new Hono()
    .use('/statement', refuseGroups)
    .post(
      '/semantic/rest',
      post(async (c) => {
        const { query, ttl_minutes } = readSemantic(await readJson(c));
        return semanticJob(backend, await backend.as(groupOf(c)).current(), parseQuery(query), ttl_minutes);
      }),
    )
    .post(
      '/semantic/sql',
      post(async (c) => {
        const { sql, ttl_minutes } = readSemanticSql(await readJson(c));
        return semanticSqlJob(backend, await backend.as(groupOf(c)).current(), sql, ttl_minutes);
      }),
    )
    .get('/metric/:name', async (c) => {
      const request = readMetricUrl(urlParameters(c));
      return submit(c, service, request, await metricJob(c, service, request));
    })
    .post(
      '/metric/:name',
      post(async (c) => metricJob(c, service, readMetricBody(await readJson(c)))),
    )
    .post(
      '/statement',
      post(async (c) => {
        const { sql, params } = readNative(await readJson(c, (digits) => new LosslessNumber(digits)));
        const [statement, current] = [readOnlyStatement(sql, params ?? []), await backend.published()];
        refusePolicedTables(sql, current, backend.config.catalog);
        return nativeJob(current, statement);
      }),
    );
}

async function metricJob(c: Context, { backend }: Service, request: MetricRequest): Promise<Job> {
  const name = c.req.param('name') ?? '';
  const current = await backend.as(groupOf(c)).current();
  try {
    return await semanticJob(
      backend,
      current,
      metricQuery(current.layer, name, request),
      request.ttl_minutes,
    );
  } catch (error) {
    if (findNamed(current.layer.metrics, name)) throw error;
    return refuseAs('NOT_FOUND')(error);
  }
}

function submit(
  c: Context,
  service: Service,
  { wait, format }: Delivery,
  job: Job,
): Response | Promise<Response> {
  if (format && !wait) {
    throw new UserError('`format` is for the result, and this request only submits the query.', {
      code: 'request',
      fix: "Add wait=true, or give the format to the result's link.",
    });
  }
  const { statement, strategy } = service.statements.submit(job, groupOf(c));
  if (wait) return sendRows(c, service, statement, { format });
  return sendJson(c, { ...describeStatement(statement), strategy }, 202, {
    Location: linksOf(statement.id).self.href,
  });
}
