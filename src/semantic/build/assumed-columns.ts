import type { Column } from '../../core/sql/names.ts';
import type { Model } from '../../project/models/model.ts';
import { leavesOf } from '../compile/filters.ts';
import { UNTYPED } from '../layer.ts';
import type { Drafts, ModelDraft } from '../read/draft.ts';

const NAME = String.raw`(?:"(?:[^"]|"")+"|[\p{L}\p{N}_]+)`;
const REFERENCE = new RegExp(String.raw`\b(\w+)\s*\.\s*(${NAME})|\{\s*(${NAME})\s*\}`, 'gu');

/** For checking all else with no cluster: a model is taken to have whatever columns the files name in it. */
export function assumedColumns(drafts: Drafts, models: readonly Model[]): (key: string) => Column[] {
  const named = new Map<string, string[]>(
    drafts.models.map((draft) => [draft.name.toLowerCase(), listed(draft)]),
  );
  const note = (text: string, own: string): void => {
    for (const [, model = own, column, alone] of text.matchAll(REFERENCE))
      named
        .get(model.toLowerCase())
        ?.push((column ?? alone ?? '').replace(/^"|"$/g, '').replaceAll('""', '"'));
  };
  for (const { name, measures, segments, joins } of drafts.models) {
    const written = [
      ...[...measures, ...segments, ...joins].map(({ expression }) => expression),
      ...measures.flatMap(({ filters }) => filters),
    ];
    for (const template of written) note(template?.text ?? '', name);
  }
  for (const { ts, dimensions } of drafts.metrics)
    for (const reference of [ts, ...dimensions.map(({ ref }) => ref)]) note(reference?.name ?? '', '');
  return (key) => {
    const names = [
      ...(models.find((model) => model.key === key)?.grains.flat() ?? []),
      ...drafts.models.flatMap(
        ({ name, dependsOn }) => (dependsOn.name === key && named.get(name.toLowerCase())) || [],
      ),
    ];
    return [...new Set(names.map((name) => name.toLowerCase()))].map((name) => ({ name, type: UNTYPED }));
  };
}

function listed({ dimensions, everyColumnBut = [], policies, rollups = [] }: ModelDraft): string[] {
  const rolledUp = rollups
    .filter(({ joined }) => joined.length === 0)
    .flatMap(({ dimensions: keys, time }) => (time ? [...keys, time] : keys));
  return [
    ...[...dimensions, ...everyColumnBut].map(({ name }) => name),
    ...rolledUp.map(({ name }) => name.slice(name.indexOf('.') + 1)),
    ...policies.flatMap(({ filters }) => filters.flatMap(leavesOf)).map(({ member }) => member),
  ];
}
