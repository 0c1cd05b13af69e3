import type { GraphNode, Span } from '../../overview/views.ts';

const MIDNIGHT = 'T00:00:00.000Z';

/** Always UTC, as the commands print it. */
export function timeText(iso: string, to: 'minute' | 'second' = 'minute'): string {
  return `${iso.slice(0, to === 'minute' ? 16 : 19).replace('T', ' ')} UTC`;
}

/** Whole days are named inclusively, as people count them. */
export function spanText({ start, end }: Span): string {
  if (!start.endsWith(MIDNIGHT) || !end.endsWith(MIDNIGHT))
    return `${timeText(start)} until ${timeText(end)}`;
  const [first, last] = [start, new Date(Date.parse(end) - 1).toISOString()].map((iso) => iso.slice(0, 10));
  return first === last ? `${first}` : `${first} to ${last}`;
}

export function kindText(kind: string): string {
  return kind.toLowerCase().replaceAll('_', ' ').replace(/^scd/, 'SCD');
}

/** The catalog is worth naming only where it is not the one that the models land in. */
export function schemaText({ name, schema }: GraphNode, catalog: string): string {
  return name.startsWith(`${catalog}.`) ? schema : `${name.split('.')[0]}.${schema}`;
}

export function shortName(model: string, catalog: string): string {
  return model.startsWith(`${catalog}.`) ? model.slice(catalog.length + 1) : model;
}
