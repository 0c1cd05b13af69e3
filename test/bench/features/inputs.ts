import type { Files } from '../project.ts';

// Every project has a model `s.first` and a later one `s.last`, both with `id`, `amount` and `ts`, and a semantic
// model `facts` over the last. The size is in the first's filter, so that a new size builds everything again.

const DAY_MS = 86_400_000;
const WINDOW = 'ts BETWEEN @start_dt AND @end_dt';

/** An edit that `s.first` takes. It changes `amount` wherever that goes. */
export const EDIT = ['amount + 0', 'amount + 1'] as const;

/** The source table of every project. Its rows are an hour apart. */
export function sourceSql(rows: number): string {
  return `CREATE OR REPLACE TABLE lakehouse.raw.orders AS
SELECT orderkey AS id, custkey AS amount,
  CAST(date_add('hour', -row_number() OVER (), CAST(current_date AS timestamp)) AS timestamp(6)) AS ts
FROM (SELECT * FROM tpch.sf1.orders LIMIT ${rows})`;
}

/** Two layers of views: one on `s.first`, and one that joins pairs of those. Every tenth has a semantic model and a metric. */
export function layeredModels(size: number): Files {
  const width = Math.ceil(size / 2);
  const query = (index: number): string => {
    if (index < width) return passOn('s.first');
    const [left, right] = [index - width, (index * 7 + 1) % width];
    return `SELECT a.id, a.amount + b.amount AS amount, a.ts FROM s.m${left} AS a JOIN s.m${right} AS b ON a.id = b.id`;
  };
  return merged([
    ends(size, `s.m${size - 1}`),
    ...times(size, (index) => model(`m${index}`, 'kind VIEW', query(index))),
    ...times(Math.floor(size / 10), (index) => semantic(`facts${index}`, `m${index * 10}`)),
  ]);
}

/** A chain, in which a model takes all the columns of the one before and joins the one before that. */
export function chainedModels(size: number): Files {
  const name = (index: number): string => (index < 0 ? 's.first' : `s.m${index}`);
  const query = (index: number): string =>
    `SELECT a.* FROM ${name(index - 1)} AS a JOIN ${name(index - 2)} AS b ON a.id = b.id`;
  return merged([
    ends(size, name(size - 1)),
    ...times(size, (index) =>
      model(`m${index}`, 'kind FULL, audits (not_null(columns := id))', query(index)),
    ),
    ...times(Math.floor(size / 5), (index) => rules(`m${index}`, ['row_count > 0'])),
  ]);
}

/** Each column is made from `amount`, and is a dimension and a measure. */
export function wideModels(size: number): Files {
  const columns = times(size, (index) => `c${index}`);
  const made = columns.map((name, index) => `amount + ${index} AS ${name}`).join(',\n');
  const row = `{ id: 1, amount: 0, ${columns.map((name, index) => `${name}: ${index}`).join(', ')} }`;
  return {
    ...first(size, 'kind FULL'),
    ...model('last', 'kind FULL', `SELECT id, amount, ts,\n${made}\nFROM s.first`),
    ...semantic('facts', 'last', columns),
    ...unitTest('wide', '{ id: 1, amount: 0 }', row),
  };
}

/** An hourly model, and a daily one on it, that began so many days ago. */
export function longModels(days: number): Files {
  const start = new Date(Date.now() - days * DAY_MS).toISOString().slice(0, 10);
  const header = `kind INCREMENTAL_BY_TIME_RANGE (time_column ts), start '${start}', audits (not_null(columns := id))`;
  return {
    ...first(days, `${header}, cron '@hourly'`, WINDOW),
    ...model('last', header, `${passOn('s.first')} WHERE ${WINDOW}`),
    ...semantic('facts', 'last'),
  };
}

/** So many unit tests, audits and dq rules of one model. */
export function checkedModels(size: number): Files {
  const audits = times(size, (index) => `accepted_range(column := amount, min_v := -${index})`);
  return merged([
    first(size, 'kind FULL'),
    model('last', `kind FULL, audits (${audits.join(',\n')})`, passOn('s.first')),
    semantic('facts', 'last'),
    rules(
      'last',
      times(size, (index) => `max(amount) > -${index}`),
    ),
    ...times(size, (id) => unitTest(`t${id}`, `{ id: ${id}, amount: 1 }`, `{ id: ${id}, amount: 1 }`)),
  ]);
}

/** Views that each call a Python macro. */
export function pythonModels(size: number): Files {
  const macro =
    'from sqlmesh import macro\n\n@macro()\ndef cents(evaluator, amount):\n    return amount * 100\n';
  const query = 'SELECT id, @cents(amount) AS amount, ts FROM s.first';
  return merged([
    ends(size, `s.m${size - 1}`),
    { 'macros/money.py': macro },
    ...times(size, (index) => model(`m${index}`, 'kind VIEW, dialect duckdb', query)),
  ]);
}

function ends(size: number, parent: string): Files {
  return {
    ...first(size, 'kind FULL'),
    ...model('last', 'kind FULL, audits (not_null(columns := id))', passOn(parent)),
    ...semantic('facts', 'last'),
  };
}

function first(size: number, header: string, filter: string = 'true'): Files {
  const query = `SELECT id, ${EDIT[0]} AS amount, ts FROM lakehouse.raw.orders WHERE ${filter} AND id > -${size}`;
  return model('first', header, query);
}

function passOn(parent: string): string {
  return `SELECT id, amount, ts FROM ${parent}`;
}

function model(name: string, header: string, query: string): Files {
  return { [`models/${name}.sql`]: `MODEL (name s.${name}, grain id, ${header});\n${query};\n` };
}

function semantic(name: string, table: string, more: readonly string[] = []): Files {
  const measures = ['amount', ...more].map(
    (column) => `  - { name: total_${column}, type: sum, expression: "{${name}.${column}}" }\n`,
  );
  const dimensions = ['id', 'amount', 'ts', ...more].join(', ');
  return {
    [`models/semantics/${name}.yaml`]: `kind: semantic\nname: ${name}\ndepends_on: s.${table}\ndimensions: [${dimensions}]\nmeasures:\n${measures.join('')}`,
    [`models/metrics/${name}.yaml`]: `kind: metric\nname: ${name}_metric\nmeasure: ${name}.total_amount\nts: ${name}.ts\ngranularity: day\n`,
  };
}

function rules(table: string, texts: readonly string[]): Files {
  return {
    [`dq/${table}.yaml`]: `depends_on: s.${table}\nrules:\n${texts.map((text) => `  - ${text}\n`).join('')}`,
  };
}

function unitTest(name: string, input: string, output: string): Files {
  return {
    [`tests/test_${name}.yaml`]: `test_${name}:
  model: s.last
  inputs: { s.first: [${input}] }
  outputs: { query: { partial: true, rows: [${output}] } }
`,
  };
}

function times<T>(amount: number, make: (index: number) => T): T[] {
  return Array.from({ length: amount }, (_, index) => make(index));
}

function merged(parts: readonly Files[]): Files {
  return Object.fromEntries(parts.flatMap(Object.entries));
}
