import { UserError } from '../../../core/errors.ts';
import { didYouMean } from '../../../core/words.ts';
import type { LinterConfig } from '../../../project/config/config.ts';
import type { OwnRules } from '../../../project/python/translation.ts';
import { RULES } from './rules.ts';

export type LintLevel = 'error' | 'warning';

/** The rules to run, each with its level. */
export type LintLevels = ReadonlyMap<string, LintLevel>;

/** Vulcan's rule about the platform's user name. It may be listed, and nothing local can answer it. */
export const PLATFORM_RULE = 'nomissingdataosusername';

/** The rules whose findings are faults in any project, whatever its taste. */
export const BASIC_RULES: readonly string[] = ['ambiguousorinvalidcolumn', 'noambiguousprojections'];

/** Whether or not the linter is enabled. A rule that is named wins over an `ALL` in another list. */
export function lintLevels(
  { rules, warnRules, ignoredRules, place }: LinterConfig,
  ownRules: OwnRules = {},
): LintLevels {
  const names = Object.keys({ ...RULES, ...ownRules });
  const known = [...names, PLATFORM_RULE, 'all'];
  const listed = [rules, warnRules, ignoredRules].flatMap((list) => [...new Set(list)]);
  for (const [index, name] of listed.entries()) {
    if (!known.includes(name)) {
      throw new UserError(`The linter has no rule ${name}.`, {
        code: 'config',
        fix: `${didYouMean(name, known)}The rules are ${names.join(', ')}.`,
        place,
      });
    }
    if (listed.indexOf(name) < index) {
      throw new UserError(`${name} is in more than one of rules, warn_rules and ignored_rules.`, {
        code: 'config',
        fix: 'Keep it in one.',
        place,
      });
    }
  }
  const levels = names.flatMap((name): [string, LintLevel][] => {
    const listedAs = listed.includes(name) ? name : 'all';
    if (rules.includes(listedAs)) return [[name, 'error']];
    return warnRules.includes(listedAs) ? [[name, 'warning']] : [];
  });
  return new Map(levels);
}
