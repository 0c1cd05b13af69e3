import { UserError } from '../../errors.ts';
import { sql } from '../../sql/fragment.ts';
import { repeatedKeys } from '../../sql/merge.ts';
import { quoteIdentifier } from '../../sql/quote.ts';
import type { Trino } from '../../trino/trino.ts';
import { didYouMean } from '../../words.ts';
import { listColumns } from '../fields.ts';
import { comparable } from '../source.ts';

/** A column beside a source's own, with each row's line or number. */
export const POSITION = 'ldk_position';

interface KeyedRows {
  /** What the user calls them. */
  readonly source: string;
  readonly select: string;
  readonly key: readonly string[];
  /** The user's names for the key's parts, where they differ. */
  readonly labels?: readonly string[];
  /** What `POSITION` counts, if the rows have it. */
  readonly counts?: 'lines' | 'rows';
}

/** Which of two rows should win is the user's to say. Keys are compared in their types, so 7 repeats 07. */
export async function refuseRepeatedKeys(trino: Trino, keyed: KeyedRows): Promise<void> {
  const { source, select, key, labels = key, counts } = keyed;
  const parts = key.map((name) => sql`${quoteIdentifier(name)}`);
  const { rows } = await trino.query(
    repeatedKeys(sql`(${select})`, parts, counts ? [`min(${POSITION}, 2)`] : []),
  );
  const repeats = rows.map(([times, ...rest]) => {
    const [first, second] = counts ? (rest.pop() as readonly bigint[]) : [];
    const where = counts ? `, first on ${counts} ${first} and ${second}` : '';
    return { second, text: `(${rest.map(String).join(', ')}) appears ${times} times${where}` };
  });
  if (!repeats[0]) return;
  throw new UserError(`${source} has the same (${labels.join(', ')}) more than once. Nothing was written.`, {
    place: counts === 'lines' ? { file: source, line: Number(repeats[0].second) } : undefined,
    details: repeats.map(({ text }) => text),
    fix: 'Keep one row for each key, or add columns to the key.',
  });
}

/** The column among `known` that the user means by `name`, as the `role` in `owner`. */
export function findColumn(name: string, known: readonly string[], owner: string, role: string): string {
  const found = known.find((column) => comparable(column) === comparable(name));
  if (found !== undefined) return found;
  throw new UserError(`${owner} has no column "${name}" to serve as ${role}.`, {
    details: [listColumns(known)],
    fix: `${didYouMean(name, known)}Name one of its columns.`,
  });
}
