import { UserError } from '../../core/errors.ts';
import type { Model } from './model.ts';

type Vertex = Pick<Model, 'key' | 'reads' | 'place'>;

/** Parents before children. The result does not depend on the order of `models`. */
export function inDependencyOrder<M extends Vertex>(models: readonly M[]): M[] {
  const { ordered, cycles } = sortModels(models);
  if (cycles[0]) throw cycles[0];
  return ordered;
}

/** Like `inDependencyOrder`, but it orders a loop as if its last link were cut, and reports it. */
export function sortModels<M extends Vertex>(models: readonly M[]): { ordered: M[]; cycles: UserError[] } {
  const byKey = new Map(models.map((model) => [model.key, model]));
  const visits = new Map<string, 'open' | 'reported' | 'done'>();
  const ordered: M[] = [];
  const cycles: UserError[] = [];
  for (const start of models.toSorted((a, b) => (a.key < b.key ? -1 : 1))) {
    if (visits.has(start.key)) continue;
    visits.set(start.key, 'open');
    // An explicit stack, since a chain of models can be deeper than the call stack.
    const trail = [{ model: start, next: 0 }];
    for (let step = trail.at(-1); step; step = trail.at(-1)) {
      const key = step.model.reads[step.next++];
      if (key === undefined) {
        visits.set(step.model.key, 'done');
        ordered.push(step.model);
        trail.pop();
        continue;
      }
      const parent = byKey.get(key);
      if (parent && !visits.has(key)) {
        visits.set(key, 'open');
        trail.push({ model: parent, next: 0 });
      } else if (parent && parent !== step.model && visits.get(key) === 'open') {
        const loop = trail
          .slice(trail.findLastIndex(({ model }) => model === parent))
          .map(({ model }) => model);
        for (const member of loop) visits.set(member.key, 'reported');
        cycles.push(cycleError(loop));
      }
    }
  }
  return { ordered, cycles };
}

/** The models that read any of `keys`, directly or not. A key itself is there only if it reads another. */
export function downstreamOf(models: readonly Vertex[], keys: Iterable<string>): Set<string> {
  const readers = readersByKey(models);
  return reach(keys, (key) => readers.get(key) ?? []);
}

/** The models that any of `keys` reads, directly or not. Source tables are left out. */
export function upstreamOf(models: readonly Vertex[], keys: Iterable<string>): Set<string> {
  const reads = new Map(models.map((model) => [model.key, model.reads]));
  return reach(keys, (key) => reads.get(key)?.filter((parent) => reads.has(parent)) ?? []);
}

/** For each model or source table that is read, the models that read it directly. */
export function readersByKey(models: readonly Pick<Model, 'key' | 'reads'>[]): Map<string, string[]> {
  const readers = new Map<string, string[]>();
  for (const { key, reads } of models) {
    for (const parent of reads) {
      const known = readers.get(parent);
      if (known) known.push(key);
      else readers.set(parent, [key]);
    }
  }
  return readers;
}

/** All that lies one or more steps from `keys`. */
export function reach(keys: Iterable<string>, neighbours: (key: string) => readonly string[]): Set<string> {
  const found = new Set([...keys].flatMap(neighbours));
  for (const key of found) for (const next of neighbours(key)) found.add(next);
  return found;
}

function cycleError(loop: readonly Vertex[]): UserError {
  const keys = loop.map(({ key }) => key);
  return new UserError(`Models read each other in a loop: ${[...keys, keys[0]].join(' -> ')}.`, {
    code: 'model-graph',
    place: loop[0]?.place,
    details: loop.map(
      ({ key, place }, index) => `${place.file}: ${key} reads ${keys[(index + 1) % keys.length]}`,
    ),
    fix: 'Remove one of these references, from the query or from depends_on.',
  });
}
