import { groupBy, memoize } from '../../core/collections.ts';
import { tokenize } from '../../core/sql/lexer.ts';
import { mayRead, type Use, usesByColumn } from '../../core/sql/lineage/uses.ts';
import { isName, nameOf } from '../../core/sql/tokens.ts';
import { readersByKey } from '../../project/models/graph.ts';
import { rulesOf } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { kindTemplates } from '../../project/models/reads.ts';
import { columnItem, type Edge, type LineageItem, rowsItem } from './graph.ts';
import type { ProjectTables, Resolved } from './tables.ts';

export type Edges = (item: LineageItem) => Edge[];

/** The edges that the models' queries and kinds make. */
export function modelEdges(
  models: ReadonlyMap<string, Model>,
  tables: ProjectTables,
): { into: Edges; outOf: Edges } {
  const readers = readersByKey(
    [...models.values()].map(({ key, reads, readsItself }) => ({
      key,
      reads: readsItself ? [...reads, key] : reads,
    })),
  );
  const rowsOfParents = ({ key, reads }: Model): Edge[] =>
    reads
      .filter((parent) => models.get(parent)?.query ?? models.get(parent)?.python)
      .map((parent) => rowsEdge(parent, key));

  const into: Edges = (item) => {
    const model = models.get(item.table ?? '');
    const query = model && tables.queryOf(model.key);
    if (!model || !query) return [];
    const edgeOf = (use: Use): Edge => ({ ...use, from: sourceItem(use), to: item });
    if (item.type === 'rows')
      return [...query.rows.map(edgeOf), ...kindEdges(model, tables, 'rows'), ...rowsOfParents(model)];
    if (item.column === undefined) return [];
    const added = kindEdges(model, tables, 'column').filter(({ to }) => to.id === item.id);
    return [...added, ...usesOfColumn(model, item.column, tables).map(edgeOf)];
  };

  const usesIn = memoize((reader: Model) => {
    const { key } = reader;
    const { outputs = [], rows = [] } = tables.queryOf(key) ?? {};
    const all = tables.columnsOf(key);
    const feeding = (to: LineageItem, uses: readonly Use[]) => uses.map((use) => ({ ...use, to }));
    const names = (all ?? outputs).flatMap(({ name }) => name ?? []);
    const open = all ? [] : outputs.filter(({ isOpen }) => isOpen);
    const named = all?.map(({ name }) => columnItem(key, name).id);
    const ids = named ?? outputs.map(({ name, copies }) => (name ? columnItem(key, name).id : copies));
    return {
      /** Of each item in the query, and of each star by its table. */
      positions: new Map([...ids, unknownItem(key).id, rowsItem(key).id].map((id, at) => [id, at])),
      /** The tables whose unknown columns it passes on by a star. */
      copied: open.flatMap(({ name, copies }) => (name === undefined && copies) || []),
      usesOf: usesByColumn([
        ...names.flatMap((name) => feeding(columnItem(key, name), usesOfColumn(reader, name, tables))),
        ...open.flatMap(({ uses, copies }) => (copies ? [] : feeding(unknownItem(key), uses))),
        ...feeding(rowsItem(key), rows),
      ]),
    };
  });

  const outOf: Edges = (from) => {
    const { table = '', column } = from;
    const reading = (readers.get(table) ?? []).flatMap((key) => models.get(key) ?? []);
    if (from.type === 'rows')
      return reading.filter(({ key }) => key !== table).map(({ key }) => rowsEdge(table, key));
    if (from.type !== 'column' || column === undefined) return [];
    const model = models.get(table);
    const own = model ? [...kindEdges(model, tables, 'column'), ...kindEdges(model, tables, 'rows')] : [];
    const inReader = (reader: Model): Edge[] => {
      const { copied, positions, usesOf } = usesIn(reader);
      const starred = (copied.includes(table) ? usesOfColumn(reader, column, tables) : [])
        .filter((use) => mayRead(use, table, column))
        .map((use) => ({ ...use, to: columnItem(reader.key, column) }));
      const edges = [...starred, ...usesOf(table, column)].map((use) => ({ ...use, from }));
      const positionOf = ({ to }: Edge): number => positions.get(to.id) ?? positions.get(table) ?? 0;
      return edges.sort((a, b) => positionOf(a) - positionOf(b));
    };
    return [...own.filter((edge) => edge.from.id === from.id), ...reading.flatMap(inReader)];
  };
  return { into, outOf };
}

const byName = memoize((outputs: Resolved['outputs']) => groupBy(outputs, ({ name }) => name));

/** A model takes its query's columns by name. One that the query does not name comes through a star. */
function usesOfColumn({ key, kind }: Model, column: string, tables: ProjectTables): readonly Use[] {
  const outputs = tables.queryOf(key)?.outputs ?? [];
  const named = byName(outputs).get(column)?.[0];
  if (named) return named.uses;
  if (rulesOf(kind).columns.added?.some(({ name }) => name === column)) return [];
  const open = outputs.filter(({ isOpen, lacks }) => isOpen && !lacks?.includes(column));
  const unknown = open.length > 1 ? `More than one table may have the column ${column}.` : undefined;
  return open.flatMap(({ copies, uses }) =>
    copies ? uses.map((use) => ({ ...use, column, unknown })) : uses,
  );
}

/** What the kind's options do with the model's own columns: they decide rows, and may fill further columns. */
function kindEdges(model: Model, tables: ProjectTables, target: 'rows' | 'column'): Edge[] {
  const { key, kind, place } = model;
  const { named = {}, added = [] } = rulesOf(kind).columns;
  if (target === 'column') {
    return Object.values(named).flatMap((column) =>
      added.map(({ name }) => ({
        from: columnItem(key, column),
        to: columnItem(key, name),
        kind: 'expression',
        place,
      })),
    );
  }
  const written = kindTemplates(kind).flatMap((template) => tokenize(template).filter(isName).map(nameOf));
  const own = tables.columnsOf(key) ?? tables.queryOf(key)?.outputs ?? [];
  const columns = [
    ...Object.values(named),
    ...written.filter((each) => own.some(({ name }) => name === each)),
  ];
  return columns.map((column) => ({
    from: columnItem(key, column),
    to: rowsItem(key),
    kind: 'model kind',
    place,
  }));
}

function rowsEdge(parent: string, reader: string): Edge {
  return { from: rowsItem(parent), to: rowsItem(reader), kind: 'rows' };
}

function sourceItem({ table, column }: Use): LineageItem {
  return table !== undefined && column !== undefined ? columnItem(table, column) : unknownItem(table);
}

function unknownItem(table: string | undefined): LineageItem {
  return { id: table ? `unknown columns of ${table}` : 'unknown columns', type: 'unknown', table };
}
