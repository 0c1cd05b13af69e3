import type { Catalogue, ModelEntry } from './catalogue.ts';

/** The `where` and `orderBy` of one field, which GraphQL has checked against the schema. */
export interface Arguments {
  readonly where?: unknown;
  readonly orderBy?: unknown;
  /** Whose members they name. Absent: they name models first. */
  readonly model: ModelEntry | undefined;
}

/** In the form of a REST query. All must hold. */
export function filtersOf({ where, model }: Arguments, catalogue: Catalogue): object[] {
  return entriesOf(where).flatMap(([key, value]): object[] => {
    const each = (): object[][] =>
      (value as unknown[]).map((item) => filtersOf({ where: item, model }, catalogue));
    if (key === 'AND') return each().flat();
    if (key === 'OR') return [{ or: each().map((and) => ({ and })) }];
    if (!model) return filtersOf({ where: value, model: catalogue.get(key) }, catalogue);
    const member = model.members.get(key)?.reference;
    return Object.entries(value as object).map(([operator, operand]) =>
      // `set: null` goes on with a value, which is refused.
      operator === 'set' && operand !== null
        ? { member, operator: operand ? 'set' : 'notSet' }
        : { member, operator, values: [operand].flat() },
    );
  });
}

/** Pairs of a member and a direction, most significant first. */
export function orderOf({ orderBy, model }: Arguments, catalogue: Catalogue): unknown[][] {
  return [orderBy]
    .flat()
    .flatMap(entriesOf)
    .flatMap(([key, value]) =>
      model
        ? [[model.members.get(key)?.reference, value]]
        : orderOf({ orderBy: value, model: catalogue.get(key) }, catalogue),
    );
}

function entriesOf(input: unknown): [string, unknown][] {
  return Object.entries(input ?? {}).filter(([, value]) => value !== null && value !== undefined);
}
