// What must be true of every workflow, tried on small random ones.

import fc from "fast-check";
import { expect, test } from "vitest";
import { modelOf, workflowFamily } from "../../../../models/workflow/index.ts";
import { WorkflowPlan } from "../../../../models/workflow/plan.ts";
import { DEFAULT_RUNTIME, RUNTIME_FIELDS } from "../../../../models/workflow/workflow.ts";
import { checkSync } from "../../../../src/host/check.ts";
import { normalizeWorkflow } from "../../../../src/tools/workflow/normalize.ts";
import { inertSettings } from "../../../../src/tools/workflow/steps/inert.ts";
import { effort } from "../../../support/effort.ts";

const RUNS = { seed: 7, numRuns: effort(5, 25) };
const BY_ID = { answers: "by-id", runs: "by-id" };
const one = fc.constantFrom;

const step = fc
  .tuple(
    one(
      { effect: "none" },
      {},
      { effect: "keyed" },
      { effect: "keyed", keyTtl: "2h" },
      { effect: "keyed", key: "per-attempt" },
      { effect: "transactional" },
    ),
    one({}, {}, { approval: { maxWait: "90m" } }, { approval: true }, { approval: true, fires: "before-approval" }),
    one({}, { needs: [] }),
  )
  .map((parts) => Object.assign({}, ...parts));

const runtime = fc.record({
  workers: one(1, 2),
  deliveries: one(1, 2),
  answers: one("bare", "by-id"),
  starts: one(undefined, 1, 2),
  runs: one("per-start", "by-id"),
  crashes: one(0, 1),
  freezes: one(0, 1),
  maxOutage: one("1h", "forever"),
  durability: one("sync", "async", "exit"),
  recovery: one("continue", "continue", "replay", "none"),
  reenters: fc.boolean(),
  claim: one("none", "write-path", "read-path"),
  lease: fc.boolean(),
  inDoubt: one("retry", "hold"),
});

const workflows = fc.record({ steps: fc.array(step, { minLength: 2, maxLength: 2 }), runtime });

function build({ steps, runtime }, everyStep = {}, settings = {}) {
  const named = steps.map((fields, index) => ({ id: `s${index}`, ...fields, ...everyStep }));
  return normalizeWorkflow({ steps: named, runtime: { ...runtime, ...settings } });
}

function brokenIn(subject) {
  const report = checkSync(subject);
  expect(report.complete).toBe(true);
  return report.properties.filter(({ verdict }) => verdict === "violated").map(({ id }) => id);
}

const broken = (...args) => brokenIn(workflowFamily(build(...args)));

test("lasting keys, leases and recovery make everything hold", () => {
  const law = fc.property(workflows, (workflow) => {
    const recovery = workflow.runtime.recovery === "none" ? "continue" : workflow.runtime.recovery;
    expect(
      broken(
        workflow,
        { effect: "keyed", key: "stable", keyTtl: "forever" },
        { answers: "by-id", lease: true, recovery },
      ),
    ).toEqual([]);
  });
  fc.assert(law, RUNS);
});

test("a read-path claim with a lease and a hold makes everything hold", () => {
  const settings = { ...BY_ID, claim: "read-path", lease: true, inDoubt: "hold", recovery: "continue" };
  const law = fc.property(workflows, (workflow) => {
    expect(broken(workflow, { fires: "after-approval" }, settings)).toEqual([]);
  });
  fc.assert(law, RUNS);
});

test("fewer workers, answers and crashes break nothing new", () => {
  const law = fc.property(
    workflows,
    fc.subarray(["workers", "deliveries", "starts", "crashes"], { minLength: 1 }),
    (workflow, names) => {
      const least = Object.fromEntries(names.map((name) => [name, name === "crashes" ? 0 : 1]));
      expect(broken(workflow)).toEqual(expect.arrayContaining(broken(workflow, {}, least)));
    },
  );
  fc.assert(law, RUNS);
});

test("a key whose age is left out of the state does not lapse when its age is kept", () => {
  const settings = {
    ...BY_ID,
    durability: "sync",
    recovery: "continue",
    lease: true,
    inDoubt: "retry",
    maxOutage: "1h",
  };
  const law = fc.property(workflows, (workflow) => {
    const plan = new WorkflowPlan(
      build(workflow, { effect: "keyed", key: "stable", keyTtl: "2h", fires: "after-approval" }, settings),
    );
    expect(plan.keyed).toEqual([]);
    expect(brokenIn(modelOf(Object.assign(plan, { keyed: plan.steps }), {}))).toEqual([]);
  });
  fc.assert(law, RUNS);
});

test("a setting that is said to have no effect changes no verdict", () => {
  const otherThan = (name, value) => {
    const values = RUNTIME_FIELDS[name].choices ?? { maxOutage: ["1h", "forever"], freezes: [0, 1] }[name];
    return (values ?? (typeof value === "boolean" ? [true, false] : [DEFAULT_RUNTIME[name]])).filter(
      (other) => other !== value,
    );
  };
  const law = fc.property(workflows, (workflow) => {
    const built = build(workflow);
    const found = broken(workflow);
    for (const name of inertSettings(built).keys()) {
      // With no freeze allowed, it is this very setting that keeps a second worker asleep.
      if (name === "freezes" && built.runtime.freezes === 0) continue;
      for (const value of otherThan(name, built.runtime[name])) {
        expect([name, broken(workflow, {}, { [name]: value })]).toEqual([name, found]);
      }
    }
  });
  fc.assert(law, { ...RUNS, numRuns: effort(3, 15) });
});
