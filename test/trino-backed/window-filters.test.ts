import { beforeAll, expect, test } from 'vitest';
import { describeQuery } from '../../src/core/trino/describe.ts';
import { describeModel } from '../../src/engine/prepare/shapes.ts';
import { windowFaults } from '../../src/engine/prepare/windows/window-faults.ts';
import { loadProject } from '../../src/project/project.ts';
import { newProject } from '../support/project-folder.ts';
import { defaultConfig, sharedTrino, uniqueName } from '../support/shared-cluster.ts';
import { THOROUGH } from '../support/thorough.ts';

const EVENTS = uniqueName('memory.default.events');
const trino = sharedTrino();

beforeAll(async () => {
  await trino.query(`CREATE TABLE ${EVENTS} AS
    SELECT ts, CAST(ts AS TIMESTAMP(0)) AS secs, with_timezone(ts, 'UTC') AS tz, ts AS until, date(ts) AS d,
      date(ts) AS joined, '2026-03-01' AS ds, '20260301' AS ymd, '2026-03-01 15:00:00' AS text, 1772377200000 AS ms, 1 AS id
    FROM (VALUES TIMESTAMP '2026-03-01 15:00:00.000000') t (ts)`);
  return () => trino.query(`DROP TABLE ${EVENTS}`);
});

const by = (column, more = '') => `kind INCREMENTAL_BY_TIME_RANGE (time_column ${column}${more})`;
const BY_KEY = 'kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id)';
const DAILY = ', batch_size 1';
const HOURLY = ", cron '@hourly'";
const DATES = 'BETWEEN @start_date AND @end_date';
const TIMES = 'BETWEEN @start_dt AND @end_dt';
const where = (filter, items = '*') => `SELECT ${items} FROM events WHERE\n${filter}`;

/** The query starts on line 2, and `events` stands for the source. */
async function faultsOf(header, query) {
  const { root } = newProject({
    'config.yaml': defaultConfig(),
    'models/m.sql': `MODEL (name w.m, ${header});\n${query.replaceAll('events', EVENTS)}`,
    'models/part.sql': `MODEL (name w.part, kind EMBEDDED);\nSELECT * FROM ${EVENTS} WHERE\nts ${DATES}`,
  });
  const { config, models } = await loadProject(root);
  const [model, part] = ['m', 'part'].map((name) => models.find((each) => each.name.table === name));
  const site = { config, bindings: new Map([[part.key, { model: part, columns: [] }]]) };
  return windowFaults(
    trino,
    model,
    site,
    await describeModel((sql) => describeQuery(trino, sql), model, site, Date.now()),
  );
}

/** Every other case runs only in the thorough suite. */
const some = (cases) => cases.filter((_, index) => THOROUGH || index % 2 === 0);

