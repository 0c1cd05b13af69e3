import { quoteTable } from '../core/sql/names.ts';
import { identifier, merged, printAggregate, printExpression, qualified } from './formulas.ts';
import type { Aggregate, Rollup, SemanticModel } from './layer.ts';

// What a rollup's table holds, and how that is read back.

type Value = Rollup['values'][number];

/** Later releases of Trino round a wide decimal's quotient to this many places. */
const EXACT_SCALE = 6;

export function isStorable(aggregate: Aggregate): boolean {
  const { function: name, distinct, window } = aggregate;
  return !window && (merged(aggregate, '') !== undefined || name === (distinct ? 'count' : 'avg'));
}

/** It must not depend on the types of the model's columns, since a plan needs it before it knows them. */
export function rollupQuery(model: SemanticModel, { dimensions, time, segments, values }: Rollup): string {
  const own = (column: string): string => qualified({ model: model.name, column });
  const inUtc = (column: string): string =>
    `at_timezone(CAST(${own(column)} AS timestamp(12) with time zone), 'UTC')`;
  const keys = [
    ...dimensions.map((column) => [own(column), column]),
    ...(time
      ? [[`CAST(date_trunc('${time.granularity}', ${inUtc(time.column)}) AS timestamp(6))`, time.column]]
      : []),
    ...segments.map(({ column, condition }) => [`(${printExpression(condition)})`, column]),
  ];
  const totals = values.flatMap(({ column, aggregate }) =>
    aggregate.function === 'avg'
      ? ['sum', 'count'].map((name) => [
          printAggregate({ ...aggregate, function: name }),
          `${column}_${name}`,
        ])
      : [[printAggregate(aggregate), column]],
  );
  return [
    'SELECT',
    [...keys, ...totals].map(([sql, name = '']) => `  ${sql} AS ${identifier(name)}`).join(',\n'),
    `FROM ${quoteTable(model.table)} AS ${identifier(model.name)}`,
    keys.length > 0 ? `GROUP BY ${keys.map((_, index) => index + 1).join(', ')}` : 'HAVING count(*) > 0',
  ].join('\n');
}

/** The items of a SELECT that gives the table's keys the types that they have in the model, and then its other columns. */
export function restoredColumns(
  model: SemanticModel,
  { dimensions, time, segments, values }: Rollup,
): string[] {
  const restored = (column: string, isCut: boolean): string => {
    const [name, type = ''] = [
      identifier(column),
      model.dimensions.find((each) => each.column === column)?.type,
    ];
    const value = isCut && type.endsWith('with time zone') ? `with_timezone(${name}, 'UTC')` : name;
    return `CAST(${value} AS ${type}) AS ${name}`;
  };
  const totals = values.flatMap(({ column, aggregate }) =>
    aggregate.function === 'avg' ? [`${column}_sum`, `${column}_count`] : [column],
  );
  return [
    ...dimensions.map((column) => restored(column, false)),
    ...(time ? [restored(time.column, true)] : []),
    ...[...segments.map(({ column }) => column), ...totals].map(identifier),
  ];
}

/** The aggregate over some rows of the table. `isOneRow`: whether a group has at most one. None, if it would not be exact. */
export function storedValue({ column, aggregate, type }: Value, isOneRow: boolean): string | undefined {
  const stored = (suffix: string = ''): string =>
    qualified({ model: aggregate.model, column: column + suffix });
  const value =
    aggregate.function === 'avg'
      ? average(`sum(${stored('_sum')})`, `sum(${stored('_count')})`, type)
      : (merged(aggregate, stored()) ?? (isOneRow ? `coalesce(max(${stored()}), 0)` : undefined));
  return value && `CAST(${value} AS ${type})`;
}

/** As `avg` does, it rounds a decimal once, and a half away from zero. Division alone may round twice. */
function average(sum: string, count: string, type: string): string | undefined {
  if (type === 'double') return `CAST(${sum} AS double) / ${count}`;
  const scale = Number(/^decimal\(\d+, ?(\d+)\)$/.exec(type)?.[1] ?? Infinity);
  if (scale > EXACT_SCALE) return undefined;
  const unit = `DECIMAL '${(10 ** -scale).toFixed(scale)}'`;
  const rest = `${sum} % (${count} * ${unit})`;
  return `(${sum} - ${rest}) / ${count} + IF(2 * abs(${rest}) >= ${count} * ${unit}, sign(${sum}) * ${unit}, 0)`;
}
