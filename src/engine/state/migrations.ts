/**
 * The statements that take the format from each version to the next, in SQL that DuckDB and PostgreSQL share.
 * Never edit a released step: add one.
 */
export const MIGRATIONS: readonly ((schema: string) => readonly string[])[] = [
  (schema) => [
    `CREATE TABLE ${schema}.migrations (version INTEGER NOT NULL)`,
    `CREATE TABLE ${schema}.records (
       collection VARCHAR NOT NULL, key VARCHAR NOT NULL, body VARCHAR NOT NULL)`,
    `CREATE TABLE ${schema}.quality (
       environment VARCHAR NOT NULL, subject VARCHAR NOT NULL, position BIGINT NOT NULL, body VARCHAR NOT NULL)`,
  ],
];
