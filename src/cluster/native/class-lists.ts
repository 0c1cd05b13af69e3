// A line of Java's class list is `name id: 7`. That of a plugin's class goes on `super: 0 interfaces: 2 3 source: JAR`.
// Lambdas, whose lines start with @, have no ids, and on Java 17 nothing has.
const CLASS_LINE = /^(\S+) id: (\d+)(?:( super: [^/]*?)( source: .*))?$/;

/** One list from those of several JVMs, each of which numbers the classes in its own way. */
export function mergeClassLists(lists: readonly string[]): string {
  const ids = new Map<string, number>();
  const merged = new Set<string>();
  for (const list of lists) {
    const renumbered = new Map<string, number>();
    // The last line may be half written.
    for (const line of list.split('\n').slice(0, -1)) {
      const [, name, oldId = '', parents = '', source = ''] = CLASS_LINE.exec(line) ?? [];
      if (!name) {
        if (!line.startsWith('#')) merged.add(line);
        continue;
      }
      // An archive holds a name once for Trino itself, and once for all plugins.
      const key = source ? `plugin ${name}` : name;
      const id = ids.get(key) ?? ids.size;
      renumbered.set(oldId, id);
      if (ids.has(key)) continue;
      ids.set(key, id);
      merged.add(
        `${name} id: ${id}${parents.replace(/\d+/g, (each) => String(renumbered.get(each)))}${source}`,
      );
    }
  }
  return [...merged, ''].join('\n');
}
