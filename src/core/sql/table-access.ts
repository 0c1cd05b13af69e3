import { dottedName } from './grammar.ts';
import { type Tokens, tokensOf } from './lexer.ts';
import { findReferences } from './references.ts';
import { findTarget } from './statement-target.ts';
import { splitTokens } from './statements.ts';
import { firstToken, hasKeys, inParentheses, keyAt, listItems, type Nodes, nest } from './token-groups.ts';
import { nameOf, unquote } from './tokens.ts';

/** A table's name as it was written: one to three parts. */
export type NameParts = readonly string[];

/** What becomes of a table itself, as opposed to some of its rows. */
export type TableChange = 'CREATE' | 'OVERWRITE' | 'ALTER' | 'RENAME' | 'TRUNCATE' | 'DROP';

interface TableWrite {
  readonly name: NameParts;
  readonly change?: TableChange | undefined;
  readonly renamedFrom?: NameParts;
}

interface TableAccess {
  readonly reads: readonly NameParts[];
  readonly writes: readonly TableWrite[];
}

const NOTHING: TableAccess = { reads: [], writes: [] };
const ONLY_READING = new Set(['SELECT', 'WITH', 'VALUES', 'TABLE', '(', 'ANALYZE']);

/** By the first keyword of each statement that writes its target. */
const CHANGES: ReadonlyMap<string, TableChange | undefined> = new Map([
  ['INSERT', undefined],
  ['UPDATE', undefined],
  ['DELETE', undefined],
  ['MERGE', undefined],
  ['REFRESH', undefined],
  ['CREATE', 'CREATE'],
  ['ALTER', 'ALTER'],
  ['COMMENT', 'ALTER'],
  ['TRUNCATE', 'TRUNCATE'],
  ['DROP', 'DROP'],
]);

/** The connectors' procedures whose first two arguments name the table that they change. */
const PROCEDURES: ReadonlyMap<string, TableChange | undefined> = new Map([
  ['register_table', 'CREATE'],
  ['unregister_table', 'DROP'],
  ['migrate', 'ALTER'],
  ['rollback_to_snapshot', undefined],
  ['vacuum', undefined],
  ['sync_partition_metadata', undefined],
  ['create_empty_partition', undefined],
  ['register_partition', undefined],
  ['unregister_partition', undefined],
]);

/** The tables that running one statement reads and writes. Describing or granting a table does neither. */
export function tableAccess(tokens: Tokens): TableAccess {
  return accessOf(nest(tokens));
}

function accessOf(nodes: Nodes): TableAccess {
  const verb = keyAt(nodes, 0);
  if (hasKeys(nodes, 0, 'EXPLAIN', 'ANALYZE'))
    return accessOf(nodes.slice(keyAt(nodes, 2) === 'VERBOSE' ? 3 : 2));
  if (verb === 'CALL') return accessOfCall(nodes);
  const target = CHANGES.has(verb) ? findTarget(nodes) : undefined;
  if (!target && !ONLY_READING.has(verb)) return NOTHING;
  const named = findReferences(nodes).tables.map(({ parts }) => parts);
  if (!target) return { reads: named, writes: [] };
  const [name, ...reads] = named;
  if (!name) return NOTHING;
  const rest = target.start + name.length * 2 - 1;
  if (verb === 'ALTER' && hasKeys(nodes, rest, 'RENAME', 'TO')) {
    const given = dottedName(nodes, rest + 2);
    // A table's short new name keeps it in its schema. A view's is read like any other name.
    const renamed = keyAt(nodes, 1) === 'TABLE' ? [...name.slice(0, -given.length), ...given] : given;
    return { reads: [name], writes: [{ name: renamed, change: 'RENAME', renamedFrom: name }] };
  }
  const maintains = verb === 'ALTER' && keyAt(nodes, rest) === 'EXECUTE';
  const change = hasKeys(nodes, 1, 'OR', 'REPLACE') ? 'OVERWRITE' : CHANGES.get(verb);
  return { reads, writes: [{ name, change: maintains ? undefined : change }] };
}

function accessOfCall(nodes: Nodes): TableAccess {
  const parts = dottedName(nodes, 1);
  const [procedure = '', catalog] = [parts.at(-1), parts.slice(0, -2)];
  const args = listItems(inParentheses(nodes.at(-1)) ?? []);
  if (procedure === 'execute') return passedOn(textArgument(args, 0, 'query') ?? '', catalog);
  const [schema, table] = [textArgument(args, 0, 'schema_name'), textArgument(args, 1, 'table_name')];
  if (!PROCEDURES.has(procedure) || !schema || !table) return NOTHING;
  const name = [...catalog, schema.toLowerCase(), table.toLowerCase()];
  return { reads: [], writes: [{ name, change: PROCEDURES.get(procedure) }] };
}

/** Statements for the database behind a catalog, which names a table by schema alone. */
function passedOn(text: string, catalog: NameParts): TableAccess {
  const all = splitTokens(tokensOf(text)).map(tableAccess);
  const full = (name: NameParts): NameParts => (name.length === 2 ? [...catalog, ...name] : name);
  return {
    reads: all.flatMap(({ reads }) => reads).map(full),
    // A table that is dropped, renamed into place and commented on has, above all, been renamed.
    writes: all
      .flatMap(({ writes }) => writes)
      .sort((a, b) => Number(a.change === 'RENAME') - Number(b.change === 'RENAME'))
      .map(({ name, change, renamedFrom }) => ({
        name: full(name),
        change,
        ...(renamedFrom && { renamedFrom: full(renamedFrom) }),
      })),
  };
}

function textArgument(args: readonly Nodes[], position: number, name: string): string | undefined {
  const byName = args.find(([key, arrow]) => key && arrow?.key === '=>' && nameOf(firstToken(key)) === name);
  const [value, more] = byName?.slice(2) ?? args[position] ?? [];
  return value?.kind === 'string' && !more ? unquote(value) : undefined;
}
