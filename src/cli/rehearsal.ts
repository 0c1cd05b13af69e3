import { asUserError, UserError } from '../core/errors.ts';
import type { CheckResult } from '../workflows/check/check.ts';
import { faultOf } from '../workflows/check/rule.ts';
import { describeRehearsal, REHEARSAL, rehearsalResults } from '../workflows/rehearsal/findings.ts';
import { rehearse } from '../workflows/rehearsal/rehearse.ts';
import type { CommandContext } from './command.ts';
import { connectOptions } from './connect.ts';
import { diffText } from './reports/diff.ts';

/** What `--rehearse` adds to the report of `ldk check`. */
export async function rehearseProject(
  context: CommandContext,
  root: string,
  executionTime: number,
): Promise<{ results: CheckResult[]; diff?: string | undefined; json?: object }> {
  const request = { root, executionTime, progress: context.progress, ...connectOptions(context) };
  const rehearsal = await rehearse(request).catch(asUserError);
  if (rehearsal instanceof UserError) {
    const message = [rehearsal.message, ...rehearsal.details].join('\n');
    return { results: [{ ...REHEARSAL, ...faultOf(rehearsal), message }] };
  }
  const report = describeRehearsal(rehearsal);
  return { results: rehearsalResults(rehearsal), diff: report && diffText(report), json: { rehearsal } };
}
