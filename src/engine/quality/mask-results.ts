import type { Config } from '../../project/config/config.ts';
import { maskFor } from '../../project/secrets.ts';
import type { QualityResult } from './result.ts';

/** Results go to state, and Trino's errors and sample rows can repeat a variable that is a secret. */
export function maskResults(results: readonly QualityResult[], { variables }: Config): QualityResult[] {
  const mask = maskFor([...variables.values()]);
  return results.map(({ message, sample, statistics, ...result }) => ({
    ...result,
    message: mask(message),
    ...(sample && {
      sample: { ...sample, rows: sample.rows.map((row) => row.map((cell) => cell && mask(cell))) },
    }),
    ...(statistics && {
      statistics: { ...statistics, ...(statistics.frequent && { frequent: mask(statistics.frequent) }) },
    }),
  }));
}
