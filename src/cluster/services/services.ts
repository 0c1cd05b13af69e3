import { digest } from '../../core/digest.ts';
import type { Environment } from '../../project/config/environment.ts';
import type { Stack } from '../render/stack.ts';
import { postgres } from './postgres.ts';
import type { Service, WantedServer } from './service.ts';

export const SERVICES: readonly Service[] = [postgres];

/** Which server of which service. */
export interface ServerId {
  readonly service: Service;
  readonly id: string;
}

export interface Server extends ServerId, WantedServer {
  readonly name: string;
  /** On the host's loopback address. */
  readonly port: number;
}

export function serversOf({ catalogs, sparePorts }: Pick<Stack, 'catalogs' | 'sparePorts'>): Server[] {
  return SERVICES.flatMap((service) =>
    service.serversFor(catalogs).map((wanted) => {
      const name = serverName(service, wanted.id);
      return { ...wanted, service, name, port: sparePorts?.[name] ?? service.docker.port };
    }),
  );
}

export function serverName(service: Service, id: string): string {
  return `${service.name}-${id}`;
}

/** Undefined for a node of Trino's. It needs no project file, so it knows the servers of earlier starts too. */
export function serverNamed(name: string): ServerId | undefined {
  const service = SERVICES.find((each) => name.startsWith(serverName(each, '')));
  return service && { service, id: name.slice(serverName(service, '').length) };
}

export function isService(name: string): boolean {
  return serverNamed(name) !== undefined;
}

/** Each is as private as the cluster's shared secret, and lasts as long. */
export function withGeneratedSecrets(
  environment: Environment,
  { sharedSecret }: Pick<Stack, 'sharedSecret'>,
): Environment {
  const secrets = SERVICES.flatMap(({ generatedSecrets }) => generatedSecrets).map((name) => [
    name,
    environment[name] || digest([sharedSecret, name]),
  ]);
  return { ...environment, ...Object.fromEntries(secrets) };
}
