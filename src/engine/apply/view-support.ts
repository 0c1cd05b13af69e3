import { randomBytes } from 'node:crypto';
import { type Place, UserError } from '../../core/errors.ts';
import { quoteTable } from '../../core/sql/names.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import { OWN_SCHEMA_PREFIX } from '../../project/models/model.ts';

/**
 * Refuses a catalog that cannot hold views, such as Iceberg on Nessie. Nothing but an attempt tells, so the
 * attempt names a schema that does not exist: a catalog that has views fails on the schema, and writes nothing.
 */
export async function requireViews(
  run: (statement: string) => Promise<unknown>,
  catalog: string,
  place: Place,
): Promise<void> {
  const view = quoteTable({
    catalog,
    schema: `${OWN_SCHEMA_PREFIX}probe_${randomBytes(6).toString('hex')}`,
    table: 'probe',
  });
  try {
    await run(`CREATE VIEW ${view} AS SELECT 1 AS one`);
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    // Iceberg's JDBC catalog reports it as an internal error.
    if (error.errorName !== 'NOT_SUPPORTED' && !error.message.includes('without view support')) return;
    throw new UserError(`The catalog ${catalog} cannot hold views, and ldk publishes each model as one.`, {
      code: 'catalog-unsuitable',
      place,
      details: [`Trino: ${error.message}`],
      fix: 'Name an Iceberg catalog that has views, such as one on a Hive metastore, Glue or REST.',
    });
  }
  // A few metastores take a view without its schema.
  await run(`DROP VIEW ${view}`);
}
