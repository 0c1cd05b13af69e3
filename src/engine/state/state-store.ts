import type { QualityResult } from '../quality/result.ts';
import type { Records } from './records.ts';

type Collection = keyof Records;

export const COLLECTIONS = [
  'owner',
  'definitions',
  'environments',
  'tables',
  'builds',
  'intents',
  'fixtures',
  'layers',
  'history',
  'grants',
] as const satisfies readonly Collection[];

export type State = { readonly [C in Collection]: ReadonlyMap<string, Records[C]> };

/** A change with no record removes the key. */
export type StateChange = {
  [C in Collection]: { readonly collection: C; readonly key: string; readonly record?: Records[C] };
}[Collection];

export interface Migration {
  /** 0 for a store that did not exist. */
  readonly from: number;
  readonly to: number;
}

/** Where ldk remembers what it built. Reading a store that does not exist yet gives empty state. */
export interface StateStore {
  migrate(): Promise<Migration>;
  read(): Promise<State>;
  /** All or nothing. */
  write(changes: readonly StateChange[]): Promise<void>;
  recordQuality(environment: string, results: readonly QualityResult[]): Promise<void>;
  /** Oldest first. Environments share tables, so it has the others' results too, if they say what they hold for. */
  qualityHistory(environment: string): Promise<QualityResult[]>;
  /** Passes every record and quality result through these, in one transaction. */
  rewrite(
    record: (change: StateChange) => StateChange,
    result: (result: QualityResult) => QualityResult,
  ): Promise<void>;
  /** Drops ldk's own tables, and nothing else in the database. */
  erase(): Promise<void>;
  close(): Promise<void>;
}

export function put<C extends Collection>(collection: C, key: string, record: Records[C]): StateChange {
  return { collection, key, record } as StateChange;
}

export function remove(collection: Collection, key: string): StateChange {
  return { collection, key };
}
