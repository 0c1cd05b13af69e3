import type { Place } from '../errors.ts';
import { asDottedName, dottedName, isIdentifier, startsClause, valueEnd } from './grammar.ts';
import type { Token } from './lexer.ts';
import { readCtes } from './query-shape.ts';
import { findTarget } from './statement-target.ts';
import {
  firstToken,
  flatten,
  hasKeys,
  inParentheses,
  keyAt,
  lastToken,
  type Node,
  type Nodes,
} from './token-groups.ts';
import { nameOf } from './tokens.ts';

/** A place where a statement names a table that is not a CTE. */
export interface TableReference {
  readonly parts: readonly string[];
  readonly place: Place;
  /** The tokens of the name; for the `query` role, with the TABLE before it. */
  readonly tokens: readonly Token[];
  /** `query` is `TABLE t`, `argument` is `TABLE(t)`, and `target` is what a statement creates or changes. */
  readonly role: 'relation' | 'query' | 'argument' | 'target';
  /** The token that an alias would follow, if the reference could have one and has none. */
  readonly aliasAfter: Token | undefined;
  /** Whether FOR VERSION AS OF or FOR TIMESTAMP AS OF follows. */
  readonly versioned: boolean;
}

/** The relations of one SELECT, by the name that columns can use. Aliases and CTEs have no reference. */
export interface Block {
  readonly outer: Block | undefined;
  readonly relations: Map<string, (TableReference | undefined)[]>;
}

/** A dotted name in an expression, such as `shop.orders.id`. The star of `orders.*` counts as a part. */
export interface QualifiedColumn {
  readonly parts: readonly string[];
  readonly tokens: readonly Token[];
  readonly block: Block;
}

interface References {
  /** In the order of the text. */
  readonly tables: TableReference[];
  readonly columns: QualifiedColumn[];
  /** Whether it has a JOIN, a comma in FROM, or a subquery outside FROM and WITH, which Trino plans as a join. */
  hasJoin: boolean;
}

interface CteScope {
  readonly outer: CteScope | undefined;
  readonly names: Set<string>;
}

/** The state of the walk through one level. */
interface Level {
  readonly nodes: Nodes;
  readonly found: References;
  readonly ctes: CteScope;
  block: Block;
}

export function findReferences(nodes: Nodes): References {
  const level: Level = {
    nodes,
    found: { tables: [], columns: [], hasJoin: false },
    ctes: { outer: undefined, names: new Set() },
    block: { outer: undefined, relations: new Map() },
  };
  const target = findTarget(nodes);
  let index = target ? readTable(level, target.start, 'target', target.length) : 0;
  if (keyAt(nodes, 0) === 'MERGE') {
    index = readRelation(level, nodes.findIndex(({ key }) => key === 'USING') + 1);
  }
  walk(level, index, false);
  return level.found;
}

function walk(level: Level, start: number, startsInFrom: boolean): void {
  const { nodes, block: outer } = level;
  // FROM also appears in EXTRACT, SUBSTRING and TRIM, whose brackets have no SELECT.
  let inSelect = false;
  let inFrom = startsInFrom;
  let index = start;
  while (index < nodes.length) {
    const key = keyAt(nodes, index - 1) === '.' ? '' : keyAt(nodes, index);
    // In GRANT and REVOKE, SELECT is a privilege.
    if (key === 'SELECT' && !['GRANT', 'REVOKE', 'DENY'].includes(keyAt(nodes, 0))) {
      inSelect = true;
      level.block = { outer, relations: new Map() };
    }
    const isClause = startsClause(nodes, index);
    if (isClause || key === 'SELECT' || key === 'VALUES') inFrom = inSelect && key === 'FROM';
    const relationFollows = inFrom && (isClause || key === 'JOIN' || key === ',');
    if (relationFollows && !isClause) level.found.hasJoin = true;
    index = relationFollows ? readRelation(level, index + 1) : readOther(level, index, key);
  }
}

/** Like every `read…` here, returns the index after what it read. */
function readRelation(level: Level, start: number): number {
  const { nodes } = level;
  const inner = inParentheses(nodes[start]);
  if (inner) {
    const join = innerLevel(level, inner);
    const isQuery = ['SELECT', 'WITH', 'VALUES'].includes(keyAt(inner, 0)) || isTableQuery(inner, 0);
    walk(join, isQuery ? 0 : readRelation(join, 0), !isQuery);
    return readAlias(level, start + 1);
  }
  const call = nodes[start]?.kind === 'word' ? inParentheses(nodes[start + 1]) : undefined;
  if (!call) return readTable(level, start, 'relation');
  walk(innerLevel(level, call), 0, false);
  return readAlias(level, start + (hasKeys(nodes, start + 2, 'WITH', 'ORDINALITY') ? 4 : 2));
}

