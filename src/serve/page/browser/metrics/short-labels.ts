const LONGEST_WHOLE = 24;
const KEPT_START = 16;
/** Around each place where a label parts from another. */
const KEPT = { before: 3, after: 7 };

/** Shortens long labels to their start and the places where they differ, so that no two come to look alike. */
export function shortLabels(labels: readonly string[]): string[] {
  const all = labels.map((label) => [...label]);
  return all.map((own) => {
    if (own.length <= LONGEST_WHOLE) return own.join('');
    const partings = all.filter((other) => other !== own).map((other) => sharedLength(own, other));
    const isKept = (index: number): boolean =>
      index < KEPT_START || partings.some((at) => index >= at - KEPT.before && index < at + KEPT.after);
    return own.map((character, index) => (isKept(index) ? character : isKept(index - 1) ? '…' : '')).join('');
  });
}

function sharedLength(own: readonly string[], other: readonly string[]): number {
  const index = own.findIndex((character, at) => character !== other[at]);
  return index < 0 ? own.length : index;
}
