export interface Searchable {
  /** The full name. It is searched only for a word with a dot, since all may start alike. */
  readonly key: string;
  /** The name as people write it. */
  readonly name: string;
  /** Its last part. */
  readonly label: string;
}

/** Those that have every word, best first: the whole name, then the start of one, then any part. */
export function search<T extends Searchable>(items: readonly T[], text: string): T[] {
  const words = text.toLowerCase().match(/\S+/g) ?? [];
  return items
    .map((item) => ({ item, rank: words.reduce((sum, word) => sum + rankOf(item, word), 0) }))
    .filter(({ rank }) => Number.isFinite(rank))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}

function rankOf(item: Searchable, word: string): number {
  const key = item.key.toLowerCase();
  const name = item.name.toLowerCase();
  const label = item.label.toLowerCase();
  const rank = [
    [key, name, label].includes(word),
    label.startsWith(word),
    label.includes(word),
    name.includes(word) || (word.includes('.') && key.includes(word)),
  ].indexOf(true);
  return rank < 0 ? Number.POSITIVE_INFINITY : rank;
}
