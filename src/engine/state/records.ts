import type { Interval } from '../../core/sql/macro-context.ts';
import type { Column, TableName } from '../../core/sql/names.ts';
import type { Grant, Model } from '../../project/models/model.ts';
import type { SemanticLayer } from '../../semantic/layer.ts';
import type { Drafts } from '../../semantic/read/draft.ts';
import type { HistoryEntry } from './history.ts';

/** What state holds: for each collection, the JSON record under each key. A changed shape needs a migration. */
export interface Records {
  /** One record, under `OWNER_KEY`. */
  readonly owner: Owner;
  /** By `Definition.id`. */
  readonly definitions: Definition;
  /** By name. */
  readonly environments: Environment;
  /** By `tableKey`. */
  readonly tables: PhysicalTable;
  /** By `Deployment.inputs`: where rows for those inputs are already built. */
  readonly builds: Build;
  /** By the `tableKey` of the table being written. */
  readonly intents: Intent;
  /** By `tableKey`: the digest of the fixture loaded there. */
  readonly fixtures: string;
  /** By a digest of its files and of the columns under it. */
  readonly layers: AppliedLayer;
  /** By `HistoryEntry.id`. */
  readonly history: HistoryEntry;
  /** By the `tableKey` of a table or a view on a gateway. */
  readonly grants: Granted;
}

export const OWNER_KEY = 'owner';

export interface Owner {
  readonly projectId: string;
  /** Part of every physical name, so that lost state never leads to an old table being overwritten. */
  readonly stateId: string;
  /** Set while a command writes, and left set if it dies. */
  readonly writing: boolean;
  /** In a gateway's state, digests of the address and of the Trino user of the last command that wrote. */
  readonly cluster?: string | undefined;
  readonly writtenBy?: string | undefined;
  /** Since when nobody has asked for that command's statements, if known. 0 says that they have all ended. */
  readonly silentSince?: number | undefined;
  readonly receipt?: Receipt | undefined;
  /** Set in a gateway's state once it holds none of that cluster's values. */
  readonly keepsNoValues?: boolean | undefined;
  readonly plugins?: PluginSets | undefined;
}

/** The local cluster's plugins, by digest. Tables that were built under one set hold while all of it is loaded. */
export interface PluginSets {
  readonly sets: readonly (readonly string[])[];
  /** The index of the set that the last `up` loaded. */
  readonly current: number;
}

/** The last write of a gateway's state, as a view on that cluster also records it. */
export interface Receipt {
  readonly view: TableName;
  readonly token: string;
  /** What the view held before, and still holds if the command died before it could change that. */
  readonly previous?: string | undefined;
}

/** A digest for each aspect of a model, under the name that a plan gives it. */
export type Aspects = Readonly<Record<string, string>>;

export interface Definition {
  readonly id: string;
  readonly model: Model;
  /** What decides the rows. */
  readonly data: Aspects;
  readonly metadata: Aspects;
  /** What `metadataOf` gave before secrets were taken out of the model, if any were. */
  readonly wholeMetadata?: Aspects;
}

export interface Environment {
  readonly name: string;
  readonly release: Release;
  /** What `rollback` returns to. */
  readonly previous?: Release | undefined;
  /** The keys of the semantic layers that go with `release` and `previous`, if they have one. */
  readonly layer?: string | undefined;
  readonly previousLayer?: string | undefined;
  readonly rolledBack: boolean;
  readonly updatedAt: number;
  /** When a plan last added, edited or removed each model, semantic model and metric. 0.1.0 did not set it. */
  readonly editedAt?: Readonly<Record<string, number>> | undefined;
  /** For each model with an `auto_restatement_cron`, the execution time from which its next tick counts. */
  readonly restatedAt?: Readonly<Record<string, number>> | undefined;
  /** Set by a run of every model, and cleared by a failed run and by the next plan. */
  readonly hasRun?: boolean | undefined;
  /** A digest of the tables and rules for which no result was missing, so that an unchanged plan need not look. */
  readonly checked?: string | undefined;
  /** Views that do not match `release` yet. */
  readonly swap?: Swap | undefined;
}

export interface AppliedLayer {
  /** What it was built from, so that it can be checked again when a model under it changes. */
  readonly drafts: Drafts;
  readonly layer: SemanticLayer;
}

/** By model key, parents before children. */
export type Release = Readonly<Record<string, Deployment>>;

