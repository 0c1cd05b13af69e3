import type { SemanticLayer } from '../../semantic/layer.ts';
import { listModels } from '../../semantic/members.ts';
import { type RowFormat, rowPrinter } from '../terminal/rows.ts';

const COLUMNS = ['name', 'kind', 'type', 'description'].map((name) => ({ name, type: 'varchar' }));
const KINDS = ['metric', 'measure', 'dimension', 'segment'];

/** Every name that `ldk query` takes. */
export function listing(layer: SemanticLayer, format: RowFormat): string {
  const entries = listModels(layer).flatMap(
    ({ kind, name, members, meta }): { name: string; kind: string; type: string; meta: typeof meta }[] =>
      kind === 'metric'
        ? [{ name, kind, type: members[0]?.type ?? '', meta }]
        : members.map((each) => ({ ...each, name: `${name}.${each.name}`, kind: each.role })),
  );
  const rows = entries
    .toSorted((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind))
    .map(({ name, kind, type, meta }) => [name, kind, type, meta.description?.trim() ?? '']);
  const printer = rowPrinter(format, COLUMNS);
  return printer.add(rows) + printer.end();
}
