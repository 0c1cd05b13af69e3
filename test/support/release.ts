import { findRelease } from '../../src/cluster/programs/trino.ts';
import { silentProgress } from '../../src/core/progress.ts';

/** That release of Trino, or else the one that `ldk up` would take, with its Java. It is downloaded if need be. */
export function trinoRelease(
  version?: number,
  task = { progress: silentProgress, signal: new AbortController().signal },
) {
  return findRelease({ version, image: undefined, etcDir: undefined, home: undefined }, task);
}
