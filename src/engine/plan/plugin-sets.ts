import type { PluginSets } from '../state/records.ts';

/** No table can have used a plugin that is new, so only one that has changed or gone starts another set. */
export function withPlugins({ sets, current }: PluginSets, loaded: readonly string[]): PluginSets {
  const holds = (set: readonly string[] = []): boolean => set.every((plugin) => loaded.includes(plugin));
  const index = holds(sets[current]) ? current : sets.findLastIndex(holds);
  return index < 0
    ? { sets: [...sets, loaded], current: sets.length }
    : { sets: sets.with(index, loaded), current: index };
}
