import type { Manifest } from '../../../project/manifest/types.ts';
import { type Rule, Skip } from '../rule.ts';

/** What no file and no local cluster can show. Each is a skip that says what to ask, and never a pass. */
export const PLATFORM_RULES: readonly Rule[] = [
  platformRule(
    'compute-pool',
    (manifest) => `the compute pool${named(manifest?.compute?.value)} exists and can run Trino`,
    'Look for it in `dataos-ctl resource -t compute get -a`.',
  ),
  platformRule(
    'tenant-stack',
    () => 'the tenant has the stack vulcan+trino:1.0',
    'Ask the team that runs the platform.',
  ),
  platformRule(
    'depot-grants',
    (manifest) =>
      `the depots${named(manifest?.depots.map(({ name }) => name).join(', '))} exist, hold credentials and are granted to you`,
    'Look for them in `dataos-ctl get depot`.',
  ),
  platformRule(
    'tenant-secrets',
    () => 'the secrets vulcan-state-connection and vulcan-object-store-connection exist and work',
    'Ask the team that runs the platform.',
  ),
  platformRule(
    'git-secret',
    (manifest) => `the git-sync secret${named(manifest?.gitSecret?.value)} exists`,
    'Apply it before the manifest, and name it under spec.repo.',
  ),
];

function platformRule(name: string, question: (manifest: Manifest | undefined) => string, fix: string): Rule {
  return {
    name,
    check({ manifests: [manifest] }) {
      throw new Skip(`Only the platform knows whether ${question(manifest)}.`, { fix });
    },
  };
}

function named(name: string | undefined): string {
  return name ? ` (${name})` : '';
}
