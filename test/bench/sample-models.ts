import type { Files } from './project.ts';

export const SOURCE = 'sources.bench.orders';
export const SOURCE_ROWS =
  'SELECT orderkey AS id, custkey AS customer, CAST(totalprice AS decimal(12, 2)) AS amount FROM tpch.tiny.orders';

export interface Sample {
  readonly files: Files;
  /** As `schema.table`. */
  readonly names: readonly string[];
}

/**
 * Chains of five: a table, a view, a table, a view and a table, each with two audits. A chain reads the source,
 * or the head of an earlier chain. The last model is a leaf, and `edit` changes its rows.
 */
export function sampleModels(prefix: string, size: number, edit: number = 0): Sample {
  const name = (index: number): string => `${prefix}_${Math.floor(index / 5) % 4}.m${index}`;
  const text = (index: number): string => {
    const parent = index % 5 === 0 ? Math.floor(index / 10) * 5 : index - 1;
    return `MODEL (
  name ${name(index)},
  kind ${(index % 5) % 2 === 0 ? 'FULL' : 'VIEW'},
  grain id,
  audits (not_null(columns := (id, amount)), unique_values(columns := (id)))
);
SELECT id, customer, CAST(amount + ${index === size - 1 ? edit : 1} AS DECIMAL(12, 2)) AS amount
FROM ${index === 0 ? SOURCE : name(parent)}
WHERE id % 101 <> ${index % 101};
`;
  };
  const indexes = Array.from({ length: size }, (_, index) => index);
  return {
    files: Object.fromEntries(indexes.map((index) => [`models/m${index}.sql`, text(index)])),
    names: indexes.map(name),
  };
}

const MACRO = `from sqlglot import exp
from sqlmesh import macro


@macro()
def with_fee(evaluator, amount: exp.Column, fee: int):
    return amount + fee
`;

/** The same models in DuckDB's dialect, each with a call of a Python macro. */
export function duckDbModels(prefix: string, size: number): Sample {
  const { files, names } = sampleModels(prefix, size);
  const models = Object.entries(files).map(([path, text]) => [
    path,
    text.replace(/CAST\(amount \+ (\d+) AS (.*?\))\)/, '@with_fee(amount, $1)::$2'),
  ]);
  return { files: { ...Object.fromEntries(models), 'macros/fees.py': MACRO }, names };
}

/** One table of 20 columns, and readers that each sum one. `edit` changes the column that the first five use. */
export function wideModels(schema: string, readers: number, edit: number = 0): Sample {
  const columns = Array.from({ length: 20 }, (_, index) => `id + ${index === 0 ? edit : index} AS c${index}`);
  const queries = [
    ['wide', `SELECT id, customer, ${columns.join(', ')} FROM ${SOURCE}`],
    ...Array.from({ length: readers }, (_, index) => [
      `r${index}`,
      `SELECT customer, sum(c${index < 5 ? 0 : 1 + (index % 19)}) AS total FROM ${schema}.wide GROUP BY customer`,
    ]),
  ];
  return {
    files: Object.fromEntries(
      queries.map(([name, query]) => [
        `models/${name}.sql`,
        `MODEL (name ${schema}.${name}, kind FULL);\n${query};\n`,
      ]),
    ),
    names: queries.map(([name]) => `${schema}.${name}`),
  };
}

export function sampleSeed(schema: string, rows: number): Sample {
  const line = (id: number): string =>
    `${id},customer ${id % 977},${(id % 9973) / 4},2026-0${1 + (id % 9)}-1${id % 10},${id % 3 === 0}\n`;
  const columns = 'id BIGINT, name VARCHAR, amount DECIMAL(12, 2), ordered DATE, paid BOOLEAN';
  return {
    files: {
      'seeds/orders.csv': `id,name,amount,ordered,paid\n${Array.from({ length: rows }, (_, id) => line(id)).join('')}`,
      'models/orders.sql': `MODEL (name ${schema}.orders, kind SEED (path '../seeds/orders.csv'), columns (${columns}));\n`,
    },
    names: [`${schema}.orders`],
  };
}
