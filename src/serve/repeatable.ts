import { keywords } from '../core/sql/grammar.ts';
import { tokensOf } from '../core/sql/lexer.ts';
import { tableKey } from '../core/sql/names.ts';
import { findReferences } from '../core/sql/references.ts';
import { nest } from '../core/sql/token-groups.ts';
import { OWNER_KEY } from '../engine/state/records.ts';
import type { Current } from './backend.ts';

/** What can differ between two runs of a query over the same rows. TABLE stands for every table function. */
const VOLATILE = keywords(`
  CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP NOW RAND RANDOM SHUFFLE TABLE TABLESAMPLE UUID`);

/**
 * Whether `sql` must give the same rows until state changes. That holds only for tables that ldk itself loads,
 * while no command is loading any: a VIEW model follows its source, of which state knows nothing.
 */
export function isRepeatable(sql: string, { state }: Current): boolean {
  if (state.owner.get(OWNER_KEY)?.writing) return false;
  const tokens = tokensOf(sql);
  if (tokens.some(({ key }) => VOLATILE.has(key))) return false;
  return findReferences(nest(tokens)).tables.every(
    ({ parts: [catalog = '', schema = '', table = ''] }) =>
      state.tables.get(tableKey({ catalog, schema, table }))?.type === 'table',
  );
}
