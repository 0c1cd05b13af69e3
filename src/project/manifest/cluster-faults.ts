import { type Fault, fail, insertAbove, type Repair, replaceMatch, warn } from '../fault.ts';
import { findProperty } from './blocks.ts';
import type { ManagedCluster, PropertiesBlock, Property, RoleSpec } from './types.ts';

/** The platform puts these ahead of any `configProperties`. */
const INJECTED_KEYS = ['discovery.uri', 'internal-communication.shared-secret'];

/** What the platform's own config.properties says, and an override must say again. */
const ROLE_LINES = {
  coordinator: {
    coordinator: 'true',
    'node-scheduler.include-coordinator': 'false',
    'http-server.http.port': '8080',
  },
  workers: { coordinator: 'false', 'http-server.http.port': '8080' },
} as const;
const DEFAULT_ENVIRONMENT = 'dataos';

export function injectedKeyFaults(cluster: ManagedCluster): Fault[] {
  return rolesOf(cluster).flatMap(({ role, configProperties }) =>
    (configProperties?.value ?? [])
      .filter(({ key }) => INJECTED_KEYS.includes(key))
      .map((property) =>
        fail(
          `configProperties for the ${role} repeats ${property.key}, which the platform sets itself.`,
          property.place,
          'Remove the line.',
          removal(property),
        ),
      ),
  );
}

export function roleLineFaults(cluster: ManagedCluster): Fault[] {
  const [first, second] = rolesOf(cluster).map((role) => role.configProperties?.value[0]?.place.line);
  // Where an alias gives both roles one block, a repair for one would break the other.
  return missingRoleLines(cluster).map((fault) => (first === second ? { ...fault, repairs: [] } : fault));
}

function missingRoleLines(cluster: ManagedCluster): Fault[] {
  return rolesOf(cluster).flatMap(({ role, configProperties: block }) => {
    if (!block) return [];
    return Object.entries(ROLE_LINES[role]).flatMap(([key, wanted]) => {
      const line = `${key}=${wanted}`;
      const found = findProperty(block, key);
      if (!found) {
        const message = `configProperties for the ${role} replaces the platform's file, and lacks ${line}.`;
        return [
          fail(message, block.place, 'Add that line, or remove configProperties.', addition(block, line)),
        ];
      }
      // Whether the coordinator also works is a choice.
      if (found.value.toLowerCase() === wanted || key.startsWith('node-scheduler')) return [];
      const message = `With ${key}=${found.value} on the ${role}, the cluster will not form.`;
      return [fail(message, found.place, `Write ${line}.`, rewrite(found, wanted))];
    });
  });
}

export function nodeEnvironmentFaults(cluster: ManagedCluster): Fault[] {
  const roles = rolesOf(cluster);
  const written = roles.map(({ nodeProperties }) => findProperty(nodeProperties, 'node.environment'));
  const [first = DEFAULT_ENVIRONMENT, second = DEFAULT_ENVIRONMENT] = written.map((line) => line?.value);
  const lacking = roles.flatMap(({ role, nodeProperties: block }, index) => {
    if (!block || written[index]) return [];
    const line = `node.environment=${index === 0 ? second : first}`;
    const message = `nodeProperties for the ${role} replaces the platform's file, and lacks node.environment.`;
    return [fail(message, block.place, `Add ${line}.`, addition(block, line))];
  });
  const last = written.findLast(Boolean);
  if (lacking.length > 0 || !last) return lacking;
  if (first !== second) {
    const message = `node.environment is ${first} on the coordinator and ${second} on the workers, so no worker will register.`;
    const repair = rewrite(last, written[1] ? first : second);
    return [fail(message, last.place, 'Give both roles the same name.', repair)];
  }
  if (/^[a-z\d][a-z\d_]*$/.test(first)) return [];
  const message = `Trino does not take ${first} as node.environment, so it depends on the platform rewriting it.`;
  return [warn(message, last.place, 'Use lower-case letters and digits.')];
}

export function nodeIdFaults({ workers }: ManagedCluster): Fault[] {
  return (workers.nodeProperties?.value ?? [])
    .filter(({ key }) => key === 'node.id')
    .map((property) =>
      fail(
        'node.id is set for the workers, so every replica has the same one.',
        property.place,
        'Remove the line: each pod gets an id of its own.',
        removal(property),
      ),
    );
}

export function retryPolicyFaults(cluster: ManagedCluster): Fault[] {
  return rolesOf(cluster).flatMap(({ role, configProperties }) => {
    const policy = findProperty(configProperties, 'retry-policy');
    if (!policy || policy.value.toUpperCase() === 'NONE') return [];
    const message = `retry-policy=${policy.value} on the ${role} needs an exchange manager, and the platform has none.`;
    const fix = 'Write retry-policy=NONE, and let the workflow run again after a failure.';
    // QUERY works without one, until a result passes 32 MB.
    return [(policy.value.toUpperCase() === 'QUERY' ? warn : fail)(message, policy.place, fix)];
  });
}

function rolesOf({ coordinator, workers }: ManagedCluster): RoleSpec[] {
  return [coordinator, workers];
}

function removal({ key, place }: Property): Repair[] {
  return [replaceMatch(place, new RegExp(`^ *${key}\\b.*(?<!\\\\)(\\n|$)(?!\\n)`), '')];
}

function rewrite({ key, place }: Property, value: string): Repair[] {
  return [replaceMatch(place, new RegExp(`(?<=^ *${key} *[=:] *)[^\\s\\\\]+(?=\\s*$)`), value)];
}

/** Only a block has lines to put another among. */
function addition({ value: [first], place }: PropertiesBlock, line: string): Repair[] {
  return first && first.place.line !== place.line ? [insertAbove(first.place, line)] : [];
}
