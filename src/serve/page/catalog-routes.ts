import { Hono } from 'hono';
import { searchCatalogs } from '../../workflows/catalog/search.ts';
import { appliedViews } from '../overview/facts.ts';
import type { Service } from '../service.ts';
import { recentScans } from './recent-scans.ts';

const SHOWN_TABLES = 100;

/** The page's search of the catalogs. A plan or a run outdates the scans, and so does DELETE. */
export function catalogRoutes({ backend, facts }: Service): Hono {
  const readerAt = recentScans(backend.catalogReader());
  let resets = 0;
  return new Hono()
    .get('/', async (c) => {
      const known = await facts();
      const reader = readerAt(`${resets} ${(await backend.published())?.version}`);
      // Completion needs every name.
      const limit = c.req.query('whole') ? undefined : SHOWN_TABLES;
      const search = { text: c.req.query('search') ?? '', limit };
      return c.json(await searchCatalogs(reader, { ...search, views: appliedViews(known) }));
    })
    .delete('/', (c) => {
      resets += 1;
      return c.body(null, 204);
    });
}
