type Key =
  | 'view'
  | 'model'
  | 'column'
  | 'tab'
  | 'state'
  | 'measure'
  | 'time'
  | 'grain'
  | 'range'
  | 'by'
  | 'env'
  | 'search'
  | 'sql';

/** What is selected. It lives in the URL's fragment, so a link, a reload and Back all keep it. */
export type Route = { readonly [K in Key]?: string | undefined };

export function currentRoute(): Route {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function hrefOf(route: Route): string {
  const set = Object.entries(route).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return `#${new URLSearchParams(set)}`;
}

/** A step that Back undoes. */
export function go(change: Route): void {
  location.hash = hrefOf({ ...currentRoute(), ...change });
}

/** A step too small for the browser's history, such as an arrow key's. */
export function slide(change: Route): void {
  location.replace(hrefOf({ ...currentRoute(), ...change }));
}

/** A value in the address that is none of those that its key takes. */
export interface Unknown {
  readonly key: Key;
  readonly noun: string;
  readonly value: string;
  readonly known: readonly string[];
}

export function unknownIn(
  route: Route,
  key: Key,
  noun: string,
  known: readonly string[],
): Unknown | undefined {
  const value = route[key];
  return value === undefined || known.includes(value) ? undefined : { key, noun, value, known };
}

/** Writes defaults into the address, so that it shows the same once the project has changed. */
export function pin(defaults: Route): void {
  const route = currentRoute();
  const missing = Object.entries(defaults).filter(([key, value]) => value !== undefined && !(key in route));
  if (missing.length > 0) slide(Object.fromEntries(missing));
}
