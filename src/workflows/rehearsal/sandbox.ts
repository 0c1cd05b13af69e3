import { bindTables } from '../../core/sql/bind-tables.ts';
import type { Sql } from '../../core/sql/fragment.ts';
import { dottedName } from '../../core/sql/grammar.ts';
import { type Tokens, tokensOf } from '../../core/sql/lexer.ts';
import { quoteSchema, type TableName, tableKey } from '../../core/sql/names.ts';
import { writeRisk } from '../../core/sql/read-only.ts';
import { findTarget } from '../../core/sql/statement-target.ts';
import { type NameParts, tableAccess } from '../../core/sql/table-access.ts';
import { hasKeys, nest } from '../../core/sql/token-groups.ts';
import { nameOf } from '../../core/sql/tokens.ts';
import { wholeResult } from '../../core/trino/client.ts';
import type { Trino } from '../../core/trino/trino.ts';

/** Keeps one build's writes, and those of the project's own statements, in the schemas that have a prefix. */
export interface Sandbox {
  readonly prefix: string;
  /** What to send in place of a statement. Nothing, if it would change something outside. */
  confine(statement: Sql | string): Promise<Sql | string | undefined>;
  /** The tables outside whose rows such statements would have changed. */
  readonly spared: ReadonlySet<string>;
}

interface SandboxSite {
  readonly trino: Trino;
  readonly prefix: string;
  readonly defaultCatalog: string;
  /** Hears of a catalog before a schema is made in it. */
  readonly noteCatalog: (catalog: string) => Promise<void>;
}

const ROW_CHANGING = ['INSERT', 'UPDATE', 'DELETE', 'MERGE', 'TRUNCATE'];

/** A table that a statement creates outside is made inside, and later statements find it there. */
export function openSandbox({ trino, prefix, defaultCatalog, noteCatalog }: SandboxSite): Sandbox {
  const moved = new Map<string, TableName>();
  const spared = new Set<string>();
  const schemas = new Map<string, Promise<unknown>>();
  const isInside = ({ schema }: TableName): boolean => schema.startsWith(prefix);
  const createSchema = (name: TableName): Promise<unknown> => {
    const schema = quoteSchema(name);
    const creating =
      schemas.get(schema) ??
      noteCatalog(name.catalog).then(() => trino.query(`CREATE SCHEMA IF NOT EXISTS ${schema}`));
    schemas.set(schema, creating);
    return creating;
  };
  const makeRoom = async (tokens: Tokens): Promise<void> => {
    const schema = newSchemaOf(tokens, defaultCatalog);
    if (schema && isInside(schema)) await createSchema(schema);
    const [target] = tokens[0]?.key === 'CREATE' ? targetsOf(tokens, defaultCatalog) : [];
    if (!target?.schema || isInside(target)) return;
    const inside = { ...target, schema: prefix + target.schema };
    await createSchema(inside);
    moved.set(tableKey(target), inside);
  };
  const redirected = (tokens: Tokens): string | undefined => {
    const names = new Set([...moved.values()].map(({ table }) => table));
    if (!tokens.some((token) => names.has(nameOf(token)))) return undefined;
    return bindTables(tokens, defaultCatalog, (name) => {
      const table = moved.get(tableKey(name));
      return table && { table };
    }).text;
  };
  const mayRun = (tokens: Tokens): boolean => {
    if (writeRisk(tokens)?.cause !== 'statement') return true;
    const targets = targetsOf(tokens, defaultCatalog);
    const outside = targets.find((name) => !isInside(name));
    if (outside && ROW_CHANGING.includes(tokens[0]?.key ?? '')) spared.add(tableKey(outside));
    return targets.length > 0 && !outside;
  };
  return {
    prefix,
    spared,
    async confine(statement) {
      const tokens = tokensOf(typeof statement === 'string' ? statement : statement.text);
      await makeRoom(tokens);
      const text = redirected(tokens);
      return mayRun(text ? tokensOf(text) : tokens) ? (text ?? statement) : undefined;
    },
  };
}

/** The table that a statement changes, and any new name that it gives it. None for other statements that write. */
function targetsOf(tokens: Tokens, catalog: string): TableName[] {
  const nodes = nest(tokens);
  const found = findTarget(nodes);
  if (!found) return [];
  const renamed = tokens[0]?.key === 'ALTER' ? tableAccess(tokens).writes.map(({ name }) => name) : [];
  return [dottedName(nodes, found.start).slice(0, found.length), ...renamed].map((parts) =>
    inFull(parts, catalog),
  );
}

function newSchemaOf(tokens: Tokens, catalog: string): TableName | undefined {
  if (!hasKeys(tokens, 0, 'CREATE', 'SCHEMA')) return undefined;
  return inFull([...dottedName(tokens, hasKeys(tokens, 2, 'IF', 'NOT') ? 5 : 2), ''], catalog);
}

function inFull(parts: NameParts, defaultCatalog: string): TableName {
  const [table = '', schema = '', catalog = defaultCatalog] = parts.toReversed();
  return { catalog, schema, table };
}

/** Every session keeps the source of `trino`, by which its statements are found after a kill. */
export function confinedTrino(trino: Trino, sandbox: Sandbox): Trino {
  const stream: Trino['stream'] = async function* (statement) {
    const confined = await sandbox.confine(statement);
    yield* confined === undefined ? [{ columns: [], rows: [] }] : trino.stream(confined);
  };
  return {
    stream,
    query: (statement) => wholeResult(stream(statement)),
    withSession: (settings) => confinedTrino(trino.withSession({ ...settings, source: undefined }), sandbox),
  };
}
