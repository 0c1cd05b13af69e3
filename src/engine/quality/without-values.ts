import { digest } from '../../core/digest.ts';
import type { QualityResult } from './result.ts';

/** The figures of a profile that are some row's value. */
const VALUE_FIGURES = ['frequent', 'min', 'max'];
/** Messages that go on to quote a value, or an error of Trino's, which may. */
const QUOTING = /^(could not run): .*|^(.*? is) (?!NULL,).*, not a number$/s;

/** A result with its verdict and its measurement, and none of the values in the table. */
export function withoutValues({ sample, statistics, ...result }: QualityResult): QualityResult {
  const { status, message, value } = result;
  const figures = Object.entries(statistics ?? {}).filter(([name]) => !VALUE_FIGURES.includes(name));
  const namesGroups = status === 'fail' || status === 'warn';
  return {
    ...result,
    message: message.replace(
      QUOTING,
      (_, failure?: string, call?: string) => failure ?? `${call} not a number`,
    ),
    ...(statistics && { statistics: Object.fromEntries(figures) }),
    ...(value?.startsWith('[') && {
      value: groupsDigest(value),
      message: namesGroups ? 'the groups are not as the rule requires' : message,
    }),
  };
}

/** Enough to tell whether the groups of a `group evolution` rule have changed. */
export function groupsDigest(names: string): string {
  return `#${digest(names)}`;
}
