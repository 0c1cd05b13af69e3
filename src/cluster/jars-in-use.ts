import type { Catalog } from '../project/catalogs/catalog.ts';
import { isKoralium } from '../project/catalogs/types/koralium.ts';
import { jarsOf } from './java/java-module.ts';
import { KORALIUM } from './java/koralium.ts';
import { needsLogin } from './render/login.ts';
import { builtInPlugins } from './render/plugins.ts';
import { serversOf } from './services/services.ts';

/** These bring in Hadoop, RocksDB or Snowflake's driver, which only the whole release gives to a lakehouse's plugin. */
const NEEDS_WHOLE_RELEASE = /^(fs\.(hadoop|cache|alluxio)|iceberg\.snowflake-catalog)\./;

/** What a cluster with these catalogs uses of a release, as shell patterns under its home. Undefined for all of it. */
export function jarsInUse(catalogs: readonly Catalog[], version: number): string[] | undefined {
  const keys = catalogs.flatMap(({ properties = {} }) => Object.keys(properties));
  if (keys.some((key) => NEEDS_WHOLE_RELEASE.test(key))) return undefined;
  const modules = [
    ...(catalogs.some(isKoralium) ? [KORALIUM] : []),
    ...serversOf({ catalogs }).flatMap(({ service }) => service.java ?? []),
  ];
  const plugins = builtInPlugins(catalogs, version, needsLogin(catalogs));
  return ['lib/*', ...plugins.map((name) => `plugin/${name}/*`), ...modules.flatMap(jarsOf)];
}
