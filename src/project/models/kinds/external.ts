import type { ModelKind } from './model-kind.ts';

/** Declares a source table. It makes no model, and so has no rules. */
export const external: Omit<ModelKind<{ readonly name: 'EXTERNAL' }>, 'rules'> = {
  name: 'EXTERNAL',
  options: [],
  read: () => ({ name: 'EXTERNAL' }),
};
