import { expect, test } from 'vitest';
import { watchedTrino } from '../../src/cluster/readiness/watched-trino.ts';
import { QueryError } from '../../src/core/trino/query-error.ts';

// No driver can be made to quote its password on demand.
function failingWith(errorName) {
  const error = new QueryError('no route with hunter22', { errorName, queryId: 'q', fix: 'Mend it.' });
  const trino = { query: () => Promise.reject(error), withSession: () => trino };
  const diagnostics = {
    findDeadNode: async () => undefined,
    hideSecrets: async (text) => text.replace('hunter22', '***'),
  };
  return watchedTrino(trino, new AbortController().signal, diagnostics).withSession({}).query('SELECT 1');
}

test("a connector's complaint loses its secrets, and a mistake in the SQL stays as it is", async () => {
  await expect(failingWith('JDBC_ERROR')).rejects.toMatchObject({
    message: 'no route with ***',
    errorName: 'JDBC_ERROR',
    fix: 'Mend it.',
  });
  await expect(failingWith('SCHEMA_NOT_FOUND')).rejects.toThrow('hunter22');
});
