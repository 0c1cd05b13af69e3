import { groupBy } from './collections.ts';

/**
 * Gives a function that finds the items all of whose words are in a text. Each is filed under its rarest word, so
 * a search looks at few of them. An item with no word is never found.
 */
export function wordIndex<Item>(texts: ReadonlyMap<Item, string>): (text: string) => Item[] {
  const entries = [...texts].map(([item, text]) => ({ item, words: [...wordsOf(text)] }));
  const counts = new Map<string, number>();
  for (const word of entries.flatMap(({ words }) => words)) counts.set(word, (counts.get(word) ?? 0) + 1);
  const countOf = (word: string): number => counts.get(word) ?? 0;
  const byRarest = groupBy(entries, ({ words }) => words.toSorted((a, b) => countOf(a) - countOf(b))[0]);
  return (text) => {
    const present = wordsOf(text);
    return [...present]
      .flatMap((word) => byRarest.get(word) ?? [])
      .filter(({ words }) => words.every((word) => present.has(word)))
      .map(({ item }) => item);
  };
}

function wordsOf(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/[\p{L}\p{N}_]+/gu));
}
