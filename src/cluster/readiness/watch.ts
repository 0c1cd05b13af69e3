import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../core/errors.ts';
import { poll } from '../../core/poll.ts';
import { lastLines } from '../last-lines.ts';
import { hideSecrets } from '../login/secrets.ts';
import type { Runtime, Secrets, Task } from '../runtime.ts';
import { diagnose } from './diagnosis.ts';
import type { ProjectInputs } from './project-inputs.ts';

const RETRY_MS = 250;
const WATCH_MS = 400;
const DEADLINE_MS = 180_000;

export interface Watch extends Task, ProjectInputs {
  readonly runtime: Pick<Runtime, 'nodes' | 'log'>;
  readonly secrets: Secrets;
  readonly deadlineMs?: number;
}

/** Either done, or the node that holds things up, with a reason that reads on from its name. */
export type Attempt = 'passed' | { readonly node: string; readonly reason: string };

/** Repeats `attempt` until it passes. A node's death ends the wait at once, even in mid-attempt. */
export async function watchUntil(
  watch: Watch,
  attempt: (signal: AbortSignal) => Promise<Attempt>,
): Promise<void> {
  const finished = new AbortController();
  const signal = AbortSignal.any([watch.signal, finished.signal]);
  try {
    await Promise.race([repeat(watch, attempt, signal), watchNodes(watch, signal)]);
  } catch (error) {
    // A death explains any other failure, whichever was seen first.
    await failIfDead(watch);
    throw error;
  } finally {
    finished.abort();
  }
}

async function repeat(
  watch: Watch,
  attempt: (signal: AbortSignal) => Promise<Attempt>,
  signal: AbortSignal,
): Promise<void> {
  const { deadlineMs = DEADLINE_MS } = watch;
  const timing = { everyMs: RETRY_MS, timeoutMs: deadlineMs, signal };
  const outcome = await poll(() => attempt(signal), { until: (seen) => seen === 'passed', ...timing });
  if (outcome === 'passed') return;
  throw new UserError(`After ${deadlineMs / 1000} s, ${outcome.node} ${outcome.reason}.`, {
    code: 'timeout',
    details: lastLines(await readLog(watch, outcome.node)),
    fix: `Read \`ldk logs ${outcome.node}\`, then run \`ldk down\` and \`ldk up\`.`,
  });
}

async function watchNodes(watch: Watch, signal: AbortSignal): Promise<never> {
  for (;;) {
    await sleep(WATCH_MS, undefined, { signal });
    await failIfDead(watch);
  }
}

async function failIfDead(watch: Watch): Promise<void> {
  const dead = (await watch.runtime.nodes()).find(({ running }) => !running);
  if (dead) throw diagnose(dead, await readLog(watch, dead.name), watch);
}

async function readLog({ runtime, secrets }: Watch, node: string): Promise<string> {
  return hideSecrets(await runtime.log(node), secrets);
}
