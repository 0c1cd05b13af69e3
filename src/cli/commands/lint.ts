import { formatPlace } from '../../core/errors.ts';
import { count } from '../../core/words.ts';
import type { LintFinding } from '../../engine/quality/lint.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { loadProject } from '../../project/project.ts';
import { lintModels } from '../../workflows/lint.ts';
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
  const { rules, models, findings, notes } = await lintModels(project, options.model);
  const errors = findings.filter(({ level }) => level === 'error').length;
  const ran = `Ran ${rules.join(', ') || 'no rule'} on ${count(models, 'model')}`;
  const summary = `${ran}: ${count(errors, 'error')}, ${count(findings.length - errors, 'warning')}.`;
  return {
    text: [...findings.flatMap(findingLines), summary, ...notes].join('\n'),
    json: { ok: errors === 0, enabled: project.config.linter.enabled, rules, findings, notes },
    failed: errors > 0,
  };
}

function findingLines({ place, level, message, rule, fix }: LintFinding): string[] {
  const label = paint(level === 'error' ? 'red' : 'yellow', level);
  return [
    `${paint('cyan', formatPlace(place))}: ${label}: ${message} ${paint('dim', `(${rule})`)}`,
    `  ${fix}`,
  ];
}
