import { sql } from '../../../core/sql/fragment.ts';
import type { Tokens } from '../../../core/sql/lexer.ts';
import { mergeByKey } from '../../../core/sql/merge.ts';
import { toSql } from '../../../core/sql/print.ts';
import { isName, nameOf } from '../../../core/sql/tokens.ts';
import type { UniqueKeyKind } from '../model.ts';
import { type Batch, insertRows, rowsAfter, selectRows, type Write } from '../write/batch.ts';
import { keyParts, keysMatch } from '../write/keys.ts';
import { writeFull } from './full.ts';

/** The batch updates the rows whose keys it has, and adds the rest. */
export function writeUniqueKey(batch: Batch, kind: UniqueKeyKind): Write {
  const key = keyParts(batch, kind.uniqueKey);
  const uniqueKey = key.map(({ on }) => on('source'));
  if (batch.past === 'restated') return { ...writeFull(batch), uniqueKey };
  if (batch.past === 'empty') return { commit: insertRows(batch), preview: selectRows(batch), uniqueKey };
  const sameKey = keysMatch(key, 'target', 'source');
  const filter = kind.mergeFilter ? sql` AND (${toSql(batch.render(kind.mergeFilter))})` : '';
  const whenMatched = kind.whenMatched && toSql(withBareAssignments(batch.render(kind.whenMatched)));
  const statement = mergeByKey({ ...batch, on: sql`${sameKey}${filter}` }, whenMatched);
  const preview = rowsAfter(batch, sql`SELECT true AS ldk_marker, * FROM ${batch.rows}`, sameKey);
  return {
    commit: { statement, rows: batch.rows },
    preview: kind.whenMatched || kind.mergeFilter ? undefined : preview,
    uniqueKey,
  };
}

/** Projects write `SET target.a = …`, and Trino takes only `SET a = …`. */
function withBareAssignments(tokens: Tokens): Tokens {
  let depth = 0;
  const qualifiers = new Set<number>();
  for (const [index, token] of tokens.entries()) {
    if (token.key === '(' || token.key === '[') depth += 1;
    if (token.key === ')' || token.key === ']') depth -= 1;
    const startsAssignment = depth === 0 && ['SET', ','].includes(tokens[index - 1]?.key ?? '');
    if (startsAssignment && isName(token) && nameOf(token) === 'target' && tokens[index + 1]?.key === '.') {
      qualifiers.add(index).add(index + 1);
    }
  }
  return tokens.filter((_, index) => !qualifiers.has(index));
}
