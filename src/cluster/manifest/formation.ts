import type { Fault } from '../../project/fault.ts';
import {
  injectedKeyFaults,
  nodeEnvironmentFaults,
  nodeIdFaults,
  retryPolicyFaults,
  roleLineFaults,
} from '../../project/manifest/cluster-faults.ts';
import type { ManagedCluster } from '../../project/manifest/types.ts';

interface FormationRule {
  readonly name: string;
  /** What is so where it finds nothing. */
  readonly otherwise: string;
  readonly faultsOf: (cluster: ManagedCluster) => Fault[];
}

/** What, apart from memory, keeps a manifest's cluster from forming. `ldk check` reports it, and `ldk up` refuses it. */
export const FORMATION_RULES: readonly FormationRule[] = [
  {
    name: 'injected-keys',
    otherwise: 'configProperties repeats nothing that the platform sets.',
    faultsOf: injectedKeyFaults,
  },
  { name: 'role-lines', otherwise: 'Each role has its role lines.', faultsOf: roleLineFaults },
  {
    name: 'node-environment',
    otherwise: 'Both roles have the same node.environment.',
    faultsOf: nodeEnvironmentFaults,
  },
  { name: 'node-id', otherwise: 'The workers set no node.id.', faultsOf: nodeIdFaults },
  {
    name: 'retry-policy',
    otherwise: 'No retry policy needs an exchange manager.',
    faultsOf: retryPolicyFaults,
  },
];
