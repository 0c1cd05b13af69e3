import * as z from 'zod';
import { parseTime } from '../../core/time.ts';
import { findZone } from '../../core/wall-time.ts';
import { attempt } from '../problems.ts';
import { text } from '../yaml/schema.ts';

const QUANTITY = /^(\d+(?:\.\d+)?)(?:([kMGT])|([KMGT])i)?$/;
const DEPOT = /^dataos:\/\/([\w-]+)(?:[:/][^?\s]*)?(?:\?(\S*))?$/;

/** As Kubernetes counts it: 4G is 4,000,000,000 bytes, and 4Gi is 7% more. */
export const memoryBytes = text
  .pipe(z.string().regex(QUANTITY, 'must be an amount of memory, such as 4Gi or 512Mi'))
  .transform((amount) => {
    const [, number, decimal, binary] = QUANTITY.exec(amount) ?? [];
    const power = ' KMGT'.indexOf((decimal ?? binary ?? ' ').toUpperCase());
    return Math.round(Number(number) * (binary ? 1024 : 1000) ** power);
  });

export const cores = text
  .pipe(z.string().regex(/^\d+(\.\d+)?m?$/, 'must be a count of cores, such as 2 or 500m'))
  .transform((amount) => Number.parseFloat(amount) / (amount.endsWith('m') ? 1000 : 1));

export const depotAddress = z
  .string()
  .regex(DEPOT, 'must be a depot address, such as dataos://lakehouse?purpose=rw')
  .transform((address) => {
    const [, name = '', query] = DEPOT.exec(address) ?? [];
    return { name: name.toLowerCase(), purpose: new URLSearchParams(query).get('purpose') ?? undefined };
  });

/** A phrase such as "in 2 years" means something to ldk, and nothing to the platform. */
export const instant = text
  .transform((written) =>
    /^\d{4}-\d\d-\d\d/.test(written) ? attempt([], () => parseTime(written, 0)) : undefined,
  )
  .pipe(z.number('must be a time, such as "2030-01-01T00:00:00Z"'));

export const timeZone = z.string().refine(findZone, 'must be a time zone, such as UTC');
