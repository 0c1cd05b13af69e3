import { UserError } from '../../../core/errors.ts';
import { joinSql, type Sql, type SqlTemplate, sql } from '../../../core/sql/fragment.ts';
import { type Column, quoteColumns, quoteTable } from '../../../core/sql/names.ts';
import { quoteIdentifier } from '../../../core/sql/quote.ts';
import { icebergType } from '../../../core/sql/types.ts';
import { asType } from '../header/columns.ts';
import {
  asExpressions,
  INCREMENTAL_OPTIONS,
  type IncrementalOptions,
  readHistoryKeeping,
} from '../header/incremental.ts';
import { optional, type Properties, required } from '../header/properties.ts';
import { asColumnName, asFlag, type Value } from '../header/value.ts';
import { type Batch, replaceWith, type Write } from '../write/batch.ts';
import { keysMatch } from '../write/keys.ts';
import { timestampLiteral } from '../write/time-column.ts';
import type { KindRules, ModelKind } from './model-kind.ts';

interface ScdKind extends IncrementalOptions {
  readonly name: 'SCD_TYPE_2_BY_TIME' | 'SCD_TYPE_2_BY_COLUMN';
  readonly uniqueKey: readonly SqlTemplate[];
  readonly validFrom: string;
  readonly validTo: string;
  readonly timeType: string;
  readonly invalidateHardDeletes: boolean;
  /** Always set for BY_TIME; for BY_COLUMN only when the model names one. */
  readonly updatedAt?: string;
  readonly updatedAtAsValidFrom: boolean;
  /** BY_COLUMN only: the columns or expressions whose change opens a version. */
  readonly watched?: readonly SqlTemplate[] | '*';
  readonly executionTimeAsValidFrom: boolean;
}

const OPTIONS = [
  ...INCREMENTAL_OPTIONS,
  'unique_key',
  'valid_from_name',
  'valid_to_name',
  'time_data_type',
  'invalidate_hard_deletes',
  'updated_at_name',
];

export const scdByTime: ModelKind<ScdKind> = {
  name: 'SCD_TYPE_2_BY_TIME',
  alias: 'SCD_TYPE_2',
  options: [...OPTIONS, 'updated_at_as_valid_from'],
  read: (options, owner) => readScd('SCD_TYPE_2_BY_TIME', options, owner),
  rules: scdRules,
};

export const scdByColumn: ModelKind<ScdKind> = {
  name: 'SCD_TYPE_2_BY_COLUMN',
  options: [...OPTIONS, 'columns', 'execution_time_as_valid_from'],
  read: (options, owner) => readScd('SCD_TYPE_2_BY_COLUMN', options, owner),
  rules: scdRules,
};

function scdRules(kind: ScdKind): KindRules {
  const { uniqueKey, watched, updatedAt, validFrom, validTo } = kind;
  return {
    columns: {
      named: updatedAt === undefined ? {} : { updated_at_name: updatedAt },
      expressions: { unique_key: uniqueKey, 'The kind': typeof watched === 'object' ? watched : [] },
      added: [validFrom, validTo].map((name) => ({ name, type: kind.timeType })),
    },
    // An earlier window would record old values as the newest version.
    schedule: { hasWindow: true, due: 'later', hasIndependentWindows: false, reloadsAfterGap: false },
    write: {
      type: 'batches',
      forBatch: (batch) => writeScd(batch, kind),
      replacesTable: true,
      hasPreview: true,
    },
    history: {
      isKept: true,
      isLostOnReload: true,
      isCumulative: false,
      accumulates: false,
      key: uniqueKey,
      rowMeaning: `SCD ${validFrom} ${validTo}`,
    },
  };
}

function readScd(name: ScdKind['name'], options: Properties, owner: Value): ScdKind {
  const byTime = name === 'SCD_TYPE_2_BY_TIME';
  const watched = byTime ? undefined : asExpressions(required(options, 'columns', owner));
  const kind = {
    name,
    ...readHistoryKeeping(options, owner),
    disableRestatement: optional(options, 'disable_restatement', asFlag) ?? true,
    uniqueKey: asExpressions(required(options, 'unique_key', owner)),
    validFrom: optional(options, 'valid_from_name', asColumnName) ?? 'valid_from',
    validTo: optional(options, 'valid_to_name', asColumnName) ?? 'valid_to',
    timeType: optional(options, 'time_data_type', asType) ?? 'timestamp(3)',
    invalidateHardDeletes: optional(options, 'invalidate_hard_deletes', asFlag) ?? false,
    updatedAt: optional(options, 'updated_at_name', asColumnName) ?? (byTime ? 'updated_at' : undefined),
    updatedAtAsValidFrom: optional(options, 'updated_at_as_valid_from', asFlag) ?? false,
    watched: watched?.some(({ text }) => text === '*') ? ('*' as const) : watched,
    executionTimeAsValidFrom: optional(options, 'execution_time_as_valid_from', asFlag) ?? false,
  };
  if (kind.validFrom === kind.validTo) {
    throw new UserError(`valid_from_name and valid_to_name are both ${kind.validTo}.`, {
      code: 'model',
      place: owner.place,
      fix: 'Give them different names.',
    });
  }
  return kind;
}

/** Slowly changing dimension, type 2: the batch closes the versions that it changes, and opens new ones. */
function writeScd(batch: Batch, kind: ScdKind): Write {
  const next = nextContents(batch, kind);
  const shown = [...batch.columns, { name: kind.validFrom }, { name: kind.validTo }];
  return {
    commit: replaceWith(batch, next),
    preview: sql`SELECT ${quoteColumns(shown)} FROM (${next})`,
    uniqueKey: batch.keyParts(kind.uniqueKey).map(({ on }) => on('source')),
  };
}

/** Every old version, closed if it ends now, and then the new versions. */
function nextContents(batch: Batch, kind: ScdKind): Sql {
  const [validFrom, validTo] = [quoteIdentifier(kind.validFrom), quoteIdentifier(kind.validTo)];
  const key = batch.keyParts(kind.uniqueKey);
  const sameKey = keysMatch(key, 'target', 'source');
  const { seenAt, missedAt, changedAt, firstFrom, returnedAt } = versionTimes(batch, kind);
  // An earlier window, read again, knows nothing of what has happened to a key since.
  const isNews = batch.isOvertaken ? `${seenAt} > coalesce(target.${validTo}, target.${validFrom})` : 'true';
  // Every column asks for it, and it may name every column. LATERAL would refuse a subquery in it.
  const compared = sql`CROSS JOIN UNNEST(ARRAY[${hasChanged(batch, kind)} AND ${isNews}]) AS compared (ldk_changed)`;
  const changed = 'compared.ldk_changed';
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
${compared}
UNION ALL
SELECT ${select(newRow)}
FROM ${source} AS source LEFT JOIN ${latest} AS target ON ${sameKey}
${compared}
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
      : batch.keyParts(kind.watched);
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
