/**
 * Like `Promise.all` over a `map`, with at most `limit` under way. The results are in the order of `items`.
 * After a failure it starts no more, waits for those under way, and throws the failure of the earliest item.
 */
export async function mapAtOnce<Item, Result>(
  items: readonly Item[],
  limit: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const failures = new Map<number, unknown>();
  const queue = items.entries();
  const drain = async (): Promise<void> => {
    for (const [index, item] of queue) {
      if (failures.size > 0) return;
      try {
        results[index] = await work(item);
      } catch (error) {
        failures.set(index, error);
      }
    }
  };
  await Promise.all(Array.from({ length: limit }, drain));
  if (failures.size > 0) throw failures.get(Math.min(...failures.keys()));
  return results;
}
