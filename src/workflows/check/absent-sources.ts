import { existsSync } from 'node:fs';
import { chooseCatalogs } from '../../cluster/choose-catalogs.ts';
import { asUserError, UserError } from '../../core/errors.ts';
import {
  absentFrom,
  describeMissing,
  type MissingSource,
  type Source,
  sourcesWithoutFixture,
} from '../missing-sources/missing-sources.ts';
import type { Facts } from './facts.ts';
import { Skip } from './rule.ts';
import { catalogsHolding } from './rules/names.ts';

/** The sources that a fixture could supply, and for want of which `up` would fail. It needs no cluster. */
export async function absentSources(facts: Facts): Promise<MissingSource[]> {
  if (facts.gateway !== undefined || facts.unreadable.settings || facts.unreadable.config) return [];
  const sources = await facts.sources();
  const { project, mentions, modelKeys } = sources;
  const catalogs = await chooseCatalogs(project.config, facts.settings()).catch(asUserError);
  // Other rules report that, and a name that only lacks its catalog.
  if (catalogs instanceof UserError) return [];
  const partial = mentions.filter(
    (mention) => !mention.hasCatalog && catalogsHolding(mention, sources).length > 0,
  );
  const supplied = [...modelKeys, ...partial.map(({ key }) => key)];
  const local = sourcesWithoutFixture(project, catalogs, supplied).filter(({ takesFixture }) => takesFixture);
  if (local.length === 0) return [];
  const absent = await facts.cluster().then(
    (ask) => absentFrom(ask, local),
    (error: unknown) => (error instanceof Skip ? neverRead(facts, local) : Promise.reject(error)),
  );
  return describeMissing(project, absent);
}

/** A table that a plan has read without a fixture was loaded some other way, as by `ldk ingest`. */
async function neverRead(facts: Facts, sources: readonly Source[]): Promise<readonly Source[]> {
  if (!facts.record?.launch?.pinned) return sources;
  if (facts.engine !== 'ldk') return [];
  if (!existsSync(facts.config().statePath)) return sources;
  const { definitions, fixtures } = await facts.state();
  const read = new Set([...definitions.values()].flatMap(({ model }) => model.reads));
  return sources.filter(({ key }) => !read.has(key) || fixtures.has(key));
}