function readOther(level: Level, index: number, key: string): number {
  const { nodes, found, block } = level;
  const node = nodes[index];
  if (node?.kind === 'group') {
    if (['SELECT', 'WITH'].includes(keyAt(node.nodes, 0))) found.hasJoin = true;
    walk(innerLevel(level, node.nodes), 0, false);
  }
  if (key === 'WITH') return readWith(level, index);
  if (key === 'TABLE') return readTableKeyword(level, index);
  if (key === 'LIKE' && (index === 0 || keyAt(nodes, index - 1) === ','))
    return readTable(level, index + 1, 'target');
  if (keyAt(nodes, index + 1) !== '.' || keyAt(nodes, index - 1) === '.') return index + 1;
  const parts = dottedName(nodes, index);
  if (parts.length === 0) return index + 1;
  const end = index + parts.length * 2 - 1;
  const star = hasKeys(nodes, end, '.', '*') ? ['*'] : [];
  const isFunction = keyAt(nodes, end) === '(';
  if (!isFunction)
    found.columns.push({ parts: [...parts, ...star], tokens: flatten(nodes.slice(index, end)), block });
  return end;
}

function readWith(level: Level, start: number): number {
  const ctes = readCtes(level.nodes, start);
  for (const { name, body } of ctes) {
    if (keyAt(level.nodes, start + 1) === 'RECURSIVE') level.ctes.names.add(name);
    walk(innerLevel(level, body.nodes), 0, false);
    level.ctes.names.add(name);
  }
  return ctes.at(-1)?.end ?? start + 1;
}

function readTableKeyword(level: Level, start: number): number {
  const { nodes, ctes, found } = level;
  if (isTableQuery(nodes, start)) return readTable(level, start + 1, 'query');
  const group = nodes[start + 1];
  const name = inParentheses(group) ?? [];
  const parts = asDottedName(name);
  if (!group || !parts) return start + 1;
  if (!isCte(ctes, parts)) {
    const hasAlias = aliasAt(nodes, start + 2) && !startsArgumentClause(nodes, start + 2);
    const aliasAfter = hasAlias ? undefined : lastToken(group);
    const { place } = firstToken(group);
    found.tables.push({
      parts,
      place,
      tokens: flatten(name),
      role: 'argument',
      aliasAfter,
      versioned: false,
    });
  }
  return start + 2;
}

function readTable(level: Level, start: number, role: TableReference['role'], length?: number): number {
  const { nodes, ctes, found, block } = level;
  const parts = dottedName(nodes, start).slice(0, length);
  const name = parts.at(-1);
  const first = nodes[start];
  if (name === undefined || !first) return start;
  const { place } = firstToken(first);
  const nameEnd = start + parts.length * 2 - 1;
  const versioned = keyAt(nodes, nameEnd) === 'FOR' && hasKeys(nodes, nameEnd + 2, 'AS', 'OF');
  const end = versioned ? valueEnd(nodes, nameEnd + 4) : nameEnd;
  const alias = role === 'relation' || keyAt(nodes, 0) === 'MERGE' ? aliasAt(nodes, end) : undefined;
  const last = nodes[end - 1];
  const aliasAfter = role === 'relation' && !alias && last ? lastToken(last) : undefined;
  const tokens = nodes.slice(role === 'query' ? start - 1 : start, nameEnd).map(firstToken);
  const reference = isCte(ctes, parts) ? undefined : { parts, place, tokens, role, aliasAfter, versioned };
  if (reference) found.tables.push(reference);
  if (role !== 'query') expose(block, alias ? nameOf(alias) : name, alias ? undefined : reference);
  return end;
}

function readAlias({ nodes, block }: Level, index: number): number {
  const alias = aliasAt(nodes, index);
  if (alias) expose(block, nameOf(alias), undefined);
  return index;
}

export function aliasAt(nodes: Nodes, index: number): Token | undefined {
  const [key, next] = [keyAt(nodes, index), keyAt(nodes, index + 1)];
  const alias: Node | undefined = nodes[key === 'AS' ? index + 1 : index];
  const isSuffix =
    (key === 'TABLESAMPLE' && (next === 'BERNOULLI' || next === 'SYSTEM')) ||
    (key === 'MATCH_RECOGNIZE' && next === '(');
  return isIdentifier(alias) && !isSuffix && !startsClause(nodes, index) ? alias : undefined;
}

function startsArgumentClause(nodes: Nodes, index: number): boolean {
  return keyAt(nodes, index) === 'COPARTITION' || ['BY', 'WHEN'].includes(keyAt(nodes, index + 1));
}

function isTableQuery(nodes: Nodes, index: number): boolean {
  return keyAt(nodes, index) === 'TABLE' && isIdentifier(nodes[index + 1]);
}

function isCte(scope: CteScope | undefined, parts: readonly string[]): boolean {
  if (!scope || parts.length > 1) return false;
  return scope.names.has(parts[0] ?? '') || isCte(scope.outer, parts);
}

function expose({ relations }: Block, name: string, reference: TableReference | undefined): void {
  const namesakes = relations.get(name);
  if (namesakes) namesakes.push(reference);
  else relations.set(name, [reference]);
}

function innerLevel({ found, ctes, block }: Level, nodes: Nodes): Level {
  return { nodes, found, block, ctes: { outer: ctes, names: new Set() } };
}
