import { getEventListeners, once } from 'node:events';
import { setImmediate as settle } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { MAX_RUNNING, MAX_WAITING, queryQueue, queryTimeoutMs } from '../../src/serve/query-queue.ts';
import { Statements } from '../../src/serve/statements.ts';

const untilCancelled = (signal: AbortSignal) =>
  once(signal, 'abort').then(() => Promise.reject(new Error('aborted')));
const codeOf = (result: Promise<unknown>) => result.catch((error) => error.restCode);

describe('the queue', () => {
  it('runs a few at a time, in order, and refuses more than can wait', async () => {
    const queue = queryQueue(60_000);
    const started: number[] = [];
    const controls = Array.from({ length: MAX_RUNNING + MAX_WAITING }, () => new AbortController());
    const outcomes = controls.map(({ signal }, index) =>
      codeOf(queue.run((own) => started.push(index) && untilCancelled(own), signal)),
    );
    await settle();
    expect(started).toHaveLength(MAX_RUNNING);
    expect(() => queue.run(untilCancelled)).toThrow('200 are waiting');

    controls[MAX_RUNNING].abort();
    controls[0].abort();
    await settle();
    expect(started.slice(MAX_RUNNING)).toEqual([MAX_RUNNING + 1]);

    await queue.close();
    expect(new Set(await Promise.all(outcomes))).toEqual(new Set(['CANCELLED']));
    expect(started).toHaveLength(MAX_RUNNING + 1);
    expect(controls.flatMap(({ signal }) => getEventListeners(signal, 'abort'))).toEqual([]);
  });

  it('times out those that wait too, and frees their places', async () => {
    const queue = queryQueue(20);
    const outcomes = Array.from({ length: 3 * MAX_RUNNING }, () => codeOf(queue.run(untilCancelled)));
    expect(new Set(await Promise.all(outcomes))).toEqual(new Set(['TIMEOUT']));
    expect(await queue.run(async () => 'ran')).toBe('ran');
  });

  it('reads the time-out in seconds', () => {
    const read = (value?: string) => queryTimeoutMs({ VULCAN_API_QUERY_TIMEOUT: value });
    expect([undefined, '', '2', '0.5', '300s'].map(read)).toEqual([300_000, 300_000, 2_000, 500, 300_000]);
    for (const value of ['0', '-1', '5m', 'soon', '99999999'])
      expect(() => read(value)).toThrow('is not a time-out');
  });
});

describe('kept results', () => {
  const open = () => {
    const statements = new Statements({ run: (work) => work() }, console.error);
    const add = async (rows: unknown[][] = []) => {
      const { statement } = statements.submit({ sql: '', answer: async () => ({ columns: [], rows }) });
      await statement.wait(1000);
      return statement.id;
    };
    return { statements, add };
  };

  it('are the thousand most recently wanted, and never at the cost of a running query', async () => {
    const { statements, add } = open();
    const running = statements.submit({ sql: '', answer: () => new Promise(() => {}) }).statement.id;
    const [wanted, forgotten, next] = [await add(), await add(), await add()];
    statements.find(wanted);
    for (let more = 0; more < 998; more++) await add();
    expect(() => statements.find(forgotten)).toThrow('There is no statement');
    expect([running, wanted, next].map((id) => statements.find(id).status)).toEqual([
      'IN_PROGRESS',
      'SUCCESS',
      'SUCCESS',
    ]);
  });

  it('do not include a query that found no room', () => {
    const queue = queryQueue(60_000);
    onTestFinished(queue.close);
    const statements = new Statements(queue, console.error);
    const submit = () => statements.submit({ sql: '', answer: untilCancelled }).statement.status;
    expect(Array.from({ length: MAX_RUNNING + MAX_WAITING }, submit).at(-1)).toBe('QUEUED');
    expect(submit).toThrow(expect.objectContaining({ restCode: 'TOO_MANY_QUERIES' }));
  });

  it('are fewer when they are large', async () => {
    const { statements, add } = open();
    const rows = Array(60).fill(['x'.repeat(2 ** 20)]);
    const ids = [];
    for (let more = 0; more < 5; more++) ids.push(await add(rows));
    expect(() => statements.find(ids[0])).toThrow('There is no statement');
    expect(statements.find(ids[1]).table.rows).toBe(rows);
  });
});
