import { replaceTable } from '../write/batch.ts';
import { type ModelKind, NO_HISTORY, NO_WINDOWS } from './model-kind.ts';

/** Each load replaces the whole table. */
export const full: ModelKind<{ readonly name: 'FULL' }> = {
  name: 'FULL',
  options: [],
  read: () => ({ name: 'FULL' }),
  rules: () => ({
    columns: {},
    schedule: NO_WINDOWS,
    write: { type: 'batches', forBatch: replaceTable, replacesTable: true, hasPreview: true },
    history: NO_HISTORY,
  }),
};
