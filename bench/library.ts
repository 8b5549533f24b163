// Takes one measurement of the library, in a process of its own, and prints it.
import assert from "node:assert/strict";
import { checkSync, contract, system } from "../src/entries/index.ts";
import { median } from "./measure.ts";

const CHECKS = 1000;
const TOP = 99;

/** Milliseconds for one check: the median of many, after as many to warm up. */
function tiny(): number {
  const timeCheck = (): number => {
    const started = performance.now();
    assert.equal(checkSync(contract, { preset: "tiny" }).states, 59);
    return performance.now() - started;
  };
  return median(Array.from({ length: 2 * CHECKS }, timeCheck).slice(CHECKS));
}

/** Distinct states a second, from cold, of three counters. Nearly every state has three successors. */
function counters(): number {
  const names = ["a", "b", "c"] as const;
  const model = system({
    init: { a: 0, b: 0, c: 0 },
    next: (s) => names.filter((name) => s[name] < TOP).map((name) => [name, { ...s, [name]: s[name] + 1 }] as const),
  }).invariant("bounded", (s) => s.a + s.b + s.c <= 3 * TOP);
  const started = performance.now();
  const { states } = checkSync(model);
  assert.equal(states, (TOP + 1) ** 3);
  return (1000 * states) / (performance.now() - started);
}

console.log(process.argv[2] === "tiny" ? tiny() : counters());
