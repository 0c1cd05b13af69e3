import type { Point } from '@dagrejs/dagre';
import type { GraphNode } from '../../../overview/views.ts';
import { neighbours } from './excerpt.ts';

/** Where an arrow key has led. */
export interface Step {
  readonly selected: string;
  /** Set after Left or Right: the table that was left, and all that it has on that side, drawn or not. */
  readonly among?: { readonly from: string; readonly side: Side; readonly names: readonly string[] };
}

type Side = 'parents' | 'readers';

/** Left and Right follow an edge, and Up and Down then go through the other edges. With one or none, through the column. */
export function stepFor(
  key: string,
  { selected, among }: Step,
  graph: readonly GraphNode[],
  centres: ReadonlyMap<string, Point>,
): Step | undefined {
  const offset = (name: string, axis: 'x' | 'y'): number =>
    (centres.get(name)?.[axis] ?? Number.MAX_SAFE_INTEGER) - (centres.get(selected)?.[axis] ?? 0);
  const nearest = (names: readonly string[]): string | undefined =>
    names.toSorted((a, b) => Math.abs(offset(a, 'y')) - Math.abs(offset(b, 'y')))[0];
  if (key === 'ArrowLeft' || key === 'ArrowRight') {
    const side = key === 'ArrowLeft' ? 'parents' : 'readers';
    const names = (neighbours(graph)[side].get(selected) ?? []).toSorted(
      (a, b) => offset(a, 'y') - offset(b, 'y'),
    );
    const next = among && among.side !== side ? among.from : nearest(names);
    return next === undefined ? undefined : { selected: next, among: { from: selected, side, names } };
  }
  const direction = { ArrowUp: -1, ArrowDown: 1 }[key];
  if (!direction) return undefined;
  if (among && among.names.length > 1) {
    const { names } = among;
    return { selected: names.at((names.indexOf(selected) + direction) % names.length) ?? selected, among };
  }
  const next = nearest(
    [...centres.keys()].filter((name) => offset(name, 'x') === 0 && offset(name, 'y') * direction > 0),
  );
  return next === undefined ? undefined : { selected: next };
}
