import type { RunningNodes } from '../core/running-nodes.ts';
import { tokensOf } from '../core/sql/lexer.ts';
import { tableKey } from '../core/sql/names.ts';
import { findReferences } from '../core/sql/references.ts';
import { nest } from '../core/sql/token-groups.ts';
import type { Config } from '../project/config/config.ts';
import type { CompiledQuery } from '../semantic/compile.ts';
import type { Rollup, SemanticLayer } from '../semantic/layer.ts';
import type { PhysicalTable, TableSnapshot } from './state/records.ts';
import type { State } from './state/state-store.ts';

/** Even a join of each of these rows with all others suits one thread. */
const FEW_ROWS = 20_000;
/** Session properties that those for few rows would replace or contradict. */
const RELATED = /task|writ|distinct|partition_count|aggregation/i;

export type Compiled = Pick<CompiledQuery, 'sql' | 'properties'>;

interface Site {
  readonly config: Config;
  readonly state: State;
  readonly nodes: RunningNodes | undefined;
  readonly hasSameRows: (snapshot: TableSnapshot) => Promise<boolean>;
}

/** Compiles for the tables as they are now: past any rollup that a write has outdated, and sized for their rows. */
export async function compileForTables<C extends Compiled>(
  site: Site,
  layer: SemanticLayer,
  compile: (layer: SemanticLayer) => C,
): Promise<C> {
  const compiled = compile(layer);
  const tables = tablesRead(compiled.sql, site.state);
  const outdated = await outdatedAmong(tables, site);
  if (outdated.length === 0) return { ...compiled, properties: propertiesFor(tables, site) };
  const isUsable = ({ table }: Rollup): boolean => !table || !outdated.includes(tableKey(table));
  const models = layer.models.map((model) => ({ ...model, rollups: model.rollups?.filter(isUsable) }));
  return compileForTables(site, { ...layer, models }, compile);
}

/** One that is not ldk's is undefined. */
export function tablesRead(sql: string, state: State): (PhysicalTable | undefined)[] {
  const keys = findReferences(nest(tokensOf(sql))).tables.map(
    ({ parts: [catalog = '', schema = '', table = ''] }) => tableKey({ catalog, schema, table }),
  );
  return [...new Set(keys)].map((key) => state.tables.get(key));
}

async function outdatedAmong(tables: readonly (PhysicalTable | undefined)[], site: Site): Promise<string[]> {
  const found = tables.map(async (table) => {
    const areSame = await Promise.all(table?.snapshots?.map(site.hasSameRows) ?? []);
    return table && areSame.includes(false) ? [tableKey(table.name)] : [];
  });
  return (await Promise.all(found)).flat();
}

function propertiesFor(
  tables: readonly (PhysicalTable | undefined)[],
  { config, nodes }: Site,
): Compiled['properties'] {
  const rows = tables.reduce((total, table) => total + (table?.rows ?? Infinity), 0);
  const isTuned = Object.keys(config.sessionProperties).some((name) => RELATED.test(name));
  return rows > FEW_ROWS || isTuned ? undefined : nodes?.smallReads;
}