test.concurrent.each(
  some([
    [by('ts'), where(`ts ${DATES}`), `ts ${TIMES}`],
    [by('tz'), where('@start_date <= tz AND @end_date >= tz'), `tz ${TIMES}`],
    [by('d'), where('d >= @start_date AND d < @end_date'), `d ${DATES}`],
    [by('d', ', batch_size 1'), where('d > @start_date AND d <= @end_date'), `d ${DATES}`],
    [by('d'), where('d = @start_date'), `d ${DATES}, or give the kind \`batch_size 1\``],
    [by('d'), where('d IN (@start_date, @end_date)'), `d ${DATES}`],
    [by('ts'), where('ts > @start_dt AND ts <= @end_dt'), `ts ${TIMES}`],
    [by('ts'), where("ts >= @start_dt AND ts < @start_dt + INTERVAL '1' DAY"), `ts ${TIMES}`],
    [by('ts'), where('CAST(ts AS varchar) BETWEEN @start_ds AND @end_ds'), `ts ${TIMES}`],
    [by('ts'), where("ts BETWEEN @start_dt AND CAST(@end_ds || ' 23:59:59' AS TIMESTAMP)"), `ts ${TIMES}`],
    [
      by('ts'),
      where('ts >= @start_dt AND ts <= least(CAST(@end_dt AS TIMESTAMP), localtimestamp)'),
      `ts ${TIMES}`,
    ],
    [by('d', ', batch_size 1'), where('d = CAST(CAST(@end_dt AS TIMESTAMP) AS DATE)'), `d ${DATES}`],
    [by('t'), where(`ts ${TIMES}`, 'CAST(ts AS TIMESTAMP(0)) AS t'), `CAST(ts AS TIMESTAMP(0)) ${TIMES}`],
    [
      by('t'),
      where(`ts ${TIMES}`, "date_format(ts, '%Y-%m-%d') AS t"),
      "'%Y-%m-%d') BETWEEN @start_ds AND @end_ds",
    ],
    [
      'kind INCREMENTAL_BY_PARTITION, partitioned_by d',
      where("ymd BETWEEN date_format(@start_dt, '%Y%m%d') AND date_format(@end_dt, '%Y%m%d')"),
      '@start_date and @end_date',
    ],
    [by('ts') + HOURLY, where(`ts ${DATES}`), `ts ${TIMES}`],
    [by('ts') + HOURLY, where('hour(ts) BETWEEN @start_hour AND @end_hour'), `ts ${TIMES}`],
    [
      by('day'),
      where(`tz ${TIMES}`, "date(tz AT TIME ZONE 'Asia/Tokyo') AS day"),
      `date(tz AT TIME ZONE 'Asia/Tokyo') ${DATES}`,
    ],
    [
      by('day'),
      `WITH a AS (${where(`ts ${DATES}`)}) SELECT date(a.ts) AS day, count(*) n FROM a GROUP BY 1`,
      `ts ${TIMES}`,
    ],
    [
      by('d'),
      `SELECT d FROM events WHERE d ${DATES} AND id IN (SELECT e.id FROM events e WHERE\ne.ts ${DATES})`,
      `e.ts ${TIMES}`,
    ],
    [
      by('ts'),
      'WITH b AS (SELECT @start_date lo, @end_date hi) SELECT ts FROM events JOIN b ON\nts BETWEEN lo AND b.hi',
      `ts ${TIMES}`,
    ],
    [
      by('ts'),
      `SELECT ts FROM events WHERE ts ${TIMES} UNION ALL ${where(`until ${DATES}`, 'until')}`,
      `until ${TIMES}`,
    ],
    [
      by('ts'),
      `JINJA_QUERY_BEGIN; ${where("ts BETWEEN DATE '{{ start_ds }}' AND DATE '{{ end_ds }}'")}; JINJA_END;`,
      `ts ${TIMES}`,
    ],
    [by('ts'), 'SELECT ts FROM w.part', `ts ${TIMES}`],
    [
      by('ts'),
      `WITH FUNCTION f(x int) RETURNS int RETURN x ${where(`ts ${DATES}`, 'ts, f(1) AS n')}`,
      `ts ${TIMES}`,
    ],
    [by('d'), where('text BETWEEN @start_ds AND @end_ds'), 'text BETWEEN @start_ts AND @end_ts'],
    [by('ds'), where('ds >= @start_ds AND ds < @end_ds'), 'ds BETWEEN @start_ds AND @end_ds'],
    [BY_KEY, where(`from_unixtime(ms / 1000) ${DATES}`), `from_unixtime(ms / 1000) ${TIMES}`],
    [BY_KEY, where('ms > @start_millis AND ms <= @end_millis'), 'ms BETWEEN @start_millis AND @end_millis'],
    [BY_KEY, where(`coalesce(until, ts) ${DATES}`), `coalesce(until, ts) ${TIMES}`],
    [BY_KEY, where(`id = 1 AND (ts ${DATES} OR until ${TIMES})`), `ts ${TIMES}`],
    [BY_KEY, where('d > @start_date'), 'd >= @start_date'],
    [BY_KEY, where('d = @end_date'), `d ${DATES}`],
    [
      'kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id, batch_size 1)',
      where('d >= @start_date AND d < @end_date'),
      `d ${DATES}`,
    ],
    ['kind INCREMENTAL_BY_PARTITION, partitioned_by d', where(`ts ${DATES}`), `ts ${TIMES}`],
    [
      'kind SCD_TYPE_2_BY_TIME (unique_key id, updated_at_name ts)',
      where('ts <= @end_date'),
      'ts <= @end_dt',
    ],
    [by('d'), `SELECT d FROM events WHERE d ${DATES} AND\njoined < @end_date`, 'joined <= @end_date'],
    [by('d', DAILY), `SELECT d FROM events WHERE d ${DATES} AND\nts <= @end_date`, 'ts <= @end_dt'],
    [by('day', DAILY), where(`ts ${DATES}`, '@end_date AS day'), `ts ${TIMES}`],
    [
      by('t'),
      where('ms BETWEEN @start_millis AND @end_millis', 'from_unixtime(ms / 1000.0) AS t'),
      `from_unixtime(ms / 1000.0) ${TIMES}`,
    ],
    [
      `${by('ts')}, columns (ts TIMESTAMP(6))`,
      `CREATE OR REPLACE TABLE w.staged AS ${where(`ts ${DATES}`)}; SELECT ts FROM w.staged`,
      `ts ${TIMES}`,
    ],
    [
      by('ts'),
      `INSERT INTO events (ts) (${where(`ts ${DATES}`, 'ts')}); SELECT ts FROM events`,
      `ts ${TIMES}`,
    ],
    [by('day'), 'SELECT\ndate(CAST(@end_dt AS TIMESTAMP)) AS day', '@end_date'],
  ]),
)('refuses with %s: %s', async (header, query, right) => {
  expect(await faultsOf(header, query)).toMatchObject([
    { place: { line: 3 }, fix: expect.stringContaining(right) },
  ]);
});

