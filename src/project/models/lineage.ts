import { downstreamOf, upstreamOf } from './graph.ts';
import type { Kind } from './kinds/model-kinds.ts';
import type { Model } from './model.ts';

export interface LineageNode {
  readonly name: string;
  /** SOURCE is any table that the project reads and does not build. */
  readonly kind: Kind['name'] | 'SOURCE';
  readonly file?: string;
  /** The nodes of this lineage that it reads directly. */
  readonly reads: readonly string[];
}

/** Sources first, then models with parents before children. With `focus`, only what feeds it and what it feeds. */
export function lineageOf(models: readonly Model[], focus?: string): LineageNode[] {
  const modelKeys = new Set(models.map(({ key }) => key));
  const feeding = focus === undefined ? modelKeys : new Set([focus, ...upstreamOf(models, [focus])]);
  const reads = models.filter(({ key }) => feeding.has(key)).flatMap((model) => model.reads);
  const shown = new Set([
    ...feeding,
    ...reads,
    ...(focus === undefined ? [] : downstreamOf(models, [focus])),
  ]);
  const sources = [...shown].filter((key) => !modelKeys.has(key)).sort();
  return [
    ...sources.map((name): LineageNode => ({ name, kind: 'SOURCE', reads: [] })),
    ...models
      .filter(({ key }) => shown.has(key))
      .map(({ key, kind, place, reads }) => ({
        name: key,
        kind: kind.name,
        file: place.file,
        reads: reads.filter((parent) => shown.has(parent)),
      })),
  ];
}
