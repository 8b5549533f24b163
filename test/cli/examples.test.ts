import { join } from "node:path";
import { check } from "rmc";
import { expect, test } from "vitest";
import { testRunner } from "../../examples/runner/driver.ts";
import { BuggyRunner, Runner } from "../../examples/runner/runner.ts";
import "rmc/vitest";
import { root } from "../support/files.ts";

const example = (name, ...faults) => check(join(root, "examples", `${name}.ts`), { faults });

test.each(["payment", "lease", "peterson", "reducer"])("%s holds, and every action fires", async (name) => {
  const report = await example(name);
  expect(report).toHold();
  expect(report.warnings).toEqual([]);
});

test.each([
  // Two requests, each sent, looked up and charged, with a time-out between them.
  ["payment", "fresh-key", "charged at most once", 7],
  ["payment", "check-then-charge", "charged at most once", 7],
  // Acquire, expire, write.
  ["lease", "no-fencing", "only the holder writes", 3],
  // Two writes and an entry for each process.
  ["peterson", "reordered", "mutual exclusion", 6],
  // Two queries, and the reply to the first.
  ["reducer", "takes-any-reply", "results match the query", 3],
])("%s with %s breaks: %s", async (name, fault, property, steps) => {
  expect(await example(name, fault)).toViolate(property, { steps });
});

test("the lease starves a worker under weak fairness, by a loop in which only the other gets it", async () => {
  const report = await example("lease", "no-queue");
  expect(report).toHold("only the holder writes");
  expect(report).toViolate("a gets the lock");
  const { steps, loop } = report.properties[1].trace;
  expect(steps.slice(loop).filter(({ action }) => action === "acquire")).toMatchObject([{ args: { w: "b" } }]);
});

// The counts are TLC's, from the manifests of tlaplus/Examples. Its depth counts states, and so is one more.
test.each([
  ["paxos-commit", {}, { states: 1_321_761, depth: 27 }],
  ["multi-paxos", {}, { states: 343_796, depth: 27 }],
  ["multi-paxos", { symmetry: false }, { states: 2_062_561, depth: 27 }],
  ["ewd998", {}, { states: 321_370, constrained: true }],
])("the port %s, with %j, finds as many states as TLC", async (name, options, counts) => {
  const report = await check(join(root, "examples/specs", `${name}.ts`), options);
  expect(report).toMatchObject({ verdict: "holds", warnings: [], ...counts });
});

test("the runner keeps the contract", async () => {
  expect(await testRunner(Runner)).toHold();
});

test("the runner's planted bug is caught, by the shortest trace", async () => {
  const { divergence } = await testRunner(BuggyRunner);
  expect(divergence.trace.steps.map(({ action }) => action)).toEqual(["run", "interrupt", "resume", "run", "crash"]);
  expect(divergence).toMatchObject({
    reason: "next is 4 in the model, but 3 in the implementation",
    shortest: true,
    repeatable: true,
  });
});
