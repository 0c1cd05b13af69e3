import { date, integer, type Value } from './value.ts';

// MySQL's eight modes of counting weeks. The odd ones start on Monday, and the others on Sunday.

/** In these, week 1 is the first with four days in the year. In the others, it is the first whole week. */
const FOUR_DAY_MODES = [1, 3, 4, 6];

/** The day whose year is the year of the week. */
function decidingDay(day: Value, mode: number): Value {
  const sinceStart = mode % 2 === 1 ? `(day_of_week(${day.sql}) - 1)` : `(day_of_week(${day.sql}) % 7)`;
  return date`date_add('day', ${FOUR_DAY_MODES.includes(mode) ? 3 : 0} - ${sinceStart}, ${day})`;
}

export function yearOfWeek(day: Value, mode: number): Value {
  return integer`year(${decidingDay(day, mode)})`;
}

/** From 1, within `yearOfWeek`. */
export function weekOfItsYear(day: Value, mode: number): Value {
  return integer`((day_of_year(${decidingDay(day, mode)}) + 6) / 7)`;
}

/** Modes 0, 1, 4 and 5 stay within the day's own year, and so count from 0. */
export function week(day: Value, mode: number): Value {
  if (mode & 2) return weekOfItsYear(day, mode);
  return integer`((date_diff('day', date_trunc('year', ${day}), ${decidingDay(day, mode)}) + 7) / 7)`;
}
