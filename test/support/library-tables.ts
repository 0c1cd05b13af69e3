import { libraryLayer } from '../semantic/sql/library.ts';
import { mysqlServer } from './mysql.ts';
import { sharedTrino, uniqueName } from './shared-cluster.ts';

/** Both Trino and MySQL take these. The dates lie where a year's weeks and a month's ends are hard. */
export const LIBRARY_TABLES = [
  'CREATE TABLE loans (id bigint, member_id integer, title varchar(40), fee decimal(20,2), late boolean, lent_at timestamp(6), due date)',
  `INSERT INTO loans VALUES
    (1, 1, 'Emma', 4.50, true, TIMESTAMP '2026-03-31 23:30:00.000001', DATE '2026-04-14'),
    (2, 1, 'emma', 7.00, false, TIMESTAMP '2026-01-31 00:00:00.000000', DATE '2026-02-28'),
    (3, 2, 'Émile, ou De l''éducation', 0.00, true, TIMESTAMP '2023-01-01 09:05:07.250000', DATE '2022-12-31'),
    (4, 2, 'Emma', -1.25, false, TIMESTAMP '2024-12-30 12:00:59.000000', DATE '2025-01-05'),
    (5, 1, ' 12 Chairs  ', 10.01, NULL, TIMESTAMP '2021-01-02 23:59:59.999999', DATE '2024-02-29'),
    (6, 3, 'Emma', 2.00, true, TIMESTAMP '2026-03-01 00:00:00.000000', DATE '2026-03-22'),
    (7, NULL, NULL, NULL, NULL, NULL, NULL)`,
  'CREATE TABLE members (id integer, town varchar(40))',
  "INSERT INTO members VALUES (1, 'Bath'), (2, 'York'), (3, 'Bath'), (4, 'Hull')",
];

/** Makes the tables on the shared cluster, and gives the layer over them. */
export async function createLibrary() {
  const schema = uniqueName('library');
  const trino = sharedTrino().withSession({ catalog: 'memory', schema });
  for (const statement of [`CREATE SCHEMA memory.${schema}`, ...LIBRARY_TABLES]) await trino.query(statement);
  return libraryLayer('memory', schema);
}

/** Its queries have the layer's schema as their source. */
export function serveLayer(layer, options = {}) {
  const source = layer.models[0].table.schema;
  const run = (work, signal) => work(sharedTrino().withSession({ signal, source }));
  return mysqlServer({ current: async () => ({ layer }), run }, options);
}
