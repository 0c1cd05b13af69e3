import { distance } from 'fastest-levenshtein';

/** "1 model", "2,000 rows". */
export function count(amount: number | bigint, noun: string, plural: string = `${noun}s`): string {
  return `${amount.toLocaleString('en-US')} ${Number(amount) === 1 ? noun : plural}`;
}

/** "Did you mean x? " when one of `known` is a likely spelling of `typed`, otherwise empty. */
export function didYouMean(typed: string, known: Iterable<string>): string {
  const tolerance = Math.max(2, Math.floor(typed.length / 4));
  const [nearest] = [...known]
    .map((name) => ({ name, edits: distance(typed.toLowerCase(), name.toLowerCase()) }))
    .filter(({ edits }) => edits <= tolerance)
    .sort((a, b) => a.edits - b.edits);
  return nearest ? `Did you mean ${nearest.name}? ` : '';
}
