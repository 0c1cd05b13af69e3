import { isNumberType } from '../core/sql/types.ts';
import { isTimeType } from '../semantic/layer.ts';

export type LogicalType = 'number' | 'time' | 'boolean' | 'string';

/** How a client filters on a value of this Trino type. */
export function logicalType(type: string): LogicalType {
  if (isNumberType(type)) return 'number';
  if (isTimeType(type)) return 'time';
  return type === 'boolean' ? 'boolean' : 'string';
}
