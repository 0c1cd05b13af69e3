import { fansOut, joinGraph } from '../join-paths.ts';
import { findNamed, type SemanticLayer } from '../layer.ts';
import { inexact } from './errors.ts';
import type { Field, Scope } from './scope.ts';

/** The joins that tables in FROM declare to each other. They win over any shorter way through other models. */
export function joinHints(scope: Scope): string[][] {
  return scope.flatMap(({ model }, index) => {
    const earlier = scope.slice(0, index).map((table) => table.model);
    const parent = earlier.findLast(({ joins }) => findNamed(joins, model.name));
    const child = earlier.find(({ name }) => findNamed(model.joins, name));
    return parent ? [[parent.name, model.name]] : child ? [[model.name, child.name]] : [];
  });
}

/** A query lists the rows of the models that it shows, where SQL lists those of every table in FROM. */
export function checkRowLevel(layer: SemanticLayer, scope: Scope, shown: readonly Field[]): void {
  const models = scope.map(({ model }) => model);
  const showing = models.filter(({ name }) => shown.some(({ member }) => member.startsWith(`${name}.`)));
  const graph = joinGraph(layer.models, joinHints(scope));
  const repeating = models.find((to) => showing.every((from) => fansOut(graph.path(from.name, to.name))));
  if (!repeating) return;
  throw inexact(
    `The join repeats each row for every row of ${repeating.name}, of which no column is selected.`,
    `Select one, add DISTINCT, or remove ${repeating.name}.`,
  );
}
