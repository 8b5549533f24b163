import { toMilliseconds } from "../../src/base/units.ts";

/** A length of time with its unit, such as "24h", or "forever". */
export type Duration = string;
export const FOREVER = "forever";

const DAY = 86_400_000;
const UNITS = [
  ["d", "day", DAY],
  ["h", "hour", 3_600_000],
  ["m", "minute", 60_000],
  ["s", "second", 1000],
  ["ms", "millisecond", 1],
] as const;

/** Milliseconds in a duration. `what` names the setting in the error. */
export function lengthOf(duration: Duration, what = "This"): number {
  return duration === FOREVER ? Number.POSITIVE_INFINITY : Math.round(toMilliseconds(duration, what));
}

/** The one spelling of a length of time. */
export function durationOf(milliseconds: number): Duration {
  if (milliseconds === Number.POSITIVE_INFINITY) return FOREVER;
  return partsOf(milliseconds)
    .map(([count, [symbol]]) => count + symbol)
    .join(" ");
}

/** A duration with its units in full, so that nobody can take it for another. */
export function inWords(duration: Duration): string {
  if (duration === FOREVER) return FOREVER;
  return partsOf(lengthOf(duration))
    .map(([count, [, word]]) => `${count} ${word}${count === 1 ? "" : "s"}`)
    .join(" ");
}

/** As people say it: in one unit where that makes a small number, such as 24h or 90m, and otherwise in several. */
function partsOf(milliseconds: number): [count: number, unit: (typeof UNITS)[number]][] {
  const whole = UNITS.slice(milliseconds > DAY ? 0 : 1).find(([, , size]) => milliseconds % size === 0) ?? UNITS[4];
  if (milliseconds / whole[2] < 1000) return [[milliseconds / whole[2], whole]];
  return UNITS.flatMap((unit, index) => {
    const count = Math.floor((index === 0 ? milliseconds : milliseconds % UNITS[index - 1][2]) / unit[2]);
    return count === 0 ? [] : [[count, unit]];
  });
}
