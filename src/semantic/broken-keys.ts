import { digest } from '../core/digest.ts';
import { quoteTable } from '../core/sql/names.ts';
import { quoteIdentifier } from '../core/sql/quote.ts';
import type { Trino } from '../core/trino/trino.ts';
import { type Fault, warn } from '../project/fault.ts';
import type { SemanticLayer, SemanticModel } from './layer.ts';

interface Key {
  readonly columns: readonly string[];
  readonly isGrain: boolean;
  /** What declares it to be unique, as in "the grain of orders". */
  readonly claim: string;
  readonly place: SemanticModel['place'];
}

export interface BrokenKey extends Fault {
  /** The same fact for whoever is given an answer. It holds none of the table's values. */
  readonly warning: string;
}

/** Looks for repeats in the grain of `model`, and in the keys that joins take to be unique there. */
export async function brokenKeys(
  trino: Trino,
  layer: SemanticLayer,
  model: SemanticModel,
): Promise<BrokenKey[]> {
  const faults: BrokenKey[] = [];
  for (const { columns, isGrain, claim, place } of keysOf(model, layer)) {
    const keys = columns.map(quoteIdentifier);
    const matchable = isGrain ? 'true' : keys.map((key) => `${key} IS NOT NULL`).join(' AND ');
    const { rows } = await trino.query(
      `SELECT count(*), ${keys.join(', ')} FROM ${quoteTable(model.table)} WHERE ${matchable} GROUP BY ${keys.join(', ')} HAVING count(*) > 1 LIMIT 1`,
    );
    for (const [copies, ...values] of rows) {
      const key = columns.map((column, index) => `${column} = ${values[index] ?? 'NULL'}`).join(' and ');
      const fix = `Remove the repeated rows from ${model.dependsOn}. Until then, a query whose joins rely on that key is refused.`;
      faults.push({
        ...warn(`The data breaks ${claim}: ${model.name} has ${copies} rows with ${key}.`, place, fix),
        warning: `The data breaks ${claim}: ${model.name} has several rows with the same ${columns.join(' and ')}, so this answer may count rows twice.`,
      });
    }
  }
  return faults;
}

/** Changes with the keys that `brokenKeys` would look at. */
export function keysDigest(layer: SemanticLayer, model: SemanticModel): string {
  return digest(keysOf(model, layer).map(({ place, ...key }) => key));
}

function keysOf(model: SemanticModel, { models }: SemanticLayer): Key[] {
  const grain = {
    columns: model.grain,
    isGrain: true,
    claim: `the grain of ${model.name}`,
    place: model.place,
  };
  const joined = models.flatMap((owner) =>
    owner.joins.flatMap(({ name, type, keys, place }): Key[] => {
      const isOwn = owner.name === model.name && type !== 'many_to_one';
      const isTarget = name === model.name && type !== 'one_to_many';
      if (!keys || (!isOwn && !isTarget)) return [];
      const claim = `the ${type} join from ${owner.name} to ${name}`;
      return [{ columns: isOwn ? keys.own : keys.target, isGrain: false, claim, place }];
    }),
  );
  const all = [grain, ...joined];
  // A key that holds an earlier one is unique if that one is.
  const isImplied = (key: Key, index: number): boolean =>
    all.slice(0, index).some(({ columns }) => columns.every((column) => key.columns.includes(column)));
  return all.filter((key, index) => !isImplied(key, index));
}
