import { groupBy } from '../../core/collections.ts';
import { type TreeRow, treeRows } from '../../core/tree-rows.ts';
import type { ColumnLineage, LineageItem, Link } from './graph.ts';

/** An item, with the link that leads to it. A root has none. */
export interface Step {
  readonly item: LineageItem;
  readonly link?: Link | undefined;
}

export interface Section {
  readonly title: string;
  readonly rows: readonly TreeRow<Step>[];
  /** Where there is nothing but the focus. */
  readonly whyEmpty?: string | undefined;
}

const DIRECTIONS = {
  upstream: { title: 'Upstream', near: 'to', far: 'from', nothing: 'No other column gives it values.' },
  downstream: { title: 'Downstream', near: 'from', far: 'to', nothing: 'Nothing takes its values.' },
} as const;

/** The links as trees that grow away from the focus, for the terminal and the page. The direct ones come first. */
export function outline(lineage: ColumnLineage): Section[] {
  return [true, false]
    .flatMap((direct) => [sectionOf(lineage, 'upstream', direct), sectionOf(lineage, 'downstream', direct)])
    .filter(({ rows }) => rows.length > 0);
}

function sectionOf(
  { focus, nodes, links }: ColumnLineage,
  direction: Link['direction'],
  direct: boolean,
): Section {
  const { title, near, far, nothing } = DIRECTIONS[direction];
  const items = new Map(nodes.map((item) => [item.id, item]));
  const stepTo = (id: string, link?: Link): Step[] => {
    const item = items.get(id);
    return item ? [{ item, link }] : [];
  };
  const own = links.filter((link) => link.direction === direction);
  const next = groupBy(
    own.filter((link) => link.direct === direct),
    (link) => link[near],
  );
  // Indirect links branch off anywhere along the direct paths.
  const onPath = new Set([focus, ...own.filter((link) => link.direct).map((link) => link[far])]);
  const roots = (direct ? [focus] : [...onPath].filter((id) => next.has(id))).flatMap((id) => stepTo(id));
  const rows = treeRows(
    roots,
    ({ item }) => (next.get(item.id) ?? []).flatMap((link) => stepTo(link[far], link)),
    ({ item }) => item.id,
  );
  return {
    title: `${title}, ${direct ? 'direct' : 'indirect'}`,
    rows: rows.filter(({ depth, isRepeat }) => depth > 0 || !isRepeat),
    whyEmpty: next.size === 0 ? nothing : undefined,
  };
}

/** How the step is linked and where it comes from, such as `aggregate` and `declared source`. */
export function factsOf({ item: { origin }, link }: Step): string[] {
  const file = origin?.file && (origin.type === 'seed' ? origin.file : `fixture ${origin.file}`);
  return [
    link?.kinds.filter((kind) => kind !== 'rows' && kind !== 'check').join(', '),
    link?.fields && `only ${link.fields.join(', ')}`,
    link?.file && [link.file, link.line].filter(Boolean).join(':'),
    link?.direct !== false &&
      origin &&
      [origin.type, file].filter(Boolean).join(origin.type === 'seed' ? ' ' : ', '),
  ].flatMap((fact) => fact || []);
}
