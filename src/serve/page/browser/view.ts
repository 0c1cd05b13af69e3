import type { Overview } from '../overview.ts';
import type { Route } from './route.ts';

/** One of the page's screens. It is built once, and then told of each change. */
export interface View {
  readonly element: HTMLElement;
  update(overview: Overview, route: Route): void;
}
