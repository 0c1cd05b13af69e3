import { writeFull } from '../../project/models/kinds/full.ts';
import { writePartitions } from '../../project/models/kinds/partition.ts';
import { writeScd } from '../../project/models/kinds/scd.ts';
import { writeTimeRange } from '../../project/models/kinds/time-range.ts';
import { writeUniqueKey } from '../../project/models/kinds/unique-key.ts';
import type { Batch, Write } from '../../project/models/write/batch.ts';

export function writeFor(batch: Batch): Write {
  const { kind } = batch.model;
  switch (kind.name) {
    case 'INCREMENTAL_BY_TIME_RANGE':
      return writeTimeRange(batch, kind);
    case 'INCREMENTAL_BY_PARTITION':
      return writePartitions(batch);
    case 'INCREMENTAL_BY_UNIQUE_KEY':
      return writeUniqueKey(batch, kind);
    case 'SCD_TYPE_2_BY_TIME':
    case 'SCD_TYPE_2_BY_COLUMN':
      return writeScd(batch, kind);
    default:
      return writeFull(batch);
  }
}
