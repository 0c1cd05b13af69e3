import type { Formula, RollingWindow } from '../../semantic/layer.ts';
import type { AppliedLayer } from './records.ts';

/** A semantic model or its draft, from when ldk noted these features only in order to refuse them. */
interface OlderModel {
  readonly dimensions: readonly { readonly masked?: boolean }[];
  /** A draft's have no formula. */
  readonly measures: readonly { readonly rollingWindow?: boolean; readonly formula?: Formula }[];
  readonly policies: readonly unknown[];
  readonly unsupported?: unknown;
}

const window: RollingWindow = {
  trailing: 'unbounded',
  leading: 'unbounded',
  offset: 'end',
  incomplete: true,
};

/** A stored layer in today's shape. A plan of the same files then finds no change, unless they use such a feature. */
export function upgradedLayer({ drafts, layer }: AppliedLayer): AppliedLayer {
  return {
    drafts: { ...drafts, models: drafts.models.map(upgraded) },
    layer: { ...layer, models: layer.models.map(upgraded) },
  };
}

function upgraded<T extends object>(stored: T): T {
  const { unsupported: _, ...model } = stored as OlderModel;
  const { dimensions, measures, policies } = model;
  return {
    ...(model as T),
    dimensions: dimensions.map(({ masked: _, ...dimension }) => dimension),
    measures: measures.map(({ rollingWindow, ...measure }) => {
      if (!rollingWindow) return measure;
      const formula = measure.formula?.map((part) => (typeof part === 'string' ? part : { ...part, window }));
      return { ...measure, ...(formula ? { formula } : { window }) };
    }),
    ...(policies.some((each) => typeof each === 'string') && { policies: [], incomplete: true }),
  };
}
