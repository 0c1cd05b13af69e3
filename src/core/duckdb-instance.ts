// The package is CommonJS, and once bundled, an `import()` of it would give no named exports. Import this instead.
export { DuckDBInstance } from '@duckdb/node-api';
