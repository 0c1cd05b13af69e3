import { UserError } from '../../core/errors.ts';
import type { Column } from '../../core/sql/names.ts';
import { didYouMean } from '../../core/words.ts';
import type { Model } from './model.ts';

export function findColumn(model: Model, columns: readonly Column[], name: string, namedIn: string): Column {
  const found = columns.find((column) => column.name.toLowerCase() === name);
  if (found) return found;
  const names = columns.map((column) => column.name).filter(Boolean);
  throw new UserError(`${model.key} has ${name} in ${namedIn}, but its query gives no such column.`, {
    code: 'columns',
    place: model.place,
    details: [`The query gives: ${names.join(', ')}`],
    fix: `${didYouMean(name, names)}Select a column of that name, or change ${namedIn}.`,
  });
}
