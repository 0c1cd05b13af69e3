import { type ModelKind, NO_HISTORY, NO_WINDOWS } from './model-kind.ts';

/** A view over its query, and the kind of a model that names none. */
export const view: ModelKind<{ readonly name: 'VIEW' }> = {
  name: 'VIEW',
  options: ['materialized'],
  read: () => ({ name: 'VIEW' }),
  rules: () => ({ columns: {}, schedule: NO_WINDOWS, write: { type: 'view' }, history: NO_HISTORY }),
};
