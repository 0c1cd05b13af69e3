import type { Trino } from './trino.ts';

/**
 * Runs statements that give no rows, each once the one before it has finished, and none after a failure. A quick
 * one takes four requests, of which the first only registers it and the last only closes it, so those overlap.
 */
export async function runInTurn(trino: Trino, statements: readonly string[]): Promise<void> {
  const results: Promise<unknown>[] = [];
  let finished: Promise<void> = Promise.resolve();
  try {
    for (const statement of statements) {
      const turn = finished;
      finished = new Promise((resolve, reject) => {
        const session = trino.withSession({
          onAccepted: () => turn,
          onReply: ({ stats }) => stats.state === 'FINISHED' && resolve(),
        });
        results.push(session.query(statement).then(() => resolve(), reject));
      });
      // A failure is thrown by whichever is awaited first.
      finished.catch(() => {});
      await turn;
    }
    await finished;
  } finally {
    await Promise.all(results);
  }
}
