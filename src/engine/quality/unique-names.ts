/** Numbers the second and later items of one name, since stored results are matched by name. */
export function withUniqueNames<Item extends { readonly name: string }>(items: readonly Item[]): Item[] {
  const uses = new Map<string, number>();
  return items.map((item) => {
    const use = (uses.get(item.name) ?? 0) + 1;
    uses.set(item.name, use);
    return use === 1 ? item : { ...item, name: `${item.name} #${use}` };
  });
}
