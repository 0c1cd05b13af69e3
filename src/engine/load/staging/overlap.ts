/** Sends each item while the next is being made. It ends only when nothing is under way any more. */
export async function sendOverlapped<T>(
  items: AsyncIterable<T>,
  send: (item: T) => Promise<unknown>,
): Promise<void> {
  let sending: Promise<unknown> = Promise.resolve();
  try {
    for await (const item of items) {
      await sending;
      sending = send(item);
      // Its failure is awaited in the next round, and must not count as unhandled until then.
      sending.catch(() => {});
    }
  } catch (error) {
    await sending.catch(() => {});
    throw error;
  }
  await sending;
}
