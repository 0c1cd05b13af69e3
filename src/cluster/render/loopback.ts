import type { Catalog } from '../../project/catalogs/catalog.ts';
import { variableReference } from '../../project/catalogs/properties.ts';
import { ownVariable, resolveVariables } from '../../project/catalogs/variables.ts';
import type { Stack } from './stack.ts';

// In a container, `localhost` is the container. These let a catalog mean the user's machine by it.

export const HOST_GATEWAY = 'host.docker.internal';

const ADDRESS_KEY = /(url|uri|endpoint|host|hostname|nodes|points|servers|address)s?$/i;
const LOOPBACK = /(?<=^|\/\/|[@,]\s?)(?:localhost|127(?:\.\d+){3}|\[::1\])(?=$|[:/;,?\\])/gi;

type Environment = Readonly<Record<string, string | undefined>>;

/** Whether the nodes listen on this machine's own loopback address, and not on a network of containers. */
export function isOnLoopback({ install, hostAccess }: Pick<Stack, 'install' | 'hostAccess'>): boolean {
  return install.runtime === 'native' || hostAccess === 'network';
}

export function namesLoopback(catalog: Catalog, environment: Environment): boolean {
  return redirected(catalog, environment).length > 0;
}

/** The same catalog, with the engine's name for this machine in place of each loopback address. */
export function throughGateway(catalog: Catalog, environment: Environment): Catalog {
  const [properties, variables] = [{ ...catalog.properties }, { ...catalog.variables }];
  for (const [key, address] of redirected(catalog, environment)) {
    // Its variables are filled in by now, so it may hold a secret.
    const name = ownVariable('setting', catalog.name, `${key}.gateway`);
    properties[key] = variableReference(name);
    variables[name] = address;
  }
  return { ...catalog, properties, variables };
}

function redirected(
  { properties = {}, variables = {} }: Catalog,
  environment: Environment,
): [string, string][] {
  return Object.entries(properties).flatMap(([key, text]): [string, string][] => {
    const value = resolveVariables(text, variables, environment);
    const address = ADDRESS_KEY.test(key) ? value.replace(LOOPBACK, HOST_GATEWAY) : value;
    return address === value ? [] : [[key, address]];
  });
}
