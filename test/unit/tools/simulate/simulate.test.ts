import { expect, test } from "vitest";
import { checkLog, checkSync, contract, model, simulate, system, t } from "../../../../src/entries/index.ts";
import { counter } from "../../../support/models.ts";

const brokenIn = ({ properties }) => properties.filter(({ verdict }) => verdict === "violated");

test("never says that anything holds, even when it saw every state", async () => {
  const subject = counter(1)
    .invariant("any", () => true)
    .reachable("one", (s) => s.n === 1);
  const report = await simulate(subject, { seed: 1, walks: 10 });
  expect(report).toMatchObject({ verdict: "inconclusive", complete: false, walks: 10, steps: 1000, depth: 100 });
  expect(report.properties).toMatchObject([
    { verdict: "inconclusive" },
    { verdict: "inconclusive", trace: { steps: [{}] } },
  ]);
});

test("a seed decides the walks", async () => {
  const walk = (seed) => simulate(contract, { seed, walks: 20 });
  const first = await walk(undefined);
  expect(await walk(first.seed)).toEqual(first);
  const fewer = await simulate(contract, { seed: first.seed, walks: 20, properties: ["EO"] });
  expect(fewer.coverage).toEqual(first.coverage);
  expect((await walk(1)).coverage).not.toEqual((await walk(2)).coverage);
});

test.each(Object.keys(contract.faults))("with %s it finds what the search finds, by real traces", async (fault) => {
  const options = { faults: [fault] };
  const searched = brokenIn(checkSync(contract, options));
  const walked = brokenIn(await simulate(contract, { ...options, seed: 1, walks: 200 }));
  expect(walked.map(({ id }) => id)).toEqual(searched.map(({ id }) => id));
  for (const { trace } of walked) expect((await checkLog(contract, trace.steps, options)).verdict).toBe("holds");
});

test("a counterexample loses its detours, in a system with no end", async () => {
  const line = system({
    init: 0,
    next: (n) => [
      ["up", n + 1],
      ["down", n - 1],
    ],
  }).invariant("near", (n) => n < 8);
  const report = await simulate(line, { seed: 1, bail: true });
  expect(report.properties[0].trace.steps.map(({ state }) => state)).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  expect(report.walks).toBeLessThan(50);
});

test("a walk cut at the depth limit is neither a deadlock nor a failure of liveness", async () => {
  const endless = system({ init: 0, next: (n) => [["up", n + 1]], fair: { up: "weak" } })
    .deadlockFree("moves")
    .eventually("far", (n) => n > 50);
  expect((await simulate(endless, { seed: 1, walks: 5, maxDepth: 3 })).verdict).toBe("inconclusive");
});

test.each([
  ["weak", "violated"],
  ["strong", "inconclusive"],
])("a loop counts only if it is fair: with a %s exit it is %s", async (fair, verdict) => {
  const next = (n) =>
    [
      [["flip", 1]],
      [
        ["flip", 0],
        ["exit", 2],
      ],
      [],
    ][n];
  const subject = system({ init: 0, next, fair: { flip: "weak", exit: fair } }).eventually("leaves", (n) => n === 2);
  expect((await simulate(subject, { seed: 1, walks: 50 })).verdict).toBe(verdict);
});

test("an error in the model is an error, with the walk that led to it", async () => {
  const subject = model({ state: { n: t.int(0, 2) }, init: { n: 0 } }).action("up", { run: (s) => void s.n++ });
  await expect(simulate(subject)).rejects.toThrow(/n is 3.*after up → up/s);
});

test("it warns of an action that never fired, and stops on a signal or at the time limit", async () => {
  const subject = counter().action("never", { when: () => false, run() {} });
  const aborted = await simulate(subject, { walks: 1e9, signal: AbortSignal.timeout(20) });
  expect(aborted.warnings).toContain('The action "never" never fired in these walks.');
  expect((await simulate(subject, { maxTime: "20ms" })).verdict).toBe("inconclusive");
});
