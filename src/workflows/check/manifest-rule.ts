import type { Fault } from '../../project/fault.ts';
import type { ManagedCluster, Manifest } from '../../project/manifest/types.ts';
import type { Facts } from './facts.ts';
import { type Rule, type RuleInfo, Skip, verdict } from './rule.ts';

type Find<Part> = (part: Part, manifest: Manifest, facts: Facts) => Fault[] | Promise<Fault[]>;

/** A rule over one part of each manifest. `absent` is the reason to skip it where none has that part. */
export function manifestRule<Part>(
  { otherwise, absent, ...info }: RuleInfo & { readonly otherwise: string; readonly absent: string },
  partOf: (manifest: Manifest) => Part | undefined,
  find: Find<Part>,
): Rule {
  return {
    ...info,
    async check(facts) {
      const found = requireManifests(facts).flatMap((manifest) => {
        const part = partOf(manifest);
        return part === undefined ? [] : [find(part, manifest, facts)];
      });
      if (found.length === 0) throw new Skip(absent);
      const faults = (await Promise.all(found)).flat();
      // A value that cannot be read looks to a rule like one that is not there.
      const isPartial =
        facts.unreadableManifests.length > 0 || facts.manifests.some(({ problems }) => problems.length > 0);
      if (faults.length === 0 && isPartial)
        throw new Skip('Nothing found, but part of a manifest cannot be read.');
      return verdict(faults, otherwise);
    },
  };
}

/** A rule over the cluster that a `vulcan-trino` manifest brings. */
export function clusterRule(info: RuleInfo, otherwise: string, find: Find<ManagedCluster>): Rule {
  const absent = 'Only a vulcan-trino manifest brings a cluster of its own.';
  return manifestRule({ ...info, otherwise, absent }, ({ cluster }) => cluster, find);
}

export function requireManifests({ manifests, unreadableManifests }: Facts): readonly Manifest[] {
  if (manifests.length > 0) return manifests;
  if (unreadableManifests.length > 0) throw new Skip('The deploy manifest cannot be read.');
  throw new Skip('The project has no deploy manifest.', {
    fix: 'Add <name>-deploy.yaml beside config.yaml.',
  });
}
