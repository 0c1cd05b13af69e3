import { type Batch, replaceWith, selectRows, selectStored, type Write } from '../write/batch.ts';

export function writeFull(batch: Batch): Write {
  return { commit: replaceWith(batch, selectStored(batch)), preview: selectRows(batch) };
}
