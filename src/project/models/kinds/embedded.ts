import { type ModelKind, NO_HISTORY, NO_WINDOWS } from './model-kind.ts';

/** Its query becomes a subquery of each reader, and takes that reader's window. */
export const embedded: ModelKind<{ readonly name: 'EMBEDDED' }> = {
  name: 'EMBEDDED',
  options: [],
  read: () => ({ name: 'EMBEDDED' }),
  rules: () => ({
    columns: {},
    schedule: { ...NO_WINDOWS, hasWindow: true },
    write: { type: 'subquery' },
    history: NO_HISTORY,
  }),
};
