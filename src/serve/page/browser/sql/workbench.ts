import { count } from '../../../../core/words.ts';
import type { CatalogReport } from '../../../../workflows/catalog/report.ts';
import { SHOWN_ROWS } from '../../sql-result.ts';
import { asFault, Fault } from '../api.ts';
import { reportFollower } from '../catalog/report-follower.ts';
import { button, h } from '../dom.ts';
import { emptyState, failureBox } from '../parts.ts';
import { currentRoute, slide } from '../route.ts';
import type { View } from '../view.ts';
import { tablesOf } from './completion.ts';
import { createEditor } from './editor.ts';
import { createGrid, type Grid } from './grid.ts';
import { type Ran, runQuery, saveCsv, summaryOf } from './result.ts';

/** Browsers refuse an address that changes many times a second. */
const TYPING_MS = 300;
/** Sources change without a word to ldk, so typing asks for their names again this often. */
const CATALOGUE_MS = 60_000;
const ADVICE = `Ctrl-Enter runs the query, or the part that is selected, and Ctrl-Space lists names. The first ${count(SHOWN_ROWS, 'row')} are shown.`;

/** An editor, and the rows of its query. The text is kept in the address, but only the user ever runs it. */
export function createWorkbench(): View {
  const follow = reportFollower(() => redraw());
  let redraw = (): void => {};
  let report: CatalogReport | undefined;
  let catalog = '';
  let reportAskedAt = Date.now();
  let addressed = '';
  let typing: number | undefined;
  let running: AbortController | undefined;
  let shown: { readonly ran: Ran; readonly grid: Grid } | undefined;

  const editor = createEditor({
    catalogue: () => ({ tables: report ? tablesOf(report) : [], catalog }),
    onChange() {
      if (Date.now() - reportAskedAt > CATALOGUE_MS) reportAskedAt = Date.now();
      clearTimeout(typing);
      typing = setTimeout(keepInAddress, TYPING_MS);
    },
    onRun: () => run(),
  });
  const keepInAddress = (): void => {
    if (currentRoute().view !== 'sql') return;
    addressed = editor.text();
    slide({ sql: addressed || undefined });
  };
  const status = h('span', { class: 'muted', role: 'status' });
  const trouble = h('div', { role: 'alert' });
  const output = h('div', { class: 'output' }, emptyState('Run a read-only query', ADVICE));
  const cancel = button({ class: 'button', hidden: true }, () => running?.abort(), 'Cancel');
  const download = button({ class: 'button', hidden: true }, () => save());

  /** One request at a time: a new one cancels the one before. */
  const ask = async (sql: string, whole: boolean): Promise<Ran | undefined> => {
    running?.abort();
    const own = new AbortController();
    running = own;
    trouble.replaceChildren();
    editor.markError();
    const text = editor.text();
    [status.textContent, cancel.hidden, download.hidden] = ['Running…', false, true];
    const answer = await runQuery(sql, whole, own.signal).catch(asFault);
    if (running !== own) return undefined;
    [status.textContent, cancel.hidden, download.hidden] = [shown ? summaryOf(shown.ran) : '', true, !shown];
    if (!(answer instanceof Fault)) return answer;
    if (own.signal.aborted) status.prepend('Cancelled. ');
    else {
      trouble.append(queryFailure(answer));
      if (!whole && text === editor.text()) editor.markError(answer.message, answer.place);
    }
    return undefined;
  };
  const run = async (): Promise<void> => {
    const sql = editor.query();
    if (!sql.trim()) return editor.focus();
    keepInAddress();
    shown?.grid.dispose();
    shown = undefined;
    output.replaceChildren();
    const ran = await ask(sql, false);
    if (!ran) return;
    shown = { ran, grid: createGrid(ran) };
    output.append(shown.grid.element);
    status.textContent = summaryOf(ran);
    [download.textContent, download.hidden] = [ran.isCut ? 'Download all as CSV' : 'Download CSV', false];
  };
  /** A file has no place to say that rows are missing, so a result that was cut is fetched again in full. */
  const save = async (): Promise<void> => {
    const whole = shown?.ran.isCut ? await ask(shown.ran.sql, true) : shown?.ran;
    if (whole) saveCsv(whole);
  };

  const bar = h(
    'div',
    { class: 'query-bar' },
    button({ class: 'button primary' }, run, 'Run'),
    cancel,
    status,
    download,
  );
  const view: View = {
    element: h('section', { class: 'workbench', 'aria-label': 'SQL' }, editor.element, bar, trouble, output),
    update(overview, route) {
      redraw = () => view.update(overview, currentRoute());
      const inputs = [overview.tablesVersion, overview.trinoUi, reportAskedAt];
      const latest = follow({ whole: 'true' }, inputs);
      catalog = overview.about.catalog;
      if (latest && !(latest instanceof Fault) && latest !== report) {
        const wasWhole = isWhole(report);
        if (!wasWhole || isWhole(latest)) report = latest;
        if (!wasWhole) editor.offerNames();
      }
      const { view: name, sql = '' } = route;
      if (name !== 'sql' || sql === addressed) return;
      addressed = sql;
      editor.setText(sql);
    },
  };
  return view;
}

function queryFailure({ message, place, details, fix }: Fault): HTMLElement {
  const at = place?.line ? `Line ${place.line}, column ${place.column ?? 1}: ` : '';
  return failureBox({ message: at + message, details, fix });
}

function isWhole(report: CatalogReport | undefined): boolean {
  return report?.catalogs.every(({ pending }) => !pending) ?? false;
}
