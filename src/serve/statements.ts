import { randomUUID } from 'node:crypto';
import type { Result, Trino } from '../core/trino/trino.ts';
import type { State } from '../engine/state/state-store.ts';
import type { Answer } from '../semantic/answer.ts';
import type { Backend } from './backend.ts';
import { MEBIBYTE, weigh } from './bounded-trino.ts';
import { type BugReporter, type Failure, failureOf } from './failure.ts';
import { Refusal } from './refusal.ts';

const KEPT_STATEMENTS = 1_000;
const KEPT_BYTES = 256 * MEBIBYTE;

type Status = 'QUEUED' | 'IN_PROGRESS' | 'SUCCESS' | 'FAILED' | 'CANCELLED';

export type Table = Pick<Result, 'columns' | 'rows'> &
  Partial<Pick<Answer, 'total' | 'hasMore' | 'warnings' | 'rollups'>>;

/** A query that is ready to run. */
export interface Job {
  readonly sql: string;
  /** The same for jobs that ask the same thing. */
  readonly fingerprint: string;
  /** Of what was published when it was submitted. */
  readonly version: string | undefined;
  /** Set if the same SQL must give the same rows for as long as this state and these Iceberg snapshots stand. */
  readonly reuse?:
    | { readonly state: State; readonly snapshots: string; readonly maxAgeMs: number }
    | undefined;
  answer(trino: Trino): Promise<Table>;
}

export interface Statement {
  readonly id: string;
  readonly sql: string;
  readonly fingerprint: string;
  readonly version: string | undefined;
  readonly status: Status;
  readonly table?: Table;
  readonly failure?: Failure;
  /** Resolves when it ends, or after `ms`. */
  wait(ms: number): Promise<void>;
  cancel(): void;
}

type Progressing = { -readonly [Key in keyof Statement]: Statement[Key] };

interface Submission {
  readonly statement: Statement;
  readonly strategy: 'execute' | 'from_cache' | 'await_primary';
}

interface Entry {
  readonly statement: Statement;
  readonly submittedAt: number;
  readonly group: string | undefined;
  /** Weak, so that kept results do not keep old copies of state. */
  readonly state: WeakRef<State> | undefined;
  readonly snapshots: string | undefined;
}

/** The queries that run and the latest results. The oldest results go when there are too many, or too large. */
export class Statements {
  readonly #backend: Pick<Backend, 'run' | 'environment'>;
  readonly #reportBug: BugReporter;
  readonly #entries = new Map<string, Entry>();
  /** The weight of each that has ended, by id, from the least recently wanted. */
  readonly #ended = new Map<string, number>();
  #bytes = 0;

  constructor(backend: Pick<Backend, 'run' | 'environment'>, reportBug: BugReporter) {
    this.#backend = backend;
    this.#reportBug = reportBug;
  }

  /** Only a client that names the same `group` will find the statement, or be given its rows. */
  submit(job: Job, group?: string): Submission {
    const twin = this.#twinOf(job, group);
    if (twin)
      return { statement: this.find(twin.id, group), strategy: twin.table ? 'from_cache' : 'await_primary' };
    const statement = this.#start(job);
    const state = job.reuse && new WeakRef(job.reuse.state);
    const snapshots = job.reuse?.snapshots;
    this.#entries.set(statement.id, { statement, submittedAt: performance.now(), group, state, snapshots });
    return { statement, strategy: 'execute' };
  }

  find(id: string, group?: string): Statement {
    const entry = this.#entries.get(id);
    if (!entry) {
      throw new Refusal(
        'NOT_FOUND',
        `There is no statement ${id}.`,
        'Submit the query again. The server keeps only its latest results, and none over a restart.',
      );
    }
    if (entry.group !== group) {
      const fix = 'Send the header Ldk-Group just as the query did.';
      throw new Refusal('FORBIDDEN', `The statement ${id} was submitted for another group.`, fix);
    }
    const bytes = this.#ended.get(id);
    if (bytes !== undefined && this.#ended.delete(id)) this.#ended.set(id, bytes);
    return entry.statement;
  }

  #twinOf({ reuse, fingerprint }: Job, group: string | undefined): Statement | undefined {
    if (!reuse) return undefined;
    const since = performance.now() - reuse.maxAgeMs;
    return [...this.#entries.values()].findLast(
      ({ statement, submittedAt, state, snapshots, group: asker }) =>
        asker === group &&
        statement.fingerprint === fingerprint &&
        !statement.failure &&
        submittedAt > since &&
        snapshots === reuse.snapshots &&
        state?.deref() === reuse.state,
    )?.statement;
  }

  #start({ sql, fingerprint, version, answer }: Job): Statement {
    const control = new AbortController();
    const statement: Progressing = {
      id: randomUUID(),
      sql,
      fingerprint,
      version,
      status: 'QUEUED',
      wait: (ms) => within(ms, ended),
      cancel: () => control.abort(),
    };
    const ended = this.#run(statement, answer, control.signal).then(() => this.#keep(statement));
    return statement;
  }

  /** Not `async`, so that a full queue refuses the submission itself. */
  #run(statement: Progressing, answer: Job['answer'], signal: AbortSignal): Promise<unknown> {
    const begin = (trino: Trino): Promise<Table> => {
      statement.status = 'IN_PROGRESS';
      return answer(trino);
    };
    return this.#backend.run(begin, signal).then(
      (table) => Object.assign(statement, { status: 'SUCCESS', table }),
      (error: unknown) => {
        const failure = failureOf(error, this.#reportBug, this.#backend.environment);
        return Object.assign(statement, {
          status: failure.code === 'CANCELLED' ? 'CANCELLED' : 'FAILED',
          failure,
        });
      },
    );
  }

  #keep({ id, sql, table }: Statement): void {
    const weight = weigh(sql) + weigh(table?.rows ?? []);
    this.#ended.set(id, weight);
    this.#bytes += weight;
    for (const [oldest, bytes] of this.#ended) {
      if (this.#ended.size <= KEPT_STATEMENTS && this.#bytes <= KEPT_BYTES) break;
      this.#ended.delete(oldest);
      this.#entries.delete(oldest);
      this.#bytes -= bytes;
    }
  }
}

function within(ms: number, ended: Promise<void>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    ended.then(resolve).finally(() => clearTimeout(timer));
  });
}
