import type { QualityStatus, ShownResult } from '../../engine/quality/result.ts';
import type { Ending, Failure, RecordedCommand, Usage } from '../../engine/state/history.ts';

// What the web page, MCP and REST say about a project. Plain JSON, with times in ISO 8601.
// The browser's code reads these types too, so they must not reach anything of Node's.

export type ModelState = 'failed' | 'warning' | 'due' | 'current' | 'source';

export interface About {
  readonly name: string;
  readonly description?: string | undefined;
  readonly gateway: string;
  readonly catalog: string;
  readonly environment: string;
  /** Absent until a plan has been applied to the environment. */
  readonly plannedAt?: string | undefined;
  readonly environments: readonly string[];
  readonly models: number;
  /** Of the models and the source tables. */
  readonly states: Readonly<Record<ModelState, number>>;
  readonly lastCommand?: CommandSummary | undefined;
}

export interface GraphNode {
  /** `catalog.schema.table`. */
  readonly name: string;
  readonly schema: string;
  readonly table: string;
  /** A model kind, or SOURCE. */
  readonly kind: string;
  readonly file?: string | undefined;
  readonly reads: readonly string[];
  readonly state: ModelState;
  /** Why it is failed, warning or due, worst first. */
  readonly reasons: readonly string[];
}

export interface ModelDetail extends GraphNode {
  readonly description?: string | undefined;
  readonly owner?: string | undefined;
  readonly tags: readonly string[];
  readonly grains: readonly (readonly string[])[];
  readonly cron?: string | undefined;
  readonly nextDue?: string | undefined;
  /** The name to query in this environment. */
  readonly view?: string | undefined;
  readonly physicalTable?: string | undefined;
  readonly columns: readonly ColumnDetail[];
  /** As written, with its macros. */
  readonly sql?: string | undefined;
  /** In place of `sql`, for a Python model. */
  readonly python?: string | undefined;
  readonly seedFile?: string | undefined;
  readonly readers: readonly string[];
  readonly loaded: readonly Span[];
  /** What a run would load now. */
  readonly due: readonly Span[];
  readonly quality: readonly Check[];
  /** Newest first. */
  readonly runs: readonly ModelRun[];
}

interface ColumnDetail {
  readonly name: string;
  readonly type: string;
  readonly description?: string | undefined;
}

/** The end is exclusive. */
export interface Span {
  readonly start: string;
  readonly end: string;
}

export interface Check extends Omit<ShownResult, 'checkedAt'> {
  /** Absent if it has not run on the published rows. Its status is then `skip`. */
  readonly checkedAt?: string;
}

export interface Quality {
  /** Of audits and dq rules. A profile counts only if it could not be taken. */
  readonly counts: Readonly<Record<QualityStatus, number>>;
  /** What holds for each check, worst first. */
  readonly checks: readonly Check[];
}

export interface CommandSummary {
  readonly id: number;
  readonly command: RecordedCommand;
  readonly environment: string;
  readonly startedAt: string;
  /** Absent while it runs, and if it was killed. */
  readonly durationMs?: number | undefined;
  /** `idle` is a run that had no rows to load. */
  readonly outcome: Ending | 'running' | 'idle';
  readonly error?: Failure | undefined;
  /** How many models it worked on. */
  readonly models: number;
}

export interface Command extends CommandSummary {
  /** Failures first. */
  readonly loads: readonly ModelRun[];
}

/** What one command did to one model. */
export interface ModelRun {
  readonly commandId: number;
  readonly command: RecordedCommand;
  readonly model: string;
  readonly startedAt: string;
  readonly durationMs: number;
  readonly outcome: Ending;
  readonly batches: number;
  readonly isView?: true | undefined;
  readonly intervals: readonly Span[];
  readonly untimedRows?: number | undefined;
  readonly usage?: Usage | undefined;
  readonly error?: string | undefined;
}
