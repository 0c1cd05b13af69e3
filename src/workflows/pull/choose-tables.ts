import { chooseCatalogs } from '../../cluster/choose-catalogs.ts';
import { isHosted } from '../../cluster/render/catalogs.ts';
import { UserError } from '../../core/errors.ts';
import type { Config } from '../../project/config/config.ts';
import { isFixtureName } from '../../project/fixtures.ts';
import type { Settings } from '../../project/settings/settings.ts';
import { usersFixtures, wouldOverwrite } from './fixture-files.ts';
import { findSource } from './names.ts';
import type { PullSource } from './sources.ts';

export interface SkippedTable {
  readonly table: string;
  readonly reason: string;
}

/** The named sources, or else all. One that cannot take a fixture is an error only if it was named. */
export async function chooseTables(
  config: Config,
  settings: Settings,
  sources: readonly PullSource[],
  typed: readonly string[],
): Promise<{ chosen: PullSource[]; skipped: SkippedTable[] }> {
  const kept = await usersFixtures(config.root);
  const outside = (await chooseCatalogs(config, settings)).filter(({ catalog }) => !isHosted(catalog));
  const [chosen, skipped] = [[] as PullSource[], [] as SkippedTable[]];
  for (const source of typed.length > 0 ? new Set(typed.map((each) => findSource(each, sources))) : sources) {
    const fixture = kept.get(source.key);
    const { catalog, place } = outside.find((each) => each.catalog.name === source.name.catalog) ?? {};
    if (typed.length > 0 && fixture) throw wouldOverwrite(fixture);
    if (typed.length > 0 && catalog) {
      throw new UserError(`${catalog.name} is not one of ldk's local catalogs, so it takes no fixtures.`, {
        code: 'fixture',
        place,
        fix: 'Remove its entry, so that a local catalog stands in for it.',
      });
    }
    if (fixture) skipped.push({ table: source.key, reason: `${fixture.path} is yours` });
    else if (catalog)
      skipped.push({ table: source.key, reason: `the local cluster reads ${catalog.name} itself` });
    else if (isFixtureName(source.name)) chosen.push(source);
    else throw unnameable(source);
  }
  return { chosen, skipped };
}

function unnameable({ key }: PullSource): UserError {
  return new UserError(`${key} cannot have a fixture, whose name has only a to z, digits, _ and -.`, {
    code: 'fixture',
    fix: 'Name the tables to pull without it.',
  });
}
