import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';
import type { Trino } from '../../core/trino/trino.ts';
import type { Config } from '../../project/config/config.ts';
import { type ExternalEngine, engineDir } from './engines.ts';

const MARKER = /^ldk_engine_([a-z]+)_([0-9a-f]{8})$/;

/**
 * The engine's state for this warehouse. An empty schema there names the engine and the file, so
 * state that has outlived its tables is never opened again.
 */
export async function claimStateFile(
  engine: ExternalEngine,
  { root, catalog }: Config,
  trino: Trino,
): Promise<string> {
  const { rows } = await trino.query(`SHOW SCHEMAS FROM ${quoteIdentifier(catalog)}`);
  const [, owner = engine, found] = rows.map(([schema]) => MARKER.exec(String(schema))).find(Boolean) ?? [];
  if (owner !== engine) {
    throw new UserError(
      `${owner} builds in the catalog ${catalog}, and ${engine} would replace its tables.`,
      {
        code: 'hand-over',
        fix: `Use --engine ${owner}, or clear the local warehouse with \`ldk reset\`.`,
      },
    );
  }
  const id = found ?? randomBytes(4).toString('hex');
  if (!found) await trino.query(`CREATE SCHEMA ${quoteIdentifier(catalog)}.ldk_engine_${engine}_${id}`);
  return join(engineDir(root, engine), `state_${id}.db`);
}
