import type { Environment } from '../../project/config/environment.ts';

/** Carries the configuration to the program, so that no file holds its secrets. */
export const CONFIG_VARIABLE = 'LDK_ENGINE_CONFIG';

/** Any of these could replace a setting, or choose another gateway or `.env` file. */
const OVERRIDE = /^(SQLMESH|VULCAN)_(_|GATEWAY$|DOTENV_PATH$|HOME$)/i;

export function overridesIn(environment: Environment): string[] {
  return Object.keys(environment).filter((name) => OVERRIDE.test(name));
}

/** The user's variables, without those that could lead the program elsewhere. `home` holds no personal config. */
export function confinedVariables(environment: Environment, home: string): Environment {
  const unproxied = [environment.no_proxy || environment.NO_PROXY, '127.0.0.1'].filter(Boolean).join(',');
  const noProxy = unproxied.startsWith('*,') ? '*' : unproxied;
  return {
    ...Object.fromEntries(Object.entries(environment).filter(([name]) => !OVERRIDE.test(name))),
    SQLMESH_HOME: home,
    VULCAN_HOME: home,
    SQLMESH__DISABLE_ANONYMIZED_ANALYTICS: 'true',
    VULCAN__DISABLE_ANONYMIZED_ANALYTICS: 'true',
    no_proxy: noProxy,
    NO_PROXY: noProxy,
  };
}
