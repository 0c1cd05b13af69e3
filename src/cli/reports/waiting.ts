import type { Scheduled } from '../../engine/plan/schedule.ts';
import type { Load } from '../../engine/state/records.ts';
import type { Model } from '../../project/models/model.ts';
import { loadsJson, loadsText } from '../terminal/time-text.ts';

type Models = readonly (Scheduled & { readonly model: Model })[];

/** The time that is due and is not loaded: `unready` by a signal, or `waiting` for a parent. */
export function waitingJson(models: Models): object {
  const lists = (['waiting', 'unready'] as const).map(
    (cause) =>
      [
        cause,
        heldBy(cause, models).map(({ model, loads }) => ({ model, intervals: loadsJson(loads) })),
      ] as const,
  );
  return Object.fromEntries(lists.filter(([, list]) => list.length > 0));
}

export function waitingLines(models: Models): string[] {
  return [
    ...heldBy('unready', models).map(
      ({ model, loads }) => `${model} waits for a signal that ${loadsText(loads)} is ready.`,
    ),
    ...heldBy('waiting', models).map(
      ({ model, loads }) => `${model} waits for its upstream to load ${loadsText(loads)}.`,
    ),
  ];
}

function heldBy(cause: 'waiting' | 'unready', models: Models): { model: string; loads: Load[] }[] {
  return models
    .filter((each) => each[cause].length > 0)
    .map((each) => ({ model: each.model.key, loads: each[cause].map((window) => ({ window, covers: [] })) }));
}
