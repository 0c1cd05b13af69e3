import { join } from 'node:path';
import type { LocalCluster } from '../../cluster/connect.ts';
import { warehouseUploads } from '../../cluster/warehouse-uploads.ts';
import { workerHeapMb } from '../../cluster/worker-heap.ts';
import { silentProgress } from '../../core/progress.ts';
import { applyPlan } from '../../engine/apply/apply-plan.ts';
import { PROD } from '../../engine/names.ts';
import { ALL_TIME } from '../../engine/plan/intervals.ts';
import type { CheckedProject } from '../../engine/prepare/checked-project.ts';
import { duckDbState } from '../../engine/state/duckdb-state.ts';
import type { Release } from '../../engine/state/records.ts';
import { rehearsalFolder } from '../../engine/warehouse/rehearsal.ts';
import { openWriter } from '../../engine/writer.ts';
import { keepingGoing, type Unbuilt } from '../plan/keep-going.ts';
import { makePlan } from '../plan/plan.ts';
import { confinedTrino, type Sandbox } from './sandbox.ts';

export interface LdkBuild {
  readonly release: Release;
  readonly unbuilt: readonly Unbuilt[];
}

/** A first plan for prod, with a state of its own. The tables that prod serves may be stale, or hold history. */
export async function buildWithLdk(
  checked: CheckedProject,
  { trino, projectId }: LocalCluster,
  sandbox: Sandbox,
  executionTime: number,
): Promise<LdkBuild> {
  const { root, viewNaming } = checked.project.config;
  const config = { ...checked.project.config, viewNaming: { ...viewNaming, schemaPrefix: sandbox.prefix } };
  const store = duckDbState(join(rehearsalFolder(root), 'ldk.db'));
  try {
    const opened = await openWriter({
      config,
      projectId,
      store,
      trino: confinedTrino(trino, sandbox),
      progress: silentProgress,
      uploads: warehouseUploads(root),
      workerHeapMb: () => workerHeapMb(root),
    });
    const request = { environment: PROD, clock: { executionTime, range: ALL_TIME, ignoreCron: false } };
    return await keepingGoing(opened, checked, async (writer, held) => {
      const plan = await makePlan(writer, checked, request, held);
      await applyPlan(writer, plan);
      return { release: plan.release };
    });
  } finally {
    await store.close();
  }
}
