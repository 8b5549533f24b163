// Prints timings and targets.
import { grouped } from "../src/base/text.ts";
import { formatBytes } from "../src/base/units.ts";
import { renderColumns } from "../src/formats/text/layout.ts";
import type { Timing } from "./measure.ts";

export interface Target {
  readonly what: string;
  readonly measured: string;
  readonly wanted: string;
  readonly met: boolean;
}

type Unit = (value: number) => string;

export const times: Unit = (ratio) => `${ratio.toFixed(2)}×`;
export const seconds: Unit = (milliseconds) => `${(milliseconds / 1000).toFixed(milliseconds < 1000 ? 3 : 2)} s`;
export const perSecond: Unit = (rate) => `${grouped(rate)}/s`;

export function atMost(what: string, value: number, limit: number, unit: Unit): Target {
  return { what, measured: unit(value), wanted: `at most ${unit(limit)}`, met: value <= limit };
}

export function atLeast(what: string, value: number, limit: number, unit: Unit): Target {
  return { what, measured: unit(value), wanted: `at least ${unit(limit)}`, met: value >= limit };
}

export function fastest(timings: readonly Timing[]): Timing {
  return timings.reduce((best, timing) => (timing.median < best.median ? timing : best));
}

/** Each time is also given as a ratio to that of `reference`. */
export function printTimings(title: string, timings: readonly Timing[], reference: Timing): void {
  const rows = timings.map(({ name, median, milliseconds, bytes }) => [
    name,
    seconds(median),
    `${seconds(Math.min(...milliseconds))} to ${seconds(Math.max(...milliseconds))}`,
    times(median / reference.median),
    formatBytes(bytes),
  ]);
  const head = ["", "median", "range", `against ${reference.name}`, "peak memory"];
  console.log(`\n${title}\n${renderColumns([head, ...rows])}`);
}

export function printTargets(targets: readonly Target[]): void {
  if (targets.length === 0) return;
  const rows = targets.map(({ met, what, measured, wanted }) => [met ? "met" : "MISSED", what, measured, wanted]);
  console.log(`\nTargets\n${renderColumns(rows)}`);
}
