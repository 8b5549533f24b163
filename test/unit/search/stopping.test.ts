// A search notices a signal soon, however slow the model or long the trace.
import { expect, test } from "vitest";
import { check, model, t } from "../../../src/entries/index.ts";
import { renderReport } from "../../../src/formats/text/report.ts";

const cell = new Int32Array(new SharedArrayBuffer(4));
const sleep = (milliseconds) => Atomics.wait(cell, 0, 0, milliseconds);

test.each([true, false])("actions that turn slow in the middle of a level stop soon, with cache: %s", async (cache) => {
  const controller = new AbortController();
  let slowCalls = 0;
  const init = Array.from({ length: 40_000 }, (_, n) => ({ n, done: false }));
  const built = model({ state: { n: t.int(0, 40_000), done: t.bool }, init }).action("work", {
    run(s) {
      s.done = true;
      if (s.n < 20_000) return;
      controller.abort();
      slowCalls++;
      sleep(5);
    },
  });
  expect((await check(built, { cache, signal: controller.signal })).stoppedBy).toBe("interrupted");
  expect(slowCalls).toBeLessThan(60);
});

const chain = (length, onStep) =>
  model({ state: { n: t.int(0, length) }, init: { n: 0 } })
    .action("up", { when: (s) => s.n < length, run: (s) => onStep(s.n++) })
    .invariant("below", (s) => s.n < length);

test("a long trace reports how far it has got, and a signal stops it without hiding the violation", async () => {
  const controller = new AbortController();
  const seen = [];
  const onProgress = ({ trace }) => trace && seen.push(trace) === 2 && controller.abort();
  const slowInTraces = (n) => (seen.length > 0 || n % 20 === 0 ? sleep(1) : undefined);
  const report = await check(chain(3000, slowInTraces), { signal: controller.signal, onProgress });
  expect(seen.map(({ steps }) => steps)).toEqual([3000, 3000]);
  expect(seen[1].step).toBeGreaterThan(seen[0].step);
  expect(report).toMatchObject({ verdict: "violated", complete: false, stoppedBy: "interrupted" });
  expect(report.properties[0].trace).toBeUndefined();
  expect(renderReport(report)).toContain("stopped before its 3,000 steps were traced");
});

test("the calls that a trace takes grow in proportion to its length", async () => {
  const callsFor = async (length) => {
    let calls = 0;
    const report = await check(chain(length, () => void calls++));
    expect(report.properties[0].trace.steps).toHaveLength(length);
    return calls;
  };
  expect(await callsFor(20_000)).toBeLessThan(4.2 * (await callsFor(5000)));
});
