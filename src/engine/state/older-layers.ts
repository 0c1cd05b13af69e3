import type { AppliedLayer } from './records.ts';

/** A semantic model or its draft, from when ldk noted these features only in order to refuse them. */
interface OlderModel {
  readonly dimensions: readonly { readonly masked?: boolean }[];
  readonly measures: readonly { readonly rollingWindow?: boolean }[];
  readonly policies: readonly unknown[];
  readonly unsupported?: unknown;
}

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
  const lacksRules =
    policies.some((each) => typeof each === 'string') || measures.some((each) => each.rollingWindow);
  return {
    ...(model as T),
    dimensions: dimensions.map(({ masked: _, ...dimension }) => dimension),
    measures: measures.map(({ rollingWindow: _, ...measure }) => measure),
    ...(lacksRules && { policies: [], incomplete: true }),
  };
}
