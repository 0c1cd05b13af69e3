import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from '@tanstack/virtual-core';
import { isNumberType } from '../../../../core/sql/types.ts';
import type { SqlResult } from '../../sql-result.ts';
import { h, region, styled } from '../dom.ts';
import { valueCell } from '../parts.ts';

const ROW_PX = 28;
/** A longer value is cut short in its cell, and shown whole below once it has the focus. */
const WIDEST_CHARACTERS = 60;
const LONGEST_CELL = 400;

export interface Grid {
  readonly element: HTMLElement;
  dispose(): void;
}

/** Only the rows in sight are in the document. */
export function createGrid(result: SqlResult): Grid {
  const { columns, rows } = result;
  const styles = columns.map(({ type }) => isNumberType(type) && 'number');
  const body = region(h('tbody'));
  const headings = columns.map(({ name, type }, index) =>
    h('th', { scope: 'col', class: styles[index], title: `${name} ${type}` }, name, h('small', {}, type)),
  );
  const table = h(
    'table',
    { 'aria-rowcount': rows.length + 1 },
    h('thead', {}, h('tr', {}, h('th', { scope: 'col', class: 'number' }, '#'), headings)),
    body.element,
  );
  table.style.setProperty(
    '--columns',
    widthsOf(result)
      .map((width) => `calc(${width}ch + 26px)`)
      .join(' '),
  );
  const pane = h('div', { class: 'grid card', role: 'region', 'aria-label': 'Rows', tabindex: 0 }, table);
  const whole = h('pre', {
    class: 'whole-value card',
    'aria-label': 'Whole value',
    role: 'region',
    tabindex: 0,
  });

  const row = (index: number): HTMLElement => {
    const cells = (rows[index] ?? []).map((value, column) =>
      h(
        'td',
        { class: styles[column], tabindex: isLong(value) ? 0 : -1, 'data-key': `${index} ${column}` },
        valueCell(value?.slice(0, LONGEST_CELL).replace(/\r\n?|\n/g, '↵') ?? null),
      ),
    );
    const number = h('th', { scope: 'row', class: 'number' }, String(index + 1));
    return styled(h('tr', { 'aria-rowindex': index + 2 }, number, cells), {
      top: `${index * ROW_PX}px`,
      height: `${ROW_PX}px`,
    });
  };
  const virtualizer = new Virtualizer<HTMLElement, HTMLElement>({
    count: rows.length,
    getScrollElement: () => pane,
    estimateSize: () => ROW_PX,
    overscan: 10,
    observeElementRect,
    observeElementOffset,
    scrollToFn: elementScroll,
    onChange(self) {
      const indexes = self.getVirtualIndexes();
      body.show(indexes, () => indexes.map(row));
    },
  });
  styled(body.element, { height: `${rows.length * ROW_PX}px` });
  body.element.addEventListener('focusin', ({ target }) => {
    const { dataset, scrollWidth, clientWidth } = target as HTMLElement;
    const [index = 0, column = 0] = (dataset.key ?? '').split(' ').map(Number);
    const value = rows[index]?.[column] ?? null;
    whole.textContent = isLong(value) || scrollWidth > clientWidth ? value : '';
  });
  // With no framework, these two hooks of the library's are called by hand.
  const dispose = virtualizer._didMount();
  virtualizer._willUpdate();
  return { element: h('div', { class: 'rows' }, pane, whole), dispose };
}

function isLong(value: string | null): boolean {
  return value !== null && (value.length > WIDEST_CHARACTERS || /[\r\n]/.test(value));
}

/** In characters, with the row numbers first. */
function widthsOf({ columns, rows }: SqlResult): number[] {
  const widths = columns.map(({ name, type }, index) =>
    rows.reduce(
      (widest, row) => Math.max(widest, (row[index] ?? 'NULL').length),
      Math.max(name.length, type.length),
    ),
  );
  return [String(rows.length).length, ...widths.map((width) => Math.min(width, WIDEST_CHARACTERS))];
}
