import { UserError } from '../../errors.ts';
import type { Model, PartitionField } from '../../project/model.ts';
import type { Column } from '../../sql/names.ts';
import { quoteIdentifier, quoteString } from '../../sql/quote.ts';

interface TypedField extends PartitionField {
  readonly type: string;
}

/** The model's partitioning, led by its time column unless it names that itself. */
export function partitionFields(
  { kind, partitionedBy, physicalProperties }: Model,
  columns: readonly Column[],
): TypedField[] {
  const typeOf = (column: string): string => columns.find(({ name }) => name === column)?.type ?? '';
  const declared = partitionedBy.map((field) => ({ ...field, type: typeOf(field.column) }));
  if (kind.name !== 'INCREMENTAL_BY_TIME_RANGE' || !kind.partitionByTimeColumn) return declared;
  if ('partitioning' in physicalProperties || declared.some(({ column }) => column === kind.timeColumn))
    return declared;
  const type = typeOf(kind.timeColumn);
  // A raw timestamp would make a partition of every row.
  return [{ column: kind.timeColumn, transform: isTimestamp(type) ? 'day' : 'identity', type }, ...declared];
}

/** ` WITH (…)`, or nothing. */
export function tableOptions(model: Model, columns: readonly Column[]): string {
  const fields = partitionFields(model, columns).map((field) =>
    quoteString(fieldText(field, quoteIdentifier)),
  );
  const options = [
    ...(fields.length > 0 ? [`partitioning = ARRAY[${fields.join(', ')}]`] : []),
    ...Object.entries(model.physicalProperties).map(([name, value]) => `${quoteIdentifier(name)} = ${value}`),
  ];
  return options.length > 0 ? ` WITH (${options.join(', ')})` : '';
}

/** SQL whose value tells a field's partitions apart. Trino has none for buckets: see `bucketCount`. */
export function partitionValue(
  { column, transform, size, type }: TypedField,
  qualifier: string = '',
): string {
  const value = qualifier + quoteIdentifier(column);
  if (transform === 'identity') return value;
  if (transform === 'bucket') return '0';
  if (transform !== 'truncate') return `date_trunc('${transform}', ${value})`;
  if (type === 'varchar' || type === 'varbinary') return `substr(${value}, 1, ${size})`;
  const scale = /^decimal\(\d+, ?(\d+)\)$/.exec(type)?.[1];
  const width = scale
    ? `(${size} * DECIMAL '${(10 ** -Number(scale)).toFixed(Number(scale))}')`
    : String(size);
  return `(${value} - (${value} % ${width} + ${width}) % ${width})`;
}

export function bucketCount(fields: readonly PartitionField[]): number {
  return fields.reduce(
    (product, { transform, size = 1 }) => product * (transform === 'bucket' ? size : 1),
    1,
  );
}

export function rawTimestampField(fields: readonly TypedField[]): TypedField | undefined {
  return fields.find(({ transform, type }) => transform === 'identity' && isTimestamp(type));
}

export function isTimestamp(type: string): boolean {
  return type.startsWith('timestamp');
}

export function tooManyPartitions(model: Model, columns: readonly Column[], limit: number): UserError {
  const fields = partitionFields(model, columns);
  const raw = rawTimestampField(fields)?.column;
  const by = fields.map((field) => fieldText(field, String)).join(', ') || 'physical_properties';
  return new UserError(
    `${model.key} is partitioned by ${by}, which makes more than the ${limit} partitions that Iceberg writes at once.`,
    {
      place: model.place,
      fix: raw
        ? `Each distinct timestamp is a partition. Use partitioned_by (day(${raw})) instead.`
        : 'Partition more coarsely, such as by month(…) or bucket(…), or raise the catalog property iceberg.max-partitions-per-writer here and in production.',
    },
  );
}

function fieldText({ column, transform, size }: PartitionField, quote: (name: string) => string): string {
  if (transform === 'identity') return quote(column);
  return `${transform}(${quote(column)}${size === undefined ? '' : `, ${size}`})`;
}
