import { rankOf } from '../../../../workflows/catalog/match.ts';
import {
  type CatalogReport,
  type FoundCatalog,
  type FoundTable,
  warningsOf,
} from '../../../../workflows/catalog/report.ts';
import { type Child, h } from '../dom.ts';
import { kindText } from '../format.ts';
import { breakable, emptyState, failureBox, hint, records } from '../parts.ts';
import { hrefOf } from '../route.ts';
import { browseHref, searchHref } from './schemas.ts';

const SHOWN_MATCHES = 8;

export function results({ catalogs, within, words, nearest }: CatalogReport): Child {
  const notices = catalogs.map((catalog) => [
    catalog.pending && h('p', { class: 'callout tone-waiting' }, `Still reading ${catalog.name}…`),
    warningsOf(catalog).map((warning) => failureBox({ ...warning, details: [] })),
  ]);
  const rank = ({ tables: [best] }: FoundCatalog): number => (best ? rankOf(best, words) : 0);
  const found = catalogs.filter(({ total }) => total > 0).sort((a, b) => rank(a) - rank(b));
  const named = within?.table === undefined ? undefined : found[0]?.tables[0];
  if (within && named) return [notices, tableDetail(named, within.catalog)];
  if (found.length > 0) return [notices, found.map(tableList)];
  if (catalogs.every(({ error, pending }) => error || pending)) return notices;
  if (words.length === 0) return [notices, emptyState('There are no tables here', 'Choose another schema.')];
  const links = nearest.map((name, index) => [index > 0 && ' or ', h('a', { href: searchHref(name) }, name)]);
  return [
    notices,
    emptyState(
      `Nothing matches ${words.join(' ')}`,
      catalogs.some(({ error, pending }) => error || pending)
        ? 'The catalogs above have not been searched whole.'
        : 'The search covers names, types and comments.',
      links.length > 0 && h('p', {}, 'Did you mean ', links, '?'),
    ),
  ];
}

function tableList({ name, connector, tables, total }: FoundCatalog): HTMLElement {
  const rows = tables.map((each) => {
    const matches = each.columns.filter((column) => each.matches.includes(column.name));
    return h(
      'li',
      {},
      h(
        'div',
        { class: 'title' },
        h(
          'a',
          { href: searchHref(each.name), 'data-key': each.name },
          h('code', {}, breakable(`${each.schema}.${each.table}`)),
        ),
        pills(each),
      ),
      each.comment && h('p', { class: 'muted clipped' }, each.comment),
      matches
        .slice(0, SHOWN_MATCHES)
        .map(({ name, type, comment }) =>
          h('p', { class: 'match' }, h('code', {}, h('mark', {}, name), ` ${type} `), comment),
        ),
      matches.length > SHOWN_MATCHES &&
        h('p', { class: 'match' }, `and ${matches.length - SHOWN_MATCHES} more`),
    );
  });
  return h(
    'section',
    { 'aria-label': name },
    h(
      'div',
      { class: 'title' },
      h('h2', {}, name),
      h('span', { class: 'muted' }, connector),
      h('span', { class: 'tally' }, total.toLocaleString('en-US')),
    ),
    h('ul', { class: 'card' }, rows),
    tables.length < total &&
      hint(`These are the first ${tables.length}. Choose a schema, or search, for the rest.`),
  );
}

function pills({ type, lineage }: FoundTable): Child {
  const role = lineage && (lineage.kind === 'SOURCE' ? 'source' : `${kindText(lineage.kind)} model`);
  return [h('span', { class: 'pill' }, type), role && h('span', { class: 'pill in-project' }, role)];
}

function tableDetail(found: FoundTable, catalog: string): HTMLElement {
  const { schema, comment, columns, matches, lineage } = found;
  const neighbours = (title: string, names: readonly string[]): Child =>
    names.length > 0 && [
      h('dt', {}, title),
      h(
        'dd',
        {},
        names.map((model) => h('a', { href: hrefOf({ model }) }, breakable(model))),
      ),
    ];
  const rows = columns.map(({ name, type, comment }) => {
    const text = matches.includes(name) ? h('mark', {}, name) : name;
    const href = lineage && hrefOf({ model: lineage.node, column: name });
    return [
      href ? h('a', { href, title: 'Show its lineage' }, text) : text,
      h('span', { class: 'muted' }, type),
      comment,
    ];
  });
  return h(
    'section',
    { 'aria-label': found.name },
    h(
      'p',
      {},
      h('a', { href: browseHref(catalog) }, catalog),
      ' / ',
      h('a', { href: browseHref(catalog, schema) }, schema),
    ),
    h(
      'div',
      { class: 'title' },
      h('h2', {}, found.table),
      pills(found),
      lineage && h('a', { class: 'button', href: hrefOf({ model: lineage.node }) }, 'Show in the graph'),
    ),
    comment && h('p', { class: 'table-comment' }, comment),
    lineage
      ? h('dl', {}, neighbours('Reads', lineage.reads), neighbours('Read by', lineage.readers))
      : h('p', { class: 'muted' }, 'No applied model reads or builds it.'),
    h(
      'div',
      { class: 'card' },
      rows.length > 0
        ? records(
            [
              { title: 'Column', style: 'code' },
              { title: 'Type', style: 'code' },
              { title: 'Comment', style: 'text' },
            ],
            rows,
          )
        : hint('Trino could not read its columns.'),
    ),
  );
}
