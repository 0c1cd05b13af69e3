import { type Column, quoteColumns } from '../../../core/sql/names.ts';
import { quoteIdentifier } from '../../../core/sql/quote.ts';

/** The part that each column of a type 2 table plays. Any other column is kept as it is. */
export interface Dimension {
  readonly columns: readonly Column[];
  readonly surrogateKey: string;
  readonly activeFrom: string;
  readonly activeTo: string;
  readonly ids: readonly string[];
  readonly values: readonly string[];
  /** The values whose change starts a version. */
  readonly tracked: readonly string[];
  /** SQL for the `activeTo` of a version that has not ended. */
  readonly openEnd: string;
}

/**
 * Every version after the load. `old` and `fresh` are queries that give all of the dimension's columns.
 *
 * A model's SCD kind takes one row for each id, as of now. Here an id may bring several changes, and late ones,
 * so its whole timeline is drawn again:
 * 1. A fresh row for the same moment as an old version corrects it, and takes over its other columns.
 * 2. A version whose tracked values equal those before it is no change, and goes.
 * 3. Each version ends where the next begins.
 * An id that has no fresh row is left exactly as it was.
 */
export function selectVersions(dimension: Dimension, old: string | undefined, fresh: string): string {
  const { columns, ids, values, tracked, openEnd } = dimension;
  const [from, to] = [dimension.activeFrom, dimension.activeTo].map(quoteIdentifier);
  const id = ids.map(quoteIdentifier).join(', ');
  const timeline = `(PARTITION BY ${id} ORDER BY ${from})`;
  const moment = `PARTITION BY ${id}, ${from}`;
  const corrected = columns.map(({ name }) => {
    const cell = quoteIdentifier(name);
    const isFromSource = values.includes(name) || ids.includes(name) || name === dimension.activeFrom;
    return isFromSource
      ? cell
      : `IF(ldk_fresh, first_value(${cell}) OVER (${moment} ORDER BY ldk_fresh), ${cell}) AS ${cell}`;
  });
  const differences = tracked
    .map(quoteIdentifier)
    .map((cell) => `${cell} IS DISTINCT FROM lag(${cell}) OVER ${timeline}`);
  const ended = columns.map(({ name }) =>
    name === dimension.activeTo
      ? `IF(ldk_touched, coalesce(lead(${from}) OVER ${timeline}, ${openEnd}), ${to}) AS ${to}`
      : quoteIdentifier(name),
  );
  const names = quoteColumns(columns);
  return `SELECT ${ended.join(', ')} FROM (
  SELECT *, ${[`row_number() OVER ${timeline} = 1`, ...differences].join(' OR ')} AS ldk_changed FROM (
    SELECT ${corrected.join(', ')}, ldk_fresh,
      bool_or(ldk_fresh) OVER (PARTITION BY ${id}) AS ldk_touched, bool_or(ldk_fresh) OVER (${moment}) AS ldk_corrected
    FROM (SELECT ${names}, true AS ldk_fresh FROM (${fresh})${old ? ` UNION ALL SELECT ${names}, false FROM (${old})` : ''})
  ) WHERE ldk_fresh OR NOT ldk_corrected
) WHERE ldk_changed OR NOT ldk_touched`;
}
