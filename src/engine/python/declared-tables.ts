import { UserError } from '../../core/errors.ts';
import { bindTables, type Resolver } from '../../core/sql/bind-tables.ts';
import type { Moment } from '../../core/sql/macro-context.ts';
import { tableKey } from '../../core/sql/names.ts';
import type { Model } from '../../project/models/model.ts';
import { type RenderSite, resolver } from '../bindings.ts';
import type { Reader } from './reading-call.ts';

/** For a Python model's queries. One that read another model unannounced could run before it, and miss its edits. */
export function bindDeclared(model: Model, site: RenderSite, moment: Moment): Reader['bind'] {
  const resolve: Resolver = (name) => {
    const key = tableKey(name);
    if (key === model.key || model.reads.includes(key) || !site.bindings.get(key))
      return resolver(site, moment)(name);
    throw new UserError(`${model.key} reads the model ${key}, and does not depend on it.`, {
      code: 'model',
      fix: `Add "${name.schema}.${name.table}" to its depends_on.`,
    });
  };
  return (query) => bindTables(query, site.config.catalog, resolve);
}
