import { formatPlace } from '../../../../core/errors.ts';
import type { Check, ModelDetail } from '../../../overview/views.ts';
import { type Child, h } from '../dom.ts';
import { timeText } from '../format.ts';
import { closedToGroup } from '../group.ts';
import { hint, records, table, valueCell } from '../parts.ts';
import { badge } from '../status.ts';

const UNPUBLISHED = 'Found in a plan or a load that was not published.';

export function qualityTab({ quality }: ModelDetail): Child {
  const closed = closedToGroup();
  if (closed) return hint(closed);
  if (quality.length === 0)
    return hint('It has no checks. Add `assertions` to the model, or a `kind: dq` file, and run `ldk plan`.');
  return checksTable(quality);
}

function checksTable(checks: readonly Check[]): HTMLElement {
  return records(
    [{ title: 'Result', style: 'tight' }, { title: 'Check' }, { title: 'Finding', style: 'text' }],
    checks.map((check) => [
      badge(check.checkedAt ? check.status : 'not run'),
      [h('div', {}, check.name), h('small', { class: 'muted' }, natureOf(check))],
      [h('div', {}, check.message), check.unpublished && h('div', {}, UNPUBLISHED), evidence(check)],
    ]),
  );
}

function natureOf({ kind, blocking, dimension }: Check): string {
  const name = { audit: blocking ? 'blocking audit' : 'audit', dq: 'dq rule', profile: 'column profile' }[
    kind
  ];
  return dimension ? `${name} · ${dimension}` : name;
}

function evidence({ sample, statistics, place, checkedAt }: Check): Child {
  const origin = [...(place ? [formatPlace(place)] : []), ...(checkedAt ? [timeText(checkedAt)] : [])].join(
    ' · ',
  );
  const figures = Object.entries(statistics ?? {}).map(([name, value]) => [
    h('dt', {}, name),
    h('dd', {}, value),
  ]);
  return [
    h('small', { class: 'muted' }, origin),
    sample &&
      table(
        sample.columns.map((title) => ({ title, style: 'code' })),
        sample.rows.map((row) => row.map(valueCell)),
      ),
    figures.length > 0 && h('details', {}, h('summary', {}, 'Figures'), h('dl', {}, figures)),
  ];
}
