import { digest } from '../core/digest.ts';
import { snakeCase } from '../project/yaml/schema.ts';
import type { Named, SemanticLayer } from './layer.ts';
import type { Drafts } from './read/draft.ts';

export interface LayerChange {
  readonly name: string;
  readonly kind: 'semantic model' | 'metric';
  readonly change: 'added' | 'removed' | 'changed';
  /** What differs, such as `measures: revenue`. */
  readonly reasons: readonly string[];
}

/** Where a thing stands in its file is no change. */
export function layerChanges<T extends SemanticLayer | Drafts>(before: T, after: T): LayerChange[] {
  return [
    ...compare('semantic model', before.models, after.models),
    ...compare('metric', before.metrics, after.metrics),
  ];
}

function compare(
  kind: LayerChange['kind'],
  before: readonly Named[],
  after: readonly Named[],
): LayerChange[] {
  return differing(before, after).flatMap(([name, old, fresh]): LayerChange[] => {
    if (!old || !fresh) return [{ name, kind, change: old ? 'removed' : 'added', reasons: [] }];
    const reasons = differences(old, fresh);
    return reasons.length > 0 ? [{ name, kind, change: 'changed', reasons }] : [];
  });
}

function differences(before: object, after: object): string[] {
  const [old, fresh] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...fresh.keys(), ...old.keys()])].flatMap((key) => {
    const [was, is] = [old.get(key), fresh.get(key)];
    if (key === 'place' || key === 'table' || essence(was) === essence(is)) return [];
    const label = key === 'meta' ? 'metadata' : snakeCase(key);
    const areMembers = [was, is].every((list) => Array.isArray(list) && list.every((item) => item.name));
    const names = areMembers ? differing<Named>(was, is).map(([name]) => name) : [];
    return [names.length > 0 ? `${label}: ${names.join(' ')}` : label];
  });
}

function differing<T extends Named>(
  before: readonly T[],
  after: readonly T[],
): [string, T | undefined, T | undefined][] {
  const [old, fresh] = [before, after].map((items) => new Map(items.map((item) => [item.name, item])));
  return [...new Set([...after, ...before].map(({ name }) => name))]
    .map((name): [string, T | undefined, T | undefined] => [name, old?.get(name), fresh?.get(name)])
    .filter(([, was, is]) => essence(was) !== essence(is));
}

function essence(value: unknown): string {
  return digest(JSON.parse(JSON.stringify([value], (key, item) => (key === 'place' ? undefined : item))));
}