test.concurrent.each(
  some([
    [by('ts'), where(`ts ${TIMES} AND date(ts) ${DATES}`)],
    [by('ts'), where("ts >= @start_date AND ts < @end_date + INTERVAL '1' DAY")],
    [by('d'), where("d > @start_date - INTERVAL '90' DAY AND d <= @end_date")],
    [by('ts'), where('ts BETWEEN CAST(@start_dt AS TIMESTAMP) AND CAST(@end_dt AS TIMESTAMP)')],
    [
      by('ts'),
      where("ts >= greatest(@start_dt, DATE '2030-01-01') AND ts < least(CAST(@end_dt AS TIMESTAMP), now())"),
    ],
    [by('secs'), where("secs BETWEEN @start_dt AND CAST(@end_ds || ' 23:59:59' AS TIMESTAMP)")],
    [by('d'), where("ymd BETWEEN date_format(@start_dt, '%Y%m%d') AND date_format(@end_dt, '%Y%m%d')")],
    [by('d'), where(`d ${DATES} AND joined BETWEEN @end_date - INTERVAL '30' DAY AND @end_date`)],
    [by('d', ', batch_size 1'), where('d = @start_date')],
    [by('d', DAILY), where(`d ${DATES} AND joined < @end_date`)],
    [
      by('day', DAILY),
      where('joined <= @start_date AND (d IS NULL OR @start_date < d)', '@start_date AS day'),
    ],
    [by('day', DAILY), where('ts <= @end_date AND (until IS NULL OR until > @end_date)', '@end_date AS day')],
    [by('day', DAILY), where('joined < @end_date', '@end_date AS day')],
    [by('d', DAILY), where("d = @start_date AND joined = date_trunc('month', @start_date)")],
    [
      by('day', DAILY),
      where(
        "ts >= @start_dt + INTERVAL '9' HOUR AND ts < @start_dt + INTERVAL '17' HOUR",
        '@end_date AS day',
      ),
    ],
    [by('ts'), `INSERT INTO events ${where(`ts ${TIMES}`)}; SELECT ts FROM events`],
    [by('ts'), `INSERT INTO w.log ${where('d = @end_date')}; SELECT ts FROM events`],
    [`${by('d', ', batch_size 1')}, cron '@monthly'`, where('d = @end_date')],
    [
      by('day'),
      `WITH a AS (SELECT date_trunc('day', ts) AS day FROM events) SELECT * FROM a WHERE day ${DATES}`,
    ],
    [by('ts') + HOURLY, where(`date(ts) ${DATES} AND date_trunc('hour', ts) ${TIMES}`)],
    [by('d'), where(`d ${DATES} AND joined < @start_date AND ts <= @end_dt AND until > @start_dt`)],
    [by('d') + HOURLY, where(`ts ${TIMES} AND d >= @start_date`)],
    [by('d'), `SELECT a.d FROM events a JOIN events b ON b.d = @end_date WHERE a.d ${DATES}`],
    [by('d'), where(`d ${DATES}`, 'd, CASE WHEN joined < @end_date THEN 1 END AS old')],
    [
      by('d'),
      `WITH e AS (SELECT * FROM events) SELECT a.d FROM e a, e b WHERE a.d ${DATES} AND b.d BETWEEN @start_date - INTERVAL '7' DAY AND @end_date - INTERVAL '7' DAY`,
    ],
    [
      by('d'),
      `SELECT d FROM (SELECT d FROM events WHERE d < @start_date UNION ALL SELECT d FROM events WHERE d ${DATES})`,
    ],
    [
      by('ds'),
      where(
        "ds BETWEEN @start_ds AND @end_ds AND ymd BETWEEN replace(@start_ds, '-', '') AND replace(@end_ds, '-', '')",
      ),
    ],
    [by('d'), where(`date_parse(ymd, '%Y%m%d') ${DATES} AND CAST(ds AS TIMESTAMP) ${DATES}`)],
    [BY_KEY, where('text BETWEEN @start_ts AND @end_ts AND ms BETWEEN @start_millis AND @end_millis')],
    [BY_KEY, where('ts <= @end_dt AND (until IS NULL OR until > @start_dt)')],
    [by('seen'), `SELECT max(d) AS seen FROM events HAVING max(d) ${DATES} AND min(d) < @start_date`],
    [
      by('day'),
      where(
        `tz BETWEEN @start_dt - INTERVAL '9' HOUR AND @end_dt - INTERVAL '9' HOUR`,
        "date(tz AT TIME ZONE 'Asia/Tokyo') AS day",
      ),
    ],
    [
      by('day', ', batch_size 1'),
      where("d >= @start_date - INTERVAL '7' DAY AND d < @start_date", '@end_date AS day'),
    ],
    [
      by('d'),
      where(`d ${DATES} AND joined < date_trunc('month', @end_date) AND ts <= @end_date - INTERVAL '1' DAY`),
    ],
  ]),
)('accepts with %s: %s', async (header, query) => {
  expect((await faultsOf(header, query)).map(({ message }) => message)).toEqual([]);
});
