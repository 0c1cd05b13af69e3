import { DAY_MS } from './time.ts';

const OFFSET = /GMT([-+])(\d\d):(\d\d)(?::(\d\d))?/;

export interface Zone {
  /** Its canonical name. */
  readonly zone: string;
  /** What a clock there shows at an instant, as if that were UTC. */
  wallTime(instant: number): number;
}

/** Slow, so keep the result. Throws a RangeError for a name that is no zone. */
export function zoneNamed(name: string): Zone {
  const format = new Intl.DateTimeFormat('en', { timeZone: name, timeZoneName: 'longOffset' });
  const wallTime = (instant: number): number => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(format.format(instant)) ?? [];
    const offset = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
    return sign === '-' ? instant - offset : instant + offset;
  };
  return { zone: format.resolvedOptions().timeZone, wallTime };
}

/** Whether the zone's clocks jump over `wall`, as they do when daylight saving starts. */
export function isSkipped(wall: number, { wallTime }: Zone): boolean {
  return [wall - DAY_MS, wall + DAY_MS].every((near) => wallTime(wall - (wallTime(near) - near)) !== wall);
}
