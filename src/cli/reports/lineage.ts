import { readersByKey } from '../../project/models/graph.ts';
import type { LineageNode } from '../../project/models/lineage.ts';
import { paint } from '../terminal/colour.ts';

type Links = (name: string) => readonly string[];

/** Beyond it a tree stops stepping right, so that a long chain prints in linear space. */
const DEEPEST_INDENT = 120;

/** Without a focus, a tree of readers under each table that reads nothing. With one, its two directions. */
export function lineageTree(nodes: readonly LineageNode[], focus: string | undefined): string {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const readers = readersByKey(nodes.map(({ name, reads }) => ({ key: name, reads })));
  const label = (name: string): string => `${name} ${paint('dim', `(${byName.get(name)?.kind})`)}`;
  const parents: Links = (name) => byName.get(name)?.reads ?? [];
  const children: Links = (name) => readers.get(name) ?? [];
  if (focus === undefined) {
    const roots = nodes.filter(({ reads }) => reads.length === 0).map(({ name }) => name);
    return drawTrees(roots, children, label);
  }
  return [
    paint('bold', 'Upstream'),
    drawTrees([focus], parents, label),
    '',
    paint('bold', 'Downstream'),
    drawTrees([focus], children, label),
  ].join('\n');
}

export function lineageMermaid(nodes: readonly LineageNode[]): string {
  const ids = new Map(nodes.map(({ name }, index) => [name, `n${index}`]));
  const boxes = nodes.map(({ name, kind }) => {
    const text = `"${mermaidText(name)}"`;
    return `  ${ids.get(name)}${kind === 'SOURCE' ? `[(${text})]` : `[${text}]`}`;
  });
  const arrows = nodes.flatMap(({ name, reads }) =>
    reads.map((parent) => `  ${ids.get(parent)} --> ${ids.get(name)}`),
  );
  return ['flowchart LR', ...boxes, ...arrows].join('\n');
}

/** Each table's branch is drawn once, or every diamond in the graph would double the output. */
function drawTrees(roots: readonly string[], links: Links, label: (name: string) => string): string {
  const lines: string[] = [];
  const drawn = new Set<string>();
  const pending = roots.map((name) => ({ name, lead: '', indent: '' })).reverse();
  for (let branch = pending.pop(); branch; branch = pending.pop()) {
    const { name, lead, indent } = branch;
    const next = links(name);
    const isRepeat = drawn.has(name) && next.length > 0;
    lines.push(`${lead}${label(name)}${isRepeat ? paint('dim', ' see above') : ''}`);
    if (isRepeat) continue;
    drawn.add(name);
    for (const [index, child] of next.toReversed().entries()) {
      const [joint, under] = index === 0 ? ['└─ ', '   '] : ['├─ ', '│  '];
      pending.push({ name: child, lead: indent + joint, indent: (indent + under).slice(-DEEPEST_INDENT) });
    }
  }
  return lines.join('\n');
}

function mermaidText(text: string): string {
  return text.replace(/[^\p{L}\p{N}_. -]/gu, (character) => `#${character.codePointAt(0)};`);
}
