import type { Batch, Write } from './batch.ts';
import { writeFull } from './full.ts';
import { writePartitions } from './partition.ts';
import { writeScd } from './scd.ts';
import { writeTimeRange } from './time-range.ts';
import { writeUniqueKey } from './unique-key.ts';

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
