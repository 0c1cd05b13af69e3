import { type Sql, sql } from '../../../core/sql/fragment.ts';
import { type Tokens, tokensOf } from '../../../core/sql/lexer.ts';
import type { Column } from '../../../core/sql/names.ts';
import { quoteIdentifier, quoteString } from '../../../core/sql/quote.ts';
import { nameOf, unquote } from '../../../core/sql/tokens.ts';
import type { Model, PartitionField } from '../model.ts';

export interface TypedField extends PartitionField {
  readonly type: string;
}

/** The model's partitioning, led by its time column unless it names that itself. */
export function partitionFields(
  { kind, partitionedBy, physicalProperties }: Model,
  columns: readonly Column[],
): TypedField[] {
  const typeOf = (column: string): string => columns.find(({ name }) => name === column)?.type ?? '';
  const declared = partitionedBy.map((field) => ({ ...field, type: typeOf(field.column) }));
  if (!('timeColumn' in kind) || !kind.partitionByTimeColumn) return declared;
  if ('partitioning' in physicalProperties || declared.some(({ column }) => column === kind.timeColumn))
    return declared;
  const type = typeOf(kind.timeColumn);
  // A raw timestamp would make a partition of every row.
  return [{ column: kind.timeColumn, transform: isTimestamp(type) ? 'day' : 'identity', type }, ...declared];
}

/** The partitioning of the model's table, which `physical_properties` may give in Trino's own words. */
export function storedFields(model: Model, columns: readonly Column[]): TypedField[] {
  const { partitioning } = model.physicalProperties;
  return partitioning ? parsePartitioning(tokensOf(partitioning), columns) : partitionFields(model, columns);
}

const TRANSFORMS = ['identity', 'year', 'month', 'day', 'hour', 'bucket', 'truncate'] as const;

/** Reads `ARRAY['day(ts)', 'bucket(id, 8)']`, and leaves out a field that is not made from one of `columns`. */
export function parsePartitioning(list: Tokens, columns: readonly Column[]): TypedField[] {
  return list
    .filter(({ kind }) => kind === 'string')
    .flatMap((text) => {
      const [first, , argument, , size] = tokensOf(unquote(text));
      const transform = TRANSFORMS.find((each) => each === (first && argument ? nameOf(first) : 'identity'));
      const source = argument ?? first;
      const column = source && columns.find(({ name }) => name === nameOf(source));
      if (!transform || !column) return [];
      return { column: column.name, type: column.type, transform, ...(size && { size: Number(size.text) }) };
    });
}

/** Those fields whose partition a query can name. Trino has no function for a row's bucket. */
export function valueFields(model: Model, columns: readonly Column[]): TypedField[] {
  return partitionFields(model, columns).filter(({ transform }) => transform !== 'bucket');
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

/** SQL whose value tells a field's partitions apart. All buckets count as one. */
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

/** A query for the number of partitions that `rows` fill, if every bucket gets a row. */
export function countPartitions(fields: readonly TypedField[], rows: Sql): Sql {
  const values = fields.map((field) => partitionValue(field));
  return sql`SELECT least(count(*), count(DISTINCT ROW(${values.join(', ')})) * ${String(bucketCount(fields))}) FROM ${rows}`;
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

export function partitioningText(fields: readonly PartitionField[]): string {
  return fields.map((field) => fieldText(field, String)).join(', ') || 'physical_properties';
}

function fieldText({ column, transform, size }: PartitionField, quote: (name: string) => string): string {
  if (transform === 'identity') return quote(column);
  return `${transform}(${quote(column)}${size === undefined ? '' : `, ${size}`})`;
}
