import { model } from '../models.ts';

export const SHARED_CONFIG = `  start: '2026-03-01'
variables:
  large: 20
  by_tier: true
`;

const IN_WINDOW = 'ts BETWEEN @start_dt AND @end_dt';

export const clean = (filter: string) =>
  model(
    'same.clean',
    'kind EMBEDDED',
    `SELECT id, ts, region, customer, amount FROM sources.same.events WHERE ${filter}`,
  );

export const daily = (more = '') =>
  model(
    'same.daily',
    'kind INCREMENTAL_BY_TIME_RANGE (time_column dy, lookback 1, batch_size 2), audits (not_null(columns := (dy)))',
    `SELECT ts::DATE AS dy, region, SUM(amount)::BIGINT AS total, @start_ds::TEXT AS batch_start${more}
     FROM same.clean WHERE ${IN_WINDOW} GROUP BY 1, 2`,
  );

export const byColumn = (more = '') =>
  model(
    'same.by_column',
    'kind SCD_TYPE_2_BY_COLUMN (unique_key id, columns (tier), invalidate_hard_deletes true)',
    `SELECT id::INT, tier::TEXT, name::TEXT${more} FROM sources.same.customers`,
  );

const byTime = (name: string, options: string) =>
  model(
    `same.${name}`,
    `kind SCD_TYPE_2_BY_TIME (unique_key id, ${options})`,
    'SELECT id::INT, tier::TEXT, name::TEXT, updated_at::TIMESTAMP(6) FROM sources.same.customers',
  );

/** Every kind of model. Each file is named after its model. */
export const FILES = {
  'seeds/regions.csv': 'code,label,weight\nn,North,2\ns,"South, coast",3\nw,,5\n',
  'models/regions.sql': model('same.regions', "kind SEED (path '../seeds/regions.csv')"),
  'models/clean.sql': clean('amount > 0'),
  'models/daily.sql': daily(),
  'models/events.sql': model(
    'same.events',
    'kind INCREMENTAL_BY_TIME_RANGE (time_column ts), partitioned_by day(ts)',
    `@DEF(doubled, x -> x * 2);
     SELECT @GENERATE_SURROGATE_KEY(id, customer)::TEXT AS event_key, ts::TIMESTAMP(6), @doubled(amount)::INT AS points,
     FROM same.clean WHERE ${IN_WINDOW}`,
  ),
  'models/parts.sql': model(
    'same.parts',
    'kind INCREMENTAL_BY_PARTITION, partitioned_by region',
    `SELECT region::TEXT, id::INT, amount::INT FROM same.clean WHERE ${IN_WINDOW}`,
  ),
  'models/latest.sql': model(
    'same.latest',
    'kind INCREMENTAL_BY_UNIQUE_KEY (unique_key customer)',
    `SELECT customer::INT, MAX(ts)::TIMESTAMP(6) AS seen, COUNT(*)::BIGINT AS visits
     FROM same.clean WHERE ${IN_WINDOW} AND customer IS NOT NULL GROUP BY 1`,
  ),
  'models/by_column.sql': byColumn(),
  'models/by_time.sql': byTime('by_time', 'invalidate_hard_deletes true'),
  'models/never_deleted.sql': byTime('never_deleted', 'updated_at_as_valid_from true'),
  'models/summary.sql': model(
    'same.summary',
    'kind FULL',
    `SELECT r.label, @EACH([1, 2], n -> SUM(d.total * n) AS times_@{n}), @SAFE_DIV(SUM(d.total), MAX(r.weight)) AS weighted,
       COUNT_IF(d.total > @VAR('large', 0)) AS large_days, @execution_ds::TEXT AS built_on
     FROM same.daily AS d JOIN same.regions AS r ON r.code = d.region GROUP BY 1`,
  ),
  'models/current.sql': model(
    'same.current',
    'kind VIEW',
    `SELECT c.id, @IF(@by_tier, c.tier, 'any') AS tier, l.visits
     FROM same.by_column AS c LEFT JOIN same.latest AS l ON l.customer = c.id WHERE c.valid_to IS NULL`,
  ),
};

export const TABLES = Object.keys(FILES)
  .flatMap((path) => /^models\/(\w+)/.exec(path)?.[1] ?? [])
  .filter((name) => name !== 'clean');
