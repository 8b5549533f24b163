import * as fc from "fast-check";
import { expect, test } from "vitest";
import { checkLog, model, system, t } from "../../../src/entries/index.ts";
import { Follower } from "../../../src/formats/trace/follow.ts";

const upTo = (count) => Array.from({ length: count }, (_, index) => index);

function digits(base, calls) {
  return model({ state: { n: t.int(0, 2e9) }, init: { n: 0 } })
    .action("append", {
      each: { digit: upTo(base) },
      run(s, { digit }) {
        calls.append++;
        s.n = s.n * base + digit;
      },
    })
    .action("keep", { run: () => void calls.keep++ });
}

test.each([
  ["named", "append\nappend\nappend", {}],
  ["hidden", "keep", { hidden: ["append"] }],
])("too many states are refused as soon as %s steps have made them", async (_, log, options) => {
  const calls = { append: 0, keep: 0 };
  await expect(checkLog(digits(250, calls), log, options)).rejects.toThrow("limit of 100,000 states");
  expect(calls.append).toBeLessThan(400_000);
});

test("a line runs only the bindings that it may mean", async () => {
  const calls = { append: 0, keep: 0 };
  const log = [
    "append",
    "append(7)",
    { action: "append", args: { digit: 9 } },
    { action: "keep", state: { n: 30_709 } },
  ];
  const { trace } = await checkLog(digits(100, calls), log);
  expect(trace.steps.map(({ args }) => args.digit)).toEqual([3, 7, 9, undefined]);
  // Running every binding would take 30,100 calls.
  expect(calls.append).toBeLessThan(1500);
});

test("whatever it forgets, the follower agrees with sets of states, and gives a run that fits the log", () => {
  const node = fc.nat(5);
  const edges = fc.array(fc.tuple(node, fc.constantFrom("a", "b", "hidden"), node), { minLength: 15, maxLength: 40 });
  const line = fc.record({ action: fc.constantFrom("a", "b"), state: fc.option(node, { freq: 2, nil: undefined }) });
  const lines = fc.array(fc.oneof(line, { weight: 4, arbitrary: line.map(({ action }) => ({ action })) }), {
    maxLength: 25,
    size: "max",
  });
  const agrees = (graph, log, trailBytes) => {
    const next = (n) => graph.filter(([from]) => from === n).map(([, label, to]) => [label, to]);
    const { definition } = system({ init: [0, 1], next });
    const follower = new Follower(definition, definition.dynamics.stepper(), {
      place: "the log",
      hidden: ["hidden"],
      trailBytes,
    });
    follower.start();
    let possible = new Set([0, 1]);
    const fitted = log.filter(({ action, state }) => {
      const reached = new Set(possible);
      for (const n of reached) for (const [label, to] of next(n)) if (label === "hidden") reached.add(to);
      const after = [...reached].flatMap(next).filter(([label, to]) => label === action && (state ?? to) === to);
      expect(follower.step({ action, state }) === undefined).toBe(after.length > 0);
      if (after.length > 0) possible = new Set(after.map(([, to]) => to));
      return after.length > 0;
    });
    const { states, transitions } = follower.run();
    expect([0, 1]).toContain(states[0]);
    for (const [at, { action, state }] of transitions.entries())
      expect(graph).toContainEqual([states[at], action, state]);
    const shown = transitions.filter(({ action }) => action !== "hidden");
    expect(shown).toMatchObject(
      fitted.map(({ action, state }) => (state === undefined ? { action } : { action, state })),
    );
  };
  fc.assert(fc.property(edges, lines, fc.constantFrom(0, 3000, 1e9), agrees), { seed: 1, numRuns: 150 });
});
