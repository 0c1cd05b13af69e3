import { randomBytes } from 'node:crypto';
import { sharedTrino } from '../support/shared-cluster.ts';

/** A schema of the test's own, which does not exist yet. In SQL, `$.t` is its table `t`. */
export function scratchSchema(catalog = 'sources', trino = sharedTrino()) {
  const schema = `loads_${randomBytes(4).toString('hex')}`;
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
