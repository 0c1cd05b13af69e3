import type { Mask } from '../../core/mask.ts';
import { keepProblem } from '../../project/problems.ts';
import { loadProjectInputs } from '../readiness/project-inputs.ts';
import { findRecord } from '../record.ts';
import { secretsOfStart } from '../started-with.ts';
import { findSecret } from './secret-digests.ts';
import { hideValues, valuesToHide } from './secrets.ts';

/** For what the nodes say. It hides the catalogs' secrets, both as they are now and as they were at the start. */
export async function clusterMask(root: string): Promise<Mask> {
  const record = await findRecord(root);
  const { secrets = {} } = (await loadProjectInputs(root).catch((error) => keepProblem([], error))) ?? {};
  const current = valuesToHide(secrets);
  if (!record) return (text) => hideValues(text, current);
  const earlier = await secretsOfStart(record);
  return (text) =>
    hideValues(text, [
      ...current,
      ...earlier.flatMap((each) => findSecret(text, each, record.sharedSecret) ?? []),
    ]);
}
