import { killable } from '../core/signals.ts';
import { checkAuditUses } from '../engine/quality/audits.ts';
import { loadQualityPacks } from '../engine/quality/checks.ts';
import { type LintFinding, lintWith } from '../engine/quality/lint.ts';
import { BASIC_RULES, type LintLevels, lintLevels, PLATFORM_RULE } from '../engine/quality/linter/levels.ts';
import { loadUnitTests } from '../engine/quality/unit-tests.ts';
import { selectModels } from '../project/models/select.ts';
import type { Project } from '../project/project.ts';

interface LintReport {
  readonly rules: readonly string[];
  /** How many were selected. */
  readonly models: number;
  readonly findings: readonly LintFinding[];
  /** Where `plan` would lint otherwise, or a rule could not run. */
  readonly notes: readonly string[];
}

export async function lintModels(
  project: Project,
  selectors: readonly string[] | undefined,
): Promise<LintReport> {
  const { models, config } = project;
  checkAuditUses(project);
  await loadQualityPacks(project);
  const selected = selectors
    ? selectModels(models, selectors, config)
    : new Set(models.map(({ key }) => key));
  const { levels, notes } = chooseRules(project);
  const tests = await loadUnitTests(project);
  const found = await killable(() => lintWith(levels, project, tests));
  const findings = found.filter(({ model }) => selected.has(model));
  return { rules: [...levels.keys()], models: selected.size, findings, notes };
}

/** Someone who runs the command wants an answer, even where `plan` would not lint. */
function chooseRules({ config: { linter }, ownRules }: Project): { levels: LintLevels; notes: string[] } {
  const listed = [...linter.rules, ...linter.warnRules];
  if (listed.length === 0) {
    return {
      levels: lintLevels(
        {
          ...linter,
          rules: BASIC_RULES.filter((rule) => !linter.ignoredRules.includes(rule)),
        },
        ownRules,
      ),
      notes: [
        'config.yaml lists no linter rules, so these are the basic ones, and `ldk plan` does not lint.',
      ],
    };
  }
  const notes = [
    ...(linter.enabled ? [] : ['The linter is not enabled in config.yaml, so `ldk plan` does not lint.']),
    ...(listed.includes(PLATFORM_RULE)
      ? [`Not run: ${PLATFORM_RULE}, which only the platform can answer.`]
      : []),
  ];
  return { levels: lintLevels(linter, ownRules), notes };
}
