import { misuse, UserError } from '../../core/errors.ts';
import type { Join } from '../../core/sql/lineage/conditions.ts';
import type { Column } from '../../core/sql/names.ts';
import { shapeOf } from '../../core/sql/types.ts';
import { didYouMean } from '../../core/words.ts';
import { type HashGroup, isHashable } from './hash.ts';
import { endingsOf, typedName } from './names.ts';

export type Mask = 'blank' | HashGroup;

export interface MaskRequest {
  /** Each is `[[[catalog.]schema.]table.]column`, and means every column whose name ends so. */
  readonly hash: readonly string[];
  readonly blank: readonly string[];
  readonly salt: string;
}

/** The mask of each column that has one, by `columnId`. A hash spreads to every column that is joined to it. */
export function planMasks(
  request: MaskRequest,
  tables: ReadonlyMap<string, readonly Column[]>,
  joins: readonly Join[],
): Map<string, Mask> {
  const types = new Map(
    [...tables].flatMap(([table, columns]) =>
      columns.map(({ name, type }) => [columnId(table, name), shapeOf(type)] as const),
    ),
  );
  const pairs = joins
    .flatMap(([left, right]) =>
      left.parts.flatMap((part, index) => {
        const other = right.parts[index] ?? part;
        const isAligned = part.columns.length === other.columns.length;
        return part.columns.flatMap((column, position) =>
          other.columns
            .filter((_, at) => !isAligned || at === position)
            .map((twin) => ({
              ids: [columnId(left.table, column), columnId(right.table, twin)],
              isComputed: part.isComputed || other.isComputed,
            })),
        );
      }),
    )
    .filter(({ ids }) => ids.every((id) => types.has(id)));

  const masks = new Map<string, Mask>();
  for (const start of request.hash.flatMap((typed) => findColumns(typed, tables, 'hash'))) {
    const members = new Set([start]);
    for (const member of members)
      for (const { ids } of pairs) if (ids.includes(member)) for (const id of ids) members.add(id);
    const unfit = [...members].find((id) => !isHashable(types.get(id) ?? shapeOf('')));
    if (unfit) throw unhashable(unfit, start, types.get(unfit)?.name ?? '');
    const group = {
      salt: request.salt,
      types: [...members].flatMap((id) => types.get(id) ?? []),
      isFolded: pairs.some(({ ids, isComputed }) => isComputed && ids.some((id) => members.has(id))),
    };
    for (const id of members) masks.set(id, group);
  }
  for (const id of request.blank.flatMap((typed) => findColumns(typed, tables, 'blank'))) {
    const twin = pairs.find(({ ids }) => ids.includes(id))?.ids.find((other) => other !== id);
    if (twin) throw misuse(`The models join ${id} to ${twin}, so it cannot be blank.`, 'Hash it instead.');
    masks.set(id, 'blank');
  }
  return masks;
}

export function columnId(table: string, column: string): string {
  return `${table}.${column}`;
}

function findColumns(typed: string, tables: ReadonlyMap<string, readonly Column[]>, verb: string): string[] {
  const all = [...tables].flatMap(([table, columns]) =>
    columns.map(({ name }) => ({
      id: columnId(table, name),
      spellings: [name, ...endingsOf(table).map((ending) => `${ending}.${name}`)],
    })),
  );
  const found = all.filter(({ spellings }) => spellings.includes(typedName(typed)));
  if (found.length > 0) return found.map(({ id }) => id);
  throw new UserError(`No source has a column ${typed} to ${verb}, so nothing was pulled.`, {
    code: 'not-found',
    fix: `${didYouMean(
      typed,
      all.flatMap(({ spellings }) => spellings),
    )}Write it as column or table.column.`,
    exitCode: 2,
  });
}

function unhashable(id: string, named: string, type: string): UserError {
  const subject = id === named ? id : `${id}, which the models join to ${named},`;
  return new UserError(`${subject} is of the type ${type}, which ldk cannot hash.`, {
    code: 'type',
    fix: 'Blank it instead.',
    exitCode: 2,
  });
}
