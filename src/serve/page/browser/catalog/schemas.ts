import type { CatalogReport, FoundCatalog } from '../../../../workflows/catalog/report.ts';
import { type Child, h } from '../dom.ts';
import { breakable, hint } from '../parts.ts';
import { hrefOf } from '../route.ts';
import { icon } from '../status.ts';

const MOST_SCHEMAS = 300;

export function searchHref(search?: string): string {
  return hrefOf({ view: 'catalog', search });
}

/** Of a catalog or a schema. */
export function browseHref(...names: string[]): string {
  return searchHref(
    names.map((name) => (/^\w+$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`)).join('.'),
  );
}

export function schemaList(catalogs: readonly FoundCatalog[], within: CatalogReport['within']): Child {
  const link = (kind: string, catalog: string, schema: string | undefined, mark?: Child): HTMLElement => {
    const href = schema === undefined ? browseHref(catalog) : browseHref(catalog, schema);
    const isCurrent = within?.catalog === catalog && within.schema === schema;
    const name = h('span', {}, breakable(schema ?? catalog));
    return h(
      'a',
      { href, class: kind, 'data-key': href, 'aria-current': isCurrent, title: schema },
      mark,
      name,
    );
  };
  return catalogs.map(({ name, schemas, error, pending }) => [
    link('catalog-link', name, undefined, icon(error ? 'failed' : pending ? 'running' : 'source')),
    schemas.slice(0, MOST_SCHEMAS).map((schema) => link('schema-link', name, schema)),
    schemas.length > MOST_SCHEMAS && hint(`Search for its other ${schemas.length - MOST_SCHEMAS} schemas.`),
  ]);
}
