import * as z from 'zod';
import { UserError } from '../../core/errors.ts';
import { poll } from '../../core/poll.ts';
import { ConnectionError } from '../../core/trino/connection-error.ts';
import type { EndedStatement } from '../../core/trino/trino.ts';

// The parts of `/v1/query/{id}` that a query profile reads. Times become milliseconds, and sizes bytes.

const UNITS: Readonly<Record<string, number>> = {
  ...{ ns: 1e-6, us: 1e-3, ms: 1, s: 1e3, m: 60e3, h: 3600e3, d: 86_400e3 },
  ...{ B: 1, kB: 2 ** 10, MB: 2 ** 20, GB: 2 ** 30, TB: 2 ** 40, PB: 2 ** 50 },
};

/** Of Trino's "1.50s" or "12MB". NaN for any other text. */
export function amountOf(text: string): number {
  const [, digits, unit = ''] = /^\s*([\d.]+)\s*(\w+)\s*$/.exec(text) ?? [];
  return Number(digits) * (UNITS[unit] ?? Number.NaN);
}

const amount = z.string().transform(amountOf).pipe(z.number());

const planNode = z.object({
  id: z.string(),
  name: z.string(),
  descriptor: z.record(z.string(), z.string()),
  details: z.array(z.string()),
  get children() {
    return z.array(planNode);
  },
});

const operator = z.object({
  stageId: z.number(),
  planNodeId: z.string(),
  operatorType: z.string(),
  totalDrivers: z.number(),
  inputPositions: z.number(),
  inputDataSize: amount,
  physicalInputDataSize: amount,
  physicalInputReadTime: amount,
  internalNetworkInputDataSize: amount,
  outputPositions: z.number(),
  addInputWall: amount,
  getOutputWall: amount,
  finishWall: amount,
  blockedWall: amount,
  peakUserMemoryReservation: amount,
  spilledDataSize: amount,
  metrics: z.record(z.string(), z.object({ duration: amount.optional() })).default({}),
});

const task = z.object({
  taskStatus: z.object({ nodeId: z.string() }),
  stats: z.object({
    totalCpuTime: amount,
    processedInputPositions: z.number(),
    fullGcCount: z.number(),
    fullGcTime: amount,
  }),
});

const stage = z.object({
  coordinatorOnly: z.boolean().default(false),
  plan: z.object({
    id: z.string(),
    jsonRepresentation: z
      .string()
      .transform((text): unknown => JSON.parse(text))
      .pipe(planNode),
  }),
  tasks: z.array(task),
  tables: z.record(z.string(), z.object({ connectorName: z.string().optional(), tableName: z.string() })),
});

const qualified = { catalog: z.string(), schema: z.string(), table: z.string() };

const queryInfo = z.object({
  queryId: z.string(),
  finalQueryInfo: z.boolean(),
  session: z.object({ systemProperties: z.record(z.string(), z.string()) }),
  queryStats: z.object({
    elapsedTime: amount,
    queuedTime: amount,
    resourceWaitingTime: amount,
    planningTime: amount,
    totalCpuTime: amount,
    internalNetworkInputDataSize: amount,
    spilledDataSize: amount,
    peakUserMemoryReservation: amount,
    peakTaskUserMemory: amount,
    operatorSummaries: z.array(operator),
  }),
  /** The output's comes first. */
  stages: z
    .array(stage)
    .min(1)
    .transform((all) => all.toSorted((a, b) => Number(a.plan.id) - Number(b.plan.id))),
  referencedTables: z.array(
    z.object({
      ...qualified,
      /** The views through which the table is read. Trino 434 does not say. */
      referenceChain: z
        .array(z.object({ catalogName: z.string(), schemaName: z.string(), viewName: z.string() }).partial())
        .default([]),
    }),
  ),
});

export type QueryInfo = z.output<typeof queryInfo>;
export type Stage = z.output<typeof stage>;
export type PlanNode = z.output<typeof planNode>;
export type Operator = z.output<typeof operator>;

/** The workers' last figures reach the coordinator a moment after a statement ends. */
export function fetchQueryInfo(statement: EndedStatement): Promise<QueryInfo> {
  return poll(async () => parseQueryInfo(await statement.queryInfo().catch(explainRefusal)), {
    until: ({ finalQueryInfo }) => finalQueryInfo,
    everyMs: 100,
    timeoutMs: 5000,
  });
}

function explainRefusal(cause: unknown): never {
  if (!(cause instanceof ConnectionError)) throw cause;
  throw new UserError(`The query ran, but when asked for its figures the cluster ${cause.problem}.`, {
    code: cause.code,
    place: cause.place,
    fix: 'Any proxy must pass on /v1/query, and the user must be allowed to view their own queries.',
    cause,
  });
}

export function parseQueryInfo(text: string): QueryInfo {
  try {
    const { outputStage, stages, ...rest } = JSON.parse(text);
    // Up to 476 the stages are a tree, and after it a list.
    return queryInfo.parse({ ...rest, stages: stages?.stages ?? withSubStages(outputStage) });
  } catch (cause) {
    throw new UserError('The cluster describes its queries in a form that ldk cannot read.', {
      code: 'unsupported',
      fix: 'Run EXPLAIN ANALYZE and the query with `ldk sql`, or profile it on the local cluster.',
      cause,
    });
  }
}

interface StageTree {
  readonly subStages: readonly StageTree[];
}

function withSubStages(root: StageTree): StageTree[] {
  return [root, ...root.subStages.flatMap(withSubStages)];
}
