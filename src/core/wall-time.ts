export interface Zone {
  /** Its canonical name. */
  readonly zone: string;
  /** What a clock there shows at an instant, as if that were UTC. */
  wallTime(instant: number): number;
}

/** No zone's clocks change twice within this. */
const ONE_CHANGE_MS = 86_400_000;
const OFFSET = /GMT([-+])(\d\d):(\d\d)(?::(\d\d))?/;

/** By lower-case name. A formatter is slow to make, and UTC needs none. */
const knownZones = new Map<string, Zone>([['utc', { zone: 'UTC', wallTime: (instant) => instant }]]);

/** Undefined for a name that is no time zone. */
export function findZone(name: string): Zone | undefined {
  const key = name.toLowerCase();
  try {
    if (!knownZones.has(key)) knownZones.set(key, loadZone(name));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return knownZones.get(key);
}

/** As in Trino, a time that the clocks repeat is its first instant, and one that they skip moves forward. */
export function instantOf(wall: number, { wallTime }: Zone): number {
  const withOffsetAt = (near: number): number => wall - (wallTime(near) - near);
  const [before, after] = [withOffsetAt(wall - ONE_CHANGE_MS), withOffsetAt(wall + ONE_CHANGE_MS)];
  return wallTime(before) !== wall && wallTime(after) === wall ? after : before;
}

/** Whether the zone's clocks jump over `wall`, as they do when daylight saving starts. */
export function isSkipped(wall: number, zone: Zone): boolean {
  return zone.wallTime(instantOf(wall, zone)) !== wall;
}

/** Whether the zone's clocks show `wall` twice, as they do when daylight saving ends. */
export function isRepeated(wall: number, zone: Zone): boolean {
  const last = wall - (zone.wallTime(wall + ONE_CHANGE_MS) - (wall + ONE_CHANGE_MS));
  return zone.wallTime(last) === wall && last !== instantOf(wall, zone);
}

function loadZone(name: string): Zone {
  // The first date format loads ICU's data, which most plans can do without.
  if (name === 'UTC') return { zone: name, wallTime: (instant) => instant };
  const format = new Intl.DateTimeFormat('en', { timeZone: name, timeZoneName: 'longOffset' });
  const wallTime = (instant: number): number => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(format.format(instant)) ?? [];
    const offset = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
    return sign === '-' ? instant - offset : instant + offset;
  };
  return { zone: format.resolvedOptions().timeZone, wallTime };
}
