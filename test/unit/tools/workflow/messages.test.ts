// Repeated starts and answers, and a recovery that comes while the owner lives.
import { describe, expect, test } from "vitest";
import { workflowFamily } from "../../../../models/workflow/index.ts";
import { check } from "../../../../src/tools/catalog.ts";
import { verify } from "../../../../src/tools/library.ts";
import { normalizeWorkflow } from "../../../../src/tools/workflow/normalize.ts";

const run = (steps, runtime, options) => verify({ steps, runtime: { crashes: 0, ...runtime } }, options);
const failed = ({ properties }) => properties.filter(({ verdict }) => verdict !== "holds");
const broken = async (...args) => failed(await run(...args)).map(({ id }) => id);
const story = async (...args) => failed(await run(...args))[0].trace.steps.map(({ text }) => text);

const EO = ["EO:charge"];
const keyed = { effect: "keyed" };
const transactional = { effect: "transactional" };

describe("a start that arrives twice", () => {
  const byId = { starts: 2, runs: "by-id" };
  const rivals = { workers: 2, freezes: 0 };

  test.each([
    ["deliveries counts it when nothing waits", {}, { deliveries: 2 }, EO],
    ["and on two workers", {}, { deliveries: 2, ...rivals }, EO],
    ["starts wins over deliveries", {}, { deliveries: 2, starts: 1 }, []],
    ["with an approval, deliveries counts only answers", { approval: true }, { deliveries: 2 }, []],
    ["but starts still counts it", { approval: true }, { starts: 2 }, EO],
    ["another run has its own record", transactional, { starts: 2 }, EO],
    ["and its own claims and intents", {}, { starts: 2, claim: "read-path", inDoubt: "hold" }, EO],
    ["a key spans runs", keyed, { starts: 3, crashes: 1, ...rivals }, []],
    ["but the repeat may come after it lapses", { ...keyed, keyTtl: "24h" }, { starts: 2, maxOutage: "1h" }, EO],
    ["one worker finds the run by its id", {}, byId, []],
    ["two workers race within it", {}, { ...byId, ...rivals }, EO],
    ["unless they claim", {}, { ...byId, ...rivals, claim: "read-path" }, []],
    ["or commit with the record", transactional, { ...byId, ...rivals, crashes: 1 }, []],
  ])("%s", async (_, step, runtime, expected) => {
    expect(await broken([{ id: "charge", ...step }], runtime)).toEqual(expected);
  });

  test("is the story, though a freeze could also be blamed", async () => {
    expect((await story([{ id: "charge" }], { workers: 2, deliveries: 2 })).slice(1, 3)).toEqual([
      "worker 1 fires charge",
      "the starting message arrives again, and worker 2 begins another run",
    ]);
  });

  test("follows deliveries when that is overridden, in any command", async () => {
    const params = { "runtime.deliveries": 2 };
    const report = await run([{ id: "charge" }], {}, { params });
    expect([report.verdict, report.workflow.runtime.starts]).toEqual(["violated", 2]);
    const verdictOf = async (runtime, settings) => {
      const family = workflowFamily(
        normalizeWorkflow({ steps: [{ id: "charge" }], runtime: { crashes: 0, ...runtime } }),
      );
      return (await check(family, { params: settings })).verdict;
    };
    expect(await verdictOf({}, params)).toBe("violated");
    expect(await verdictOf({ deliveries: 2 }, { "runtime.starts": 1 })).toBe("holds");
    expect(await verdictOf({ deliveries: 2 }, { "runtime.starts": 2, "runtime.deliveries": 1 })).toBe("violated");
  });
});

describe("a frozen owner", () => {
  test.each([
    ["is taken for dead", {}, {}, EO],
    ["also while a write-path claim is still to come", {}, { claim: "write-path" }, EO],
    ["but not while it holds a claim", {}, { claim: "read-path" }, []],
    ["nor with no recovery", {}, { recovery: "none" }, []],
    ["nor with no second worker", {}, { workers: 1 }, []],
    ["cannot repeat a transaction", transactional, {}, []],
    ["unless recovery replays", transactional, { recovery: "replay" }, EO],
    ["which a lease does not stop", transactional, { recovery: "replay", claim: "read-path", lease: true }, EO],
    ["outlives a key", { ...keyed, keyTtl: "1h" }, {}, EO],
    ["but not in a short freeze", { ...keyed, keyTtl: "1h" }, { maxOutage: "1h" }, []],
  ])("%s", async (_, step, runtime, expected) => {
    expect(await broken([{ id: "charge", ...step }], { workers: 2, ...runtime })).toEqual(expected);
  });

  test("is the story", async () => {
    expect(await story([{ id: "charge" }], { workers: 2 })).toContain(
      "worker 1 freezes before it records charge; it seems dead, so recovery sends worker 2",
    );
  });
});

describe("a copy of an answer", () => {
  const ask = (id, more) => ({ id, approval: true, effect: "none", ...more });
  const steps = [ask("budget"), { id: "order", ...keyed }, ask("delivery"), { id: "charge", ...keyed }];

  test("opens the next question, and every effect behind that is unapproved", async () => {
    const report = await run(steps, { deliveries: 2 });
    expect(report.properties.map(({ id }) => id)).toContain("APPROVED:order");
    expect(failed(report)).toMatchObject([
      { id: "APPROVED:charge", explanation: "charge fires though nobody has approved delivery" },
    ]);
    expect(await story(steps, { deliveries: 2 })).toContain(
      "the answer for budget arrives again, and worker 1 takes it as the answer for delivery",
    );
  });

  test.each([{ deliveries: 2, answers: "by-id" }, { deliveries: 1 }])("opens nothing under %j", async (runtime) => {
    expect(await broken(steps, { crashes: 1, ...runtime })).toEqual([]);
  });

  test("is not made good by a later answer, or by the step's own", async () => {
    const later = [ask("a"), ask("b"), ask("charge", { ...keyed, fires: "before-approval" })];
    expect(await broken(later, { deliveries: 2 })).toEqual(["APPROVED:charge"]);
  });

  test("opens a question on another branch", async () => {
    const join = [ask("a"), ask("b", { needs: [] }), { id: "charge", needs: ["a", "b"], ...keyed }];
    expect(await broken(join, { deliveries: 2 })).toEqual(["APPROVED:charge"]);
  });
});

test("a key that is made anew for each attempt stops no repeat", async () => {
  const steps = [{ id: "charge", ...keyed, key: "per-attempt" }];
  expect((await story(steps, { crashes: 1 })).at(-1)).toBe("worker 1 fires charge again, with a new key");
  expect(await broken(steps, {})).toEqual([]);
});
