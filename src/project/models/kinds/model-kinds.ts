import type { IncrementalOptions, Kind, Model, ScdKind } from '../model.ts';

/** Incremental kinds load a window at a time; the others are evaluated whole. */
export function isIncremental(kind: Kind): kind is Extract<Kind, IncrementalOptions> {
  return 'lookback' in kind;
}

export function isScd(kind: Kind): kind is ScdKind {
  return kind.name === 'SCD_TYPE_2_BY_TIME' || kind.name === 'SCD_TYPE_2_BY_COLUMN';
}

/** Whether the model holds rows of its own. */
export function isMaterialized(kind: Kind): boolean {
  return kind.name !== 'VIEW' && kind.name !== 'EMBEDDED';
}

/** Whether its table may hold rows that the source can no longer give back. */
export function keepsHistory(kind: Kind): boolean {
  return isScd(kind) || kind.name === 'INCREMENTAL_BY_PARTITION' || (isIncremental(kind) && kind.forwardOnly);
}

/** Whether a batch may add to the rows that it matches, so that a second load of it would count twice. */
export function accumulates(kind: Kind): boolean {
  return kind.name === 'INCREMENTAL_BY_UNIQUE_KEY' && kind.whenMatched !== undefined;
}

/** Whether time that it holds can be loaded again, unasked, without doubling rows or rewriting history. */
export function canReload(kind: Kind): boolean {
  if (!isIncremental(kind)) return true;
  if (kind.disableRestatement || accumulates(kind)) return false;
  return kind.name === 'INCREMENTAL_BY_PARTITION' || !keepsHistory(kind);
}

/** Whether a new table may take the place of such a load. */
export function canRebuild(kind: Kind): boolean {
  return isIncremental(kind) && accumulates(kind) && !kind.disableRestatement && !kind.forwardOnly;
}

/** Whether rows written under `before` mean the same under `after`, so that `after` can add to them. */
export function continuesHistory(before: Model, after: Model): boolean {
  return keepsHistory(after.kind) && rowMeaning(before.kind) === rowMeaning(after.kind);
}

function rowMeaning(kind: Kind): string {
  if (isScd(kind)) return `SCD ${kind.validFrom} ${kind.validTo}`;
  if (kind.name === 'INCREMENTAL_BY_TIME_RANGE') return `${kind.name} ${kind.timeColumn} ${kind.timeFormat}`;
  return kind.name;
}
