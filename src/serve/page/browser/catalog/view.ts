import { asFault, Fault, request } from '../api.ts';
import { button, h, region } from '../dom.ts';
import { emptyState } from '../parts.ts';
import { currentRoute, go, slide } from '../route.ts';
import type { View } from '../view.ts';
import { reportFollower } from './report-follower.ts';
import { results } from './results.ts';
import { schemaList } from './schemas.ts';

const TYPING_MS = 250;

/** Every catalog's schemas, and beside them what the search finds. Browsing is searching for a full name. */
export function createCatalogView(): View {
  const label = 'Find a table or a column';
  const input = h('input', {
    type: 'search',
    placeholder: label,
    'aria-label': label,
    'aria-keyshortcuts': '/',
  });
  const list = region(h('nav', { class: 'choices', 'aria-label': 'Choose a schema' }));
  const found = region(h('div', { class: 'found', role: 'region', 'aria-label': 'Tables' }));
  let search = '';
  let scans = 0;
  let redraw = (): void => {};
  const [everything, matching] = [reportFollower(() => redraw()), reportFollower(() => redraw())];
  const scanAgain = async (): Promise<void> => {
    // If the server is away, the search that follows says so.
    await request('/page/catalog', { method: 'DELETE' }).catch(asFault);
    scans += 1;
    redraw();
  };
  // Sources change without a word to ldk, so coming back to this screen asks again.
  let visits = 0;
  addEventListener('hashchange', () => (visits += Number(currentRoute().view !== 'catalog')));
  let typing: number | undefined;
  input.addEventListener('input', () => {
    clearTimeout(typing);
    // The first key starts a step that Back undoes.
    typing = setTimeout(() => (search ? slide : go)({ search: input.value || undefined }), TYPING_MS);
  });
  const bar = h(
    'div',
    { class: 'catalog-bar' },
    h('div', { class: 'search' }, input, h('kbd', {}, '/')),
    button({ class: 'button' }, scanAgain, 'Scan again'),
  );
  const view: View = {
    element: h(
      'div',
      { class: 'screen' },
      h('aside', { class: 'picker' }, list.element),
      h('div', { class: 'catalog' }, bar, found.element),
    ),
    update(overview, route) {
      redraw = () => view.update(overview, route);
      if (search !== (route.search ?? '')) {
        search = route.search ?? '';
        if (document.activeElement !== input || input.value.trim() !== search.trim()) input.value = search;
        found.element.scrollTop = 0;
      }
      const inputs = [overview.version, overview.trinoUi, scans, visits];
      const all = everything({ search: '' }, inputs);
      const answer = search ? matching({ search }, inputs) : all;
      const within = answer instanceof Fault ? undefined : answer?.within;
      const catalogs = all instanceof Fault ? [] : (all?.catalogs ?? []);
      list.show([catalogs.map((each) => ({ ...each, tables: [] })), within], () =>
        schemaList(catalogs, within),
      );
      found.show(answer instanceof Fault ? answer.message : answer, () =>
        answer instanceof Fault ? emptyState(answer.message, answer.fix) : answer && results(answer),
      );
    },
  };
  return view;
}
