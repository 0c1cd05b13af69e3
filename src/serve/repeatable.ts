import { tokensOf } from '../core/sql/lexer.ts';
import { tableKey } from '../core/sql/names.ts';
import { findReferences } from '../core/sql/references.ts';
import { nest } from '../core/sql/token-groups.ts';
import { isVolatile } from '../core/sql/volatile.ts';
import { OWNER_KEY } from '../engine/state/records.ts';
import type { Current } from './backend.ts';

/**
 * Whether `sql` must give the same rows until state changes. That holds only for tables that ldk itself loads,
 * while no command is loading any: a VIEW model follows its source, of which state knows nothing.
 */
export function isRepeatable(sql: string, { state }: Current): boolean {
  if (state.owner.get(OWNER_KEY)?.writing) return false;
  const tokens = tokensOf(sql);
  if (isVolatile(tokens)) return false;
  return findReferences(nest(tokens)).tables.every(
    ({ parts: [catalog = '', schema = '', table = ''] }) =>
      state.tables.get(tableKey({ catalog, schema, table }))?.type === 'table',
  );
}
