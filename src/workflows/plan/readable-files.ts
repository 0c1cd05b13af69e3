import { UserError } from '../../core/errors.ts';
import type { Progress } from '../../core/progress.ts';
import { type CheckedProject, loadCheckedProject } from '../../engine/prepare/checked-project.ts';
import { withStore } from '../../engine/state/open-state.ts';
import type { Config } from '../../project/config/config.ts';

const RULE_FILE = /(^|\/)(dq|checks|audits)\//;

/** For a command that works from what was applied, which a half-edited file must not stop. */
export async function readableFiles(
  root: string,
  progress: Progress,
  gateway: string | undefined,
): Promise<{ files?: CheckedProject; fault?: UserError }> {
  try {
    return {
      files: await loadCheckedProject(root, progress, { skipLinter: true, skipTests: true, gateway }),
    };
  } catch (fault) {
    if (!(fault instanceof UserError)) throw fault;
    return { fault };
  }
}

/** Once that work is done, the fault is an error if it kept any rule from running. */
export async function reportFault(
  config: Config,
  progress: Progress,
  environment: string,
  fault: UserError,
): Promise<void> {
  const history = await withStore(config, (store) => store.qualityHistory(environment));
  const hasRules =
    RULE_FILE.test(fault.place?.file ?? '') ||
    history.some(({ kind, model }) => kind === 'dq' || model === undefined);
  if (!hasRules) return progress.warn(`A file has a fault: ${fault.message}`);
  throw new UserError(fault.message, {
    ...fault,
    details: [
      ...fault.details,
      'The work on the models is done, but no dq rule or standalone audit has run.',
    ],
  });
}