export interface Deployment {
  readonly name: TableName;
  readonly definition: string;
  /** A digest of the model's data aspects and its parents' versions. */
  readonly inputs: string;
  /** The inputs and, where the table keeps history, which table. */
  readonly version: string;
  /** An EMBEDDED model has none. */
  readonly table?: TableName | undefined;
  /** Absent where it is the default one. Read it with `viewOf`. */
  readonly view?: TableName | undefined;
  /** The keys that the model had before it was renamed, by which another environment knows it. */
  readonly formerKeys?: readonly string[] | undefined;
  /** What readers see. A table that keeps history may hold more. */
  readonly columns: readonly Column[];
}

export interface Granted {
  readonly name: TableName;
  /** Those that ldk made, or was about to. It revokes no other. */
  readonly own: readonly Grant[];
  /** What the models asked for, once all of it is in place. */
  readonly applied?: readonly Grant[] | undefined;
}

export interface Swap {
  readonly create: readonly string[];
  readonly drop: readonly TableName[];
}

export interface PhysicalTable {
  readonly name: TableName;
  readonly model: string;
  readonly type: 'table' | 'view';
  readonly keepsHistory: boolean;
  /** Until then its existence proves nothing, and nothing reads it. */
  readonly complete: boolean;
  readonly columns: readonly Column[];
  readonly intervals: readonly Interval[];
  /** The earliest and the latest time ever loaded. They outlast a restatement, which clears intervals. */
  readonly began?: number | undefined;
  readonly reached: number;
  readonly revisions?: Revisions | undefined;
  /** Where it keeps history, the time before the model's last edit, which is never loaded again unasked. */
  readonly frozenUntil?: number | undefined;
  /** How often it was loaded, which tells those who keep results that its rows have changed. */
  readonly loads?: number | undefined;
  /** How many rows it has, where its last load wrote them all. It only chooses session properties. */
  readonly rows?: number | undefined;
  /** For a view, a digest of its SQL as Trino stores it. Absent until the command that defines it ends. */
  readonly viewText?: string | undefined;
  /** When it was last built or loaded, which tells it from an earlier table of the same name. 0.1.0 did not set it. */
  readonly writtenAt?: number | undefined;
  /** For a rollup, the `sourceVersion` of the rows that it was made from. */
  readonly madeFrom?: string | undefined;
  /** For a rollup, the Iceberg snapshots that it read and the one that it wrote. One without them is not used. */
  readonly snapshots?: readonly TableSnapshot[] | undefined;
  /** What was found of its semantic keys, by `keysDigest` and the version of its rows. */
  readonly keyScans?: readonly KeyScan[] | undefined;
  /** The `audits` aspect that its rows last passed. */
  readonly auditedWith?: string | undefined;
  /** When an environment or a rollback last needed it. */
  readonly neededAt: number;
}

export interface TableSnapshot {
  readonly table: TableName;
  readonly id: string;
}

interface KeyScan {
  readonly keys: string;
  readonly data: string;
  readonly warnings: readonly string[];
}

/** How often some time has been loaded. Time that has none was not loaded, or was before ldk counted. */
export interface Revision extends Interval {
  readonly count: number;
}

/** Rows are out of date wherever a parent's own revision is no longer the one that they were made from. */
export interface Revisions {
  readonly own: readonly Revision[];
  /** As they were read, by model key. A view stands for the models under it. */
  readonly parents: Readonly<Record<string, readonly Revision[]>>;
}

interface Build {
  readonly table: TableName;
  readonly columns: readonly Column[];
}

/** One evaluation of a model. */
export interface Load {
  /** What the time macros cover. Absent for kinds that have no window. */
  readonly window?: Interval | undefined;
  /** What counts as loaded afterwards. */
  readonly covers: readonly Interval[];
  /** The table's `madeFrom` afterwards. */
  readonly madeFrom?: string | undefined;
  /** For a rollup, those of the tables under it, from before it read them. */
  readonly snapshots?: readonly TableSnapshot[] | undefined;
  /** What the table has for that time afterwards. */
  readonly revisions?: Revisions | undefined;
}

/** A commit that was about to be sent. If the table's Iceberg snapshot has moved on, it landed. */
export interface Intent {
  readonly table: TableName;
  readonly snapshot: string;
  readonly load: Load;
  readonly executionTime: number;
  /** What the model's post-statements need, if it has any. */
  readonly followUp?: { readonly environment: string; readonly release: Release } | undefined;
}
