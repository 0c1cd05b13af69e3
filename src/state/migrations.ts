/** The statements that take the format from each version to the next. Never edit a released step: add one. */
export const MIGRATIONS: readonly (readonly string[])[] = [
  [
    'CREATE SCHEMA IF NOT EXISTS ldk',
    'CREATE TABLE ldk.migrations (version INTEGER NOT NULL)',
    `CREATE TABLE ldk.records (
       collection VARCHAR NOT NULL, key VARCHAR NOT NULL, body VARCHAR NOT NULL)`,
    `CREATE TABLE ldk.quality (
       environment VARCHAR NOT NULL, subject VARCHAR NOT NULL, position BIGINT NOT NULL, body VARCHAR NOT NULL)`,
  ],
];
