import type { Progress } from '../../core/progress.ts';
import type { RunningStatement } from '../../core/trino/trino.ts';

const SLOW_MS = 10_000;

/** Names the model's first slow statement while it still runs, which is when Trino's page helps most. */
export function slowStatementNote(
  progress: Progress,
  model: string,
  slowMs: number = SLOW_MS,
): (statement: RunningStatement) => void {
  let isTold = false;
  return ({ queryId, link, stats }) => {
    if (isTold || (stats.elapsedTimeMillis ?? 0) < slowMs) return;
    isTold = true;
    progress.note(`${model} is taking over ${slowMs / 1000} s, in query ${queryId}:\n  ${link}`);
  };
}
