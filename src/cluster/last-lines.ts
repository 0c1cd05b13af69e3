/** The end of a log, without stack frames, which say nothing to a user. */
export function lastLines(log: string, limit: number = 8): string[] {
  return log
    .split('\n')
    .filter((line) => line.trim() !== '' && !/^\s+(at |\.\.\. \d+ more)/.test(line))
    .slice(-limit)
    .map((line) => line.slice(0, 300));
}
