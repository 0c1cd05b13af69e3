import { formatPlace } from '../../core/errors.ts';
import { killable } from '../../core/signals.ts';
import { count } from '../../core/words.ts';
import { checkAuditUses } from '../../engine/quality/audits.ts';
import { loadQualityPacks } from '../../engine/quality/checks.ts';
import { type LintFinding, lintWith } from '../../engine/quality/lint.ts';
import {
  BASIC_RULES,
  type LintLevels,
  lintLevels,
  PLATFORM_RULE,
} from '../../engine/quality/linter/levels.ts';
import { loadUnitTests } from '../../engine/quality/unit-tests.ts';
import type { LinterConfig } from '../../project/config/config.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { selectModels } from '../../project/models/select.ts';
import { loadProject } from '../../project/project.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { paint } from '../terminal/colour.ts';

export const declaration = {
  usage: 'lint',
  summary: 'Check the models against the linter rules, without a cluster',
  options: [common.modelOption, common.gatewaySettings],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(context: CommandContext, options: Options): Promise<Outcome> {
  const project = await loadProject(findProjectRoot(context.dir), options.gateway);
  const { models, config } = project;
  checkAuditUses(project);
  await loadQualityPacks(project);
  const selected = options.model
    ? selectModels(models, options.model, config.catalog)
    : new Set(models.map(({ key }) => key));
  const { levels, notes } = chooseRules(config.linter);
  const tests = await loadUnitTests(project);
  const found = await killable(() => lintWith(levels, project, tests));
  const findings = found.filter(({ model }) => selected.has(model));
  const errors = findings.filter(({ level }) => level === 'error').length;
  const rules = [...levels.keys()];
  const ran = `Ran ${rules.join(', ') || 'no rule'} on ${count(selected.size, 'model')}`;
  const summary = `${ran}: ${count(errors, 'error')}, ${count(findings.length - errors, 'warning')}.`;
  return {
    text: [...findings.flatMap(findingLines), summary, ...notes].join('\n'),
    json: { ok: errors === 0, enabled: config.linter.enabled, rules, findings, notes },
    failed: errors > 0,
  };
}

/** Someone who runs the command wants an answer, even where `plan` would not lint. */
function chooseRules(linter: LinterConfig): { levels: LintLevels; notes: string[] } {
  const listed = [...linter.rules, ...linter.warnRules];
  if (listed.length === 0) {
    return {
      levels: lintLevels({
        ...linter,
        rules: BASIC_RULES.filter((rule) => !linter.ignoredRules.includes(rule)),
      }),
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
  return { levels: lintLevels(linter), notes };
}

function findingLines({ place, level, message, rule, fix }: LintFinding): string[] {
  const label = paint(level === 'error' ? 'red' : 'yellow', level);
  return [
    `${paint('cyan', formatPlace(place))}: ${label}: ${message} ${paint('dim', `(${rule})`)}`,
    `  ${fix}`,
  ];
}
