import type { Place } from '../errors.ts';

/** Something in a project that will go wrong (`fail`) or may (`warn`). */
export interface Fault {
  readonly status: 'warn' | 'fail';
  readonly message: string;
  readonly place?: Place | undefined;
  readonly fix: string;
  /** Set where there is one right way to mend it. */
  readonly repair?: Repair | undefined;
}

/** A change to one line of a file. Inserted lines take the indentation of the line that they go before. */
export type Repair = { readonly at: Place } & (
  | { readonly replace: RegExp; readonly by: string }
  | { readonly removeIf: RegExp }
  | { readonly insertBefore: readonly string[] }
  | { readonly append: readonly string[] }
);

export function fail(message: string, place: Place | undefined, fix: string, repair?: Repair): Fault {
  return { status: 'fail', message, place, fix, repair };
}

export function warn(message: string, place: Place | undefined, fix: string, repair?: Repair): Fault {
  return { status: 'warn', message, place, fix, repair };
}
