import { h } from '../dom.ts';
import { emptyState } from '../parts.ts';
import type { View } from '../view.ts';

/** Stands in for the SQL tab until it is first shown, and only then fetches it with its libraries. */
export function createSqlView(): View {
  const element = h('div', { class: 'screen' });
  let latest: Parameters<View['update']>;
  let isRequested = false;
  let workbench: View | undefined;
  const load = async (): Promise<void> => {
    isRequested = true;
    const module = await import('./workbench.ts').catch(() => undefined);
    workbench = module?.createWorkbench();
    element.append(
      workbench?.element ??
        emptyState('The editor did not load', 'Start `ldk serve`, then reload this page.'),
    );
    if (!element.hidden) workbench?.update(...latest);
  };
  return {
    element,
    update(...given) {
      latest = given;
      if (!isRequested) load();
      workbench?.update(...given);
    },
  };
}
