/**
 * Gives each item a GraphQL name of its own. An item whose name is valid and free keeps it. In any other,
 * a character that GraphQL refuses becomes `_`, and `_2`, `_3` and so on settle a clash.
 */
export function byGraphqlName<T>(
  items: readonly T[],
  nameOf: (item: T) => string,
  reserved: readonly string[] = [],
): Map<string, T> {
  const written = new Set(items.map(nameOf));
  const named = new Map<string, T>();
  for (const item of items) {
    const own = nameOf(item);
    const base = validName(own);
    const isTaken = (name: string): boolean =>
      named.has(name) || reserved.includes(name) || (name !== own && written.has(name));
    let name = base;
    for (let suffix = 2; isTaken(name); suffix++) name = validName(`${base}_${suffix}`);
    named.set(name, item);
  }
  return named;
}

/** Names that begin with two underscores belong to introspection. */
function validName(name: string): string {
  return name.replace(/\W/g, '_').replace(/^_+|^(?=\d|$)/, '_');
}
