import { chooseRuntime } from '../../cluster/choose-runtime.ts';
import { newRecord } from '../../cluster/record.ts';
import type { Runtime } from '../../cluster/runtime.ts';
import { asUserError, UserError } from '../../core/errors.ts';
import { silentProgress } from '../../core/progress.ts';
import type { FileFacts } from './facts.ts';
import { once } from './once.ts';
import { Skip } from './rule.ts';

export interface MachineFacts {
  /** The runtime that `ldk up` would use, or why it would fail. */
  findRuntime(): Promise<Runtime | UserError>;
  /** The same, for the rules that only need one. */
  runtime(): Promise<Runtime>;
}

export function machineFacts({ root, record, settings }: FileFacts): MachineFacts {
  const findRuntime = once(async () =>
    chooseRuntime(root, record ?? (await newRecord(root)), settings(), undefined, silentProgress).catch(
      asUserError,
    ),
  );
  return {
    findRuntime,
    async runtime() {
      const found = await findRuntime();
      if (found instanceof UserError) throw new Skip('The runtime cannot be used.');
      return found;
    },
  };
}
