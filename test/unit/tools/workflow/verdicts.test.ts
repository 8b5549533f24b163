import { describe, expect, test } from "vitest";
import { workflowFamily } from "../../../../models/workflow/index.ts";
import { checkSync } from "../../../../src/host/check.ts";
import { normalizeWorkflow } from "../../../../src/tools/workflow/normalize.ts";

const race = { workers: 2, deliveries: 2 };
const keyed = { effect: "keyed" };
const day = { effect: "keyed", keyTtl: "24h" };
const early = { fires: "before-approval" };
const transactional = { effect: "transactional" };
const leased = { claim: "read-path", lease: true };

/** The ids of the violated properties. There are no crashes unless the runtime asks for them. */
function broken(steps, runtime = {}, faults = []) {
  const report = checkSync(workflowFamily(normalizeWorkflow({ steps, runtime: { crashes: 0, ...runtime } })), {
    faults,
  });
  expect(report.complete).toBe(true);
  return report.properties.filter(({ verdict }) => verdict !== "holds").map(({ id }) => id);
}

const pay = (fields) => [{ id: "pay", approval: true, ...fields }];
const EO = ["EO:pay"];

describe("the verdict table", () => {
  test.each([
    [{}, {}, []],
    [{}, { deliveries: 2 }, []],
    [{}, { crashes: 1 }, EO],
    [keyed, { crashes: 1 }, []],
    [day, { crashes: 1 }, EO],
    [day, { crashes: 1, maxOutage: "1h" }, []],
    [transactional, { crashes: 1 }, []],
    [{}, { crashes: 1, inDoubt: "hold" }, []],
    [early, {}, EO],
    [{}, race, EO],
    [{}, { ...race, claim: "write-path" }, EO],
    [{}, { ...race, claim: "read-path" }, []],
    [{}, { ...race, claim: "read-path", crashes: 1 }, ["LIVE"]],
    [{}, { ...race, ...leased }, EO],
    [keyed, { ...race, ...leased, crashes: 1 }, []],
  ])("%j on %j breaks %j", (step, runtime, expected) => {
    expect(broken(pay(step), runtime)).toEqual(expected);
  });
});

describe("beyond the table", () => {
  const waits = (maxWait) => ({ approval: { maxWait } });
  test.each([
    ["outages add up", day, { crashes: 2, maxOutage: "13h" }, EO],
    ["a key lasts for exactly its life", day, { crashes: 2, maxOutage: "12h" }, []],
    ["a wait before the first use does not age a key", { ...day, ...waits("3d") }, { crashes: 1, maxOutage: "1h" }, []],
    ["a weekend outlives a key", { ...day, ...early, ...waits("3d") }, {}, EO],
    ["an hour does not", { ...day, ...early, ...waits("1h") }, {}, []],
    ["a wait with no bound outlives a key", { ...day, ...early }, {}, EO],
    ["a wait and an outage add up", { ...day, ...early, ...waits("20h") }, { crashes: 1, maxOutage: "5h" }, EO],
    ["a step that is not re-entered fires once", early, { reenters: false }, []],
    ["unless it crashes before it parks", early, { reenters: false, crashes: 1 }, EO],
    ["a hold does not stop a re-entry", early, { inDoubt: "hold" }, EO],
    ["nor does a transaction", { ...early, ...transactional }, {}, EO],
    ["async can lose the answer, and ask again", day, { crashes: 1, maxOutage: "1h", durability: "async" }, EO],
    ["so can exit", day, { crashes: 1, maxOutage: "1h", durability: "exit" }, EO],
    [
      "a prompt second answer is in time",
      { ...day, ...waits("1h") },
      { crashes: 1, maxOutage: "1h", durability: "exit" },
      [],
    ],
    ["a replay repeats a transaction", transactional, { crashes: 1, recovery: "replay" }, EO],
    ["a replay goes past a hold", {}, { crashes: 1, recovery: "replay", inDoubt: "hold" }, EO],
    ["a key survives a replay", keyed, { crashes: 1, recovery: "replay" }, []],
    ["without recovery the run stops", {}, { crashes: 1, recovery: "none" }, ["LIVE"]],
    ["until a repeated answer wakes it", {}, { crashes: 1, recovery: "none", deliveries: 2 }, [...EO, "LIVE"]],
    ["one answer wakes one worker", {}, { workers: 3, freezes: 0 }, []],
    ["a lease lets an idle worker take over", {}, { workers: 2, ...leased }, EO],
    ["but not if nobody freezes", {}, { ...race, ...leased, freezes: 0 }, []],
    ["a lease without a claim does nothing", {}, { workers: 2, lease: true }, EO],
    ["a hold is no claim", {}, { ...race, inDoubt: "hold" }, EO],
    ["a claim, a lease and a hold need no key", {}, { ...race, ...leased, inDoubt: "hold", crashes: 2 }, []],
    ["a step has one record, so one transaction", transactional, { ...race, crashes: 1 }, []],
    ["a frozen rival outlives a key", day, race, EO],
    ["a short freeze does not", day, { ...race, maxOutage: "1h" }, []],
    ["a write-path claim can be abandoned too", keyed, { claim: "write-path", crashes: 1 }, ["LIVE"]],
  ])("%s", (_, step, runtime, expected) => {
    expect(broken(pay(step), runtime)).toEqual(expected);
  });

  test("a replay sends an early key again after a later step's wait", () => {
    const steps = [{ id: "reserve", ...day }, ...pay({ ...keyed, ...waits("3d") })];
    expect(broken(steps, { crashes: 1, maxOutage: "1h" })).toEqual([]);
    expect(broken(steps, { crashes: 1, maxOutage: "1h", recovery: "replay" })).toEqual(["EO:reserve"]);
  });

  test("a wait on another branch does not age a key", () => {
    const steps = [...pay({ ...day, ...early, ...waits("20h") }), { id: "other", needs: [], ...waits("9d") }];
    expect(broken(steps)).toEqual([]);
  });
});

describe("parallel approvals with a join", () => {
  const steps = [
    { id: "legal", approval: true, ...keyed },
    { id: "finance", approval: true, needs: [], ...keyed },
    { id: "pay", needs: ["legal", "finance"] },
  ];

  test.each(["sync", "async", "exit"])(
    "two workers both run the join, unless they claim it, under %s",
    (durability) => {
      expect(broken(steps, { durability })).toEqual([]);
      expect(broken(steps, { durability, workers: 2, freezes: 0 })).toEqual(EO);
      expect(broken(steps, { durability, ...race, claim: "read-path", answers: "by-id" })).toEqual([]);
    },
  );

  test("a held branch settles the join behind it", () => {
    expect(broken(steps, { crashes: 2, inDoubt: "hold" })).toEqual([]);
  });

  test("APPROVED fails when one answer opens both", () => {
    expect(broken(steps, {}, ["shared-answer"])).toEqual(["APPROVED:legal", "APPROVED:finance", "APPROVED:pay"]);
  });
});
