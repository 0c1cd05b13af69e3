import type { Manifest } from '../../../project/manifest/types.ts';
import { type Rule, type RuleInfo, Skip } from '../rule.ts';

/** What no file and no local cluster can show. Each is a skip that says what to ask, and never a pass. */
export const PLATFORM_RULES: readonly Rule[] = [
  platformRule(
    { name: 'compute-pool', finds: 'Whether the compute pool exists.', manual: 'S1' },
    (manifest) => `the compute pool${named(manifest?.compute?.value)} exists and can run Trino`,
    'Look for it in `dataos-ctl resource -t compute get -a`.',
  ),
  platformRule(
    { name: 'tenant-stack', finds: 'Whether the tenant has the stack.', manual: 'S2' },
    () => 'the tenant has the stack vulcan+trino:1.0',
    'Ask the team that runs the platform.',
  ),
  platformRule(
    {
      name: 'depot-grants',
      finds: 'Whether the depots exist, hold credentials and are granted.',
      manual: 'S3 S5 F7 O8',
    },
    (manifest) =>
      `the depots${named(manifest?.depots.map(({ name }) => name).join(', '))} exist, hold credentials and are granted to you`,
    'Look for them in `dataos-ctl get depot`.',
  ),
  platformRule(
    {
      name: 'tenant-secrets',
      finds: 'Whether the secrets for state and the object store work.',
      manual: 'S6 F11',
    },
    () => 'the secrets vulcan-state-connection and vulcan-object-store-connection exist and work',
    'Ask the team that runs the platform.',
  ),
  platformRule(
    { name: 'git-secret', finds: 'Whether the git-sync secret exists.', manual: 'S7' },
    (manifest) => `the git-sync secret${named(manifest?.gitSecret?.value)} exists`,
    'Apply it before the manifest, and name it under spec.repo.',
  ),
];

function platformRule(
  info: RuleInfo,
  question: (manifest: Manifest | undefined) => string,
  fix: string,
): Rule {
  return {
    ...info,
    check({ manifests: [manifest] }) {
      throw new Skip(`Only the platform knows whether ${question(manifest)}.`, { fix });
    },
  };
}

function named(name: string | undefined): string {
  return name ? ` (${name})` : '';
}
