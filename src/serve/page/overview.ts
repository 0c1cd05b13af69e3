import type { Failure } from '../../engine/state/history.ts';
import type { QueryableModel } from '../../semantic/members.ts';
import type { About, GraphNode } from '../overview/views.ts';

/** About how many milliseconds a period lasts: by name for a standard grain, else by `model.dimension.grain`. */
export type GrainLengths = Readonly<Record<string, number>>;

/** What the browser polls for. Its code reads this type too, so it must not reach anything of Node's. */
export interface Overview {
  readonly about: About;
  readonly graph: readonly GraphNode[];
  /** A plan would stop at this, before anything is recorded. */
  readonly fileFault?: Failure | undefined;
  readonly semantic: readonly QueryableModel[];
  /** Those that some policy has a rule for. */
  readonly groups: readonly string[];
  readonly grainLengths: GrainLengths;
  /** Changes when a model's detail or the activity may have. */
  readonly revision: number;
  /** Changes when the answer to a query may have. */
  readonly version?: string | undefined;
  /** The same for any environment. */
  readonly tablesVersion: string;
  /** Absent while the cluster does not answer. */
  readonly trinoUi?: string | undefined;
}
