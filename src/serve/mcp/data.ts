import * as z from 'zod';
import { findNamed } from '../../semantic/layer.ts';
import { OPERATORS, parseQuery } from '../../semantic/query.ts';
import { pageFrom } from './output.ts';
import { defineTool, keys, paging, READS_ONLY } from './tool.ts';

const names = z.array(z.string()).optional();

const condition = keys({
  member: z.string().describe('A dimension, or a measure to filter the totals by.'),
  operator: z.enum(OPERATORS),
  values: z
    .array(z.union([z.string(), z.number(), z.boolean()]))
    .optional()
    .describe(
      'Several mean "any of". `set` and `notSet`, which test for NULL, take none. Dates are YYYY-MM-DD.',
    ),
});

const timeDimension = keys({
  dimension: z.string().describe('A date or timestamp dimension. That of a metric is `<metric>.ts`.'),
  granularity: z
    .string()
    .optional()
    .describe(
      'Groups by it: day, week, month, quarter, year, or another that `about` lists. Leave out to only filter.',
    ),
  dateRange: z
    .union([z.string(), z.array(z.string()).min(1).max(2)])
    .optional()
    .describe(
      'An inclusive pair, as ["2026-01-01", "2026-03-31"], or a phrase: "yesterday", "last 7 days", "this month".',
    ),
});

export const data = defineTool({
  name: 'data',
  title: 'Query the semantic layer',
  description:
    'Answers a question with a live, read-only query on Trino. It takes no SQL: name members as `model.member`, ' +
    'exactly as `about` lists them. Joins follow by themselves, and never inflate a measure. Example: ' +
    '{"measures": ["orders.revenue"], "dimensions": ["customers.country"], "timeDimensions": ' +
    '[{"dimension": "orders.ordered_at", "granularity": "month", "dateRange": "last 6 months"}]}. ' +
    'Values are exact: decimals, and integers too large for a double, come as strings.',
  input: keys({
    measures: names.describe('What to aggregate: `model.measure`, or the name of a metric.'),
    dimensions: names.describe('What to group by. With no measures, it gives their distinct values.'),
    timeDimensions: z
      .array(timeDimension)
      .optional()
      .describe('Groups or filters by time. Without it, totals are over all time.'),
    filters: z.array(condition).optional().describe('Conditions that must all hold.'),
    anyOf: z.array(condition).min(1).optional().describe('Conditions of which at least one must also hold.'),
    segments: names.describe('Named conditions, as `model.segment`.'),
    order: z
      .array(keys({ member: z.string(), direction: z.enum(['asc', 'desc']).default('asc') }))
      .optional()
      .describe('By default: oldest first, or else by the first measure, largest first.'),
    timezone: z.string().optional().describe('Such as Europe/Paris. By default UTC.'),
    ...paging(100, 1000),
  }),
  annotations: READS_ONLY,
  async answer({ measures, filters = [], anyOf, order, limit, ...rest }, { backend }, { signal }) {
    const { metrics } = (await backend.current()).layer;
    const member = (name: string): string => (findNamed(metrics, name) ? `${name}.measure` : name);
    const query = parseQuery({
      ...rest,
      measures: measures?.map(member),
      filters: anyOf ? [...filters, { or: anyOf }] : filters,
      order: order?.map((each) => [member(each.member), each.direction]),
      // One more than is wanted tells whether there is another page.
      limit: limit + 1,
    });
    const { columns, rows, warnings, rollups } = await backend.ask(query, signal);
    const { items, nextOffset } = pageFrom(rows, { limit, offset: rest.offset });
    return {
      columns: columns.map(({ name, type }) => ({ name, type })),
      rows: items,
      nextOffset,
      ...(warnings.length > 0 && { warnings }),
      ...(rollups.length > 0 && { rollups }),
    };
  },
});
