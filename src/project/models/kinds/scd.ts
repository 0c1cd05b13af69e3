import { joinSql, type Sql, sql } from '../../../core/sql/fragment.ts';
import { type Column, quoteColumns, quoteTable } from '../../../core/sql/names.ts';
import { quoteIdentifier } from '../../../core/sql/quote.ts';
import { icebergType } from '../../../core/sql/types.ts';
import type { ScdKind } from '../model.ts';
import { type Batch, replaceWith, type Write } from '../write/batch.ts';
import { keyParts, keysMatch } from '../write/keys.ts';
import { timestampLiteral } from '../write/time-column.ts';

/** Slowly changing dimension, type 2: the batch closes the versions that it changes, and opens new ones. */
export function writeScd(batch: Batch, kind: ScdKind): Write {
  const next = nextContents(batch, kind);
  const shown = [...batch.columns, { name: kind.validFrom }, { name: kind.validTo }];
  return {
    commit: replaceWith(batch, next),
    preview: sql`SELECT ${quoteColumns(shown)} FROM (${next})`,
    uniqueKey: keyParts(batch, kind.uniqueKey).map(({ on }) => on('source')),
  };
}

/** Every old version, closed if it ends now, and then the new versions. */
function nextContents(batch: Batch, kind: ScdKind): Sql {
  const [validFrom, validTo] = [quoteIdentifier(kind.validFrom), quoteIdentifier(kind.validTo)];
  const key = keyParts(batch, kind.uniqueKey);
  const sameKey = keysMatch(key, 'target', 'source');
  const { seenAt, missedAt, changedAt, firstFrom, returnedAt } = versionTimes(batch, kind);
  // An earlier window, read again, knows nothing of what has happened to a key since.
  const isNews = batch.isOvertaken ? `${seenAt} > coalesce(target.${validTo}, target.${validFrom})` : 'true';
  const changed = sql`(${hasChanged(batch, kind)} AND ${isNews})`;
  const closedAt = sql`CASE
    WHEN target.${validTo} IS NOT NULL THEN target.${validTo}
    WHEN source.ldk_present IS NULL THEN ${kind.invalidateHardDeletes && !batch.isOvertaken ? missedAt : 'NULL'}
    WHEN ${changed} THEN ${changedAt} END`;
  const openedAt = sql`CASE
    WHEN target.ldk_position IS NULL THEN ${firstFrom}
    WHEN target.${validTo} IS NULL THEN ${changedAt}
    ELSE ${returnedAt} END`;
  const isQueried = (column: Column): boolean => batch.columns.some(({ name }) => name === column.name);
  const oldRow = (column: Column): Sql | string => {
    if (column.name === kind.validTo) return closedAt;
    const name = quoteColumns([column]);
    // A version that stays open has its NULLs filled, so that an added column gets values, as in SQLMesh.
    return isQueried(column)
      ? sql`coalesce(target.${name}, IF(target.${validTo} IS NULL AND NOT (${changed}), source.${name}))`
      : `target.${name}`;
  };
  const newRow = (column: Column): Sql | string => {
    if (column.name === kind.validFrom) return openedAt;
    return isQueried(column) ? `source.${quoteColumns([column])}` : 'NULL';
  };
  const select = (cell: (column: Column) => Sql | string): Sql =>
    joinSql(
      batch.stored.map((column) => sql`CAST(${cell(column)} AS ${column.type}) AS ${quoteColumns([column])}`),
      ', ',
    );
  const history = sql`(SELECT * FROM ${quoteTable(batch.target)}${batch.past === 'restated' ? ' WHERE false' : ''})`;
  const source = sql`(SELECT *, true AS ldk_present FROM ${batch.rows})`;
  const latest = sql`(SELECT * FROM (
    SELECT *, row_number() OVER (
      PARTITION BY ${joinSql(
        key.map(({ on }) => on('target')),
        ', ',
      )}
      ORDER BY ${validTo} DESC NULLS FIRST, ${validFrom} DESC) AS ldk_position
    FROM ${history} AS target) WHERE ldk_position = 1)`;
  return sql`SELECT ${select(oldRow)}
FROM ${history} AS target LEFT JOIN ${source} AS source ON ${sameKey}
UNION ALL
SELECT ${select(newRow)}
FROM ${source} AS source LEFT JOIN ${latest} AS target ON ${sameKey}
WHERE target.ldk_position IS NULL OR (target.${validTo} IS NOT NULL AND ${isNews}) OR ${changed}`;
}

function hasChanged(batch: Batch, kind: ScdKind): Sql {
  if (kind.name === 'SCD_TYPE_2_BY_TIME') {
    const updatedAt = quoteIdentifier(kind.updatedAt ?? '');
    return sql`coalesce(source.${updatedAt} > target.${updatedAt}, source.${updatedAt} IS NOT NULL)
      AND source.${updatedAt} IS NOT NULL`;
  }
  const watched =
    kind.watched === '*' || kind.watched === undefined
      ? batch.columns.map((column) => ({ on: (alias: string) => sql`${alias}.${quoteColumns([column])}` }))
      : keyParts(batch, kind.watched);
  return sql`(${joinSql(
    watched.map(({ on }) => sql`${on('source')} IS DISTINCT FROM ${on('target')}`),
    ' OR ',
  )})`;
}

/** When versions begin and end, as SQL over `source` and the key's latest version, `target`. */
function versionTimes(
  batch: Batch,
  kind: ScdKind,
): Record<'seenAt' | 'missedAt' | 'changedAt' | 'firstFrom' | 'returnedAt', string> {
  const type = icebergType(kind.timeType);
  const at = (time: number): string => `CAST(${timestampLiteral(time, type)} AS ${type})`;
  const now = at(batch.observedAt);
  const updatedAt =
    kind.updatedAt && `coalesce(CAST(source.${quoteIdentifier(kind.updatedAt)} AS ${type}), ${now})`;
  const seenAt = updatedAt || now;
  const byColumn = kind.name === 'SCD_TYPE_2_BY_COLUMN';
  const startsNow = byColumn && (kind.executionTimeAsValidFrom || batch.past === 'loaded');
  // A version never ends before it began, whatever the source's clock says.
  const ending = (time: string): string =>
    `greatest(${time}, coalesce(target.${quoteIdentifier(kind.validFrom)}, ${time}))`;
  return {
    seenAt,
    missedAt: ending(now),
    changedAt: ending(seenAt),
    firstFrom: kind.updatedAtAsValidFrom || startsNow ? seenAt : at(0),
    returnedAt: `greatest(${seenAt}, target.${quoteIdentifier(kind.validTo)})`,
  };
}
