import type { ErrorCode } from './error-codes.ts';

/** A position in a user's file. `file` is relative to the project; lines and columns count from 1. */
export interface Place {
  readonly file: string;
  readonly line?: number;
  readonly column?: number;
}

/** A place in SQL that was translated says which line it became. As a symbol, it stays out of JSON. */
export const TRANSLATED_LINE: unique symbol = Symbol('translated line');

interface UserErrorFacts {
  readonly code: ErrorCode;
  /** What the user should do next. */
  readonly fix: string;
  readonly place?: Place | undefined;
  /** Evidence printed under the message, such as log lines or sample rows. */
  readonly details?: readonly string[] | undefined;
  /** 1: the project, data or cluster failed. 2: the command was used wrongly. Or another engine's status. */
  readonly exitCode?: number;
  readonly cause?: unknown;
  /** The file that cannot be used because of it, where `place` may be in another, such as a macro's. */
  readonly stops?: string | undefined;
}

/** A fault that the user can mend. Any other error that reaches the top is a bug in ldk. */
export class UserError extends Error {
  readonly code: ErrorCode;
  readonly fix: string;
  readonly place: Place | undefined;
  readonly details: readonly string[];
  readonly exitCode: number;
  readonly stops: string | undefined;

  constructor(message: string, facts: UserErrorFacts) {
    super(message, { cause: facts.cause });
    this.name = 'UserError';
    this.code = facts.code;
    this.fix = facts.fix;
    const { [TRANSLATED_LINE]: translated, ...place } = { ...facts.place } as Place & {
      [TRANSLATED_LINE]?: string;
    };
    this.place = facts.place && place;
    this.details = [...(translated ? [translated] : []), ...(facts.details ?? [])];
    this.stops = facts.stops;
    this.exitCode = facts.exitCode ?? 1;
  }
}

/** For a `catch` where the user's fault is not the end: it becomes a value, and a bug is thrown on. */
export function asUserError(error: unknown): UserError {
  if (error instanceof UserError) return error;
  throw error;
}

export function formatPlace({ file, line, column }: Place): string {
  return [file, line, line === undefined ? undefined : column].filter((part) => part !== undefined).join(':');
}

/** For a command that was used wrongly. */
export function misuse(message: string, fix: string): UserError {
  return new UserError(message, { code: 'usage', fix, exitCode: 2 });
}

/** For a part of the Vulcan or SQLMesh format that ldk's own engine lacks, such as "custom loaders". */
export function unsupported(feature: string, place: Place | undefined): UserError {
  return new UserError(`ldk's engine does not support ${feature}.`, {
    code: 'unsupported',
    place,
    fix: 'Rewrite or remove it, or build with the real tool: --engine vulcan or --engine sqlmesh.',
  });
}
