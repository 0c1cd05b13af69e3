import type { Place } from '../../../core/errors.ts';
import { groupHeader } from './group.ts';

const DEADLINE_MS = 30_000;
const RETRY_MS = 3_000;
const PASSING_FAULTS = ['UNREACHABLE', 'CLUSTER_UNAVAILABLE', 'STATE_UNAVAILABLE', 'TOO_MANY_QUERIES'];

/** A request that failed, in the server's own words where it answered. */
export class Fault extends Error {
  readonly code: string;
  readonly fix: string;
  readonly details: readonly string[];
  readonly place: Place | undefined;

  constructor({ code, message, fix, details = [], place }: FaultBody) {
    super(message);
    this.code = code;
    this.fix = fix;
    this.details = details;
    this.place = place;
  }
}

export interface FaultBody {
  readonly code: string;
  readonly message: string;
  readonly fix: string;
  readonly details?: readonly string[];
  readonly place?: Place | undefined;
}

const UNREACHABLE = {
  code: 'UNREACHABLE',
  message: 'The server does not answer.',
  fix: 'Start `ldk serve` again. This page then carries on by itself.',
};

const NO_TOKEN = {
  code: 'UNAUTHORIZED',
  message: 'The server needs its token.',
  fix: 'Open the link that `ldk serve` printed. Or reload, and give the value of `LDK_API_TOKEN` as the password, with any user name.',
};

/** The body of a successful answer. Throws a `Fault` for anything else. */
export async function request(path: string, init: RequestInit = {}): Promise<string> {
  const signal = init.signal ?? AbortSignal.timeout(DEADLINE_MS);
  // `fetch` refuses a relative path on a page whose own address has the token in it.
  const { status, ok, body } = await fetch(location.origin + path, {
    ...init,
    signal,
    headers: { ...init.headers, ...groupHeader() },
  })
    .then(async (response) => ({ status: response.status, ok: response.ok, body: await response.text() }))
    .catch(() => Promise.reject(new Fault(UNREACHABLE)));
  if (ok) return body;
  if (status === 401) throw new Fault(NO_TOKEN);
  throw new Fault(body.startsWith('{"error"') ? JSON.parse(body).error : UNREACHABLE);
}

export async function getJson<T>(path: string, signal?: AbortSignal): Promise<T> {
  return JSON.parse(await request(path, { signal }));
}

export function asFault(error: unknown): Fault {
  if (error instanceof Fault) return error;
  return new Fault({
    code: 'INTERNAL_ERROR',
    message: String(error),
    fix: 'This is a bug in ldk. Please report it.',
  });
}

/** Asks again whenever `inputs` change, and after a fault that may pass. Only the latest answer is delivered. */
export function follower<T>(
  deliver: (answer: T | Fault) => void,
): (inputs: unknown, ask: (signal: AbortSignal) => Promise<T>) => void {
  let asked: string | undefined;
  let pending: AbortController | undefined;
  return async (inputs, ask) => {
    const next = JSON.stringify([inputs]);
    if (next === asked) return;
    asked = next;
    pending?.abort();
    pending = new AbortController();
    const { signal } = pending;
    const answer = await ask(signal).catch(asFault);
    if (signal.aborted) return;
    if (answer instanceof Fault && PASSING_FAULTS.includes(answer.code)) {
      setTimeout(() => (asked = signal.aborted ? asked : undefined), RETRY_MS);
    }
    deliver(answer);
  };
}

export function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
