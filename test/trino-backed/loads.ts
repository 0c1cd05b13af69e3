import { ingest as ingestRows } from '../../src/data/ingest.ts';
import { loadScd1 } from '../../src/data/scd/scd1.ts';
import { loadScd2 } from '../../src/data/scd/scd2.ts';
import { withJournal } from '../../src/data/write/journal.ts';
import { sharedTrino, uniqueName } from '../support/shared-cluster.ts';

/** Each call has a journal of its own, as each command has. */
const asCommand = (load) => (request) => withJournal('tests', (journal) => load({ ...request, journal }));
export const [ingest, scd1, scd2] = [ingestRows, loadScd1, loadScd2].map(asCommand);

/** A schema of the test's own, which does not exist yet. In SQL, `$.t` is its table `t`. */
export function scratchSchema(catalog = 'sources', trino = sharedTrino()) {
  const schema = uniqueName('loads');
  const query = (text: string) => trino.query(text.replace(/(?<!\w)\$(?!\w)/g, `${catalog}.${schema}`));
  return {
    trino,
    name: (table: string) => ({ catalog, schema, table }),
    query,
    async run(...statements: string[]) {
      for (const statement of statements) await query(statement);
    },
    /** Each row as one line, sorted. */
    lines: async (text: string) => (await query(text)).rows.map((row) => row.map(String).join('|')).sort(),
  };
}
