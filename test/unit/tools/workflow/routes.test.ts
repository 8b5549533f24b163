// Errors, choices, loops, items and undos.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { workflowFamily } from "../../../../models/workflow/index.ts";
import { workflowView } from "../../../../models/workflow/view.ts";
import { check } from "../../../../src/tools/catalog.ts";
import { verify } from "../../../../src/tools/library.ts";
import { normalizeWorkflow } from "../../../../src/tools/workflow/normalize.ts";
import { parseWorkflow } from "../../../../src/tools/workflow/parse.ts";
import { root, scratch } from "../../../support/files.ts";

const example = (name) => join(root, "examples/workflows", `${name}.yaml`);
const checked = (steps, { onCancel, ...runtime } = {}, options = {}) =>
  verify({ steps, onCancel, runtime: { crashes: 0, ...runtime } }, { workers: 1, ...options });

/** Each violated property, with its cause. */
async function found(...args) {
  const { complete, findings } = await checked(...args);
  expect(complete).toBe(true);
  return findings.flatMap(({ cause, properties }) => properties.map((id) => `${id} ${cause}`)).join(", ");
}

const keyed = { effect: "keyed" };
const none = { effect: "none" };
const saga = (reserve = {}, release = {}) => [
  { id: "reserve", ...reserve },
  { id: "pay", onError: "release" },
  { id: "release", undoes: "reserve", ...release },
];
const choice = (ship) => [
  { id: "route", oneOf: ["card", "invoice"] },
  { id: "card" },
  { id: "invoice" },
  { id: "ship", ...ship },
];
const review = (approval, pay = {}) => [
  { id: "review", ...none, approval, next: "pay" },
  { id: "pay", ...pay },
];

describe("with no crash", () => {
  test.each([
    ["a retry repeats a plain effect", [{ id: "pay", retry: 1 }], "EO:pay retry"],
    ["but not a keyed one", [{ id: "pay", retry: 1, ...keyed }], ""],
    ["nor a transaction", [{ id: "pay", retry: 1, effect: "transactional" }], ""],
    ["nor one that fails only before its effect", [{ id: "pay", retry: 1, errors: "before-effect" }], ""],
    ["unless it times out", [{ id: "pay", retry: 1, errors: "before-effect", timeout: "1s" }], "EO:pay retry"],
    [
      "retries outlive a key",
      [{ id: "pay", ...keyed, keyTtl: "1h", retry: 3, retryDelay: "21m" }],
      "EO:pay key-lapses",
    ],
    ["quicker ones do not", [{ id: "pay", ...keyed, keyTtl: "1h", retry: 3, retryDelay: "20m" }], ""],
    ["a loop on an error is a retry", [{ id: "pay", onError: "pay", maxVisits: 2 }], "EO:pay retry-loop"],
    ["any other visit has its own effect", [{ id: "pay", oneOf: ["pay", "end"], maxVisits: 3 }], ""],
    ["a step that cannot fail is undone", saga(), ""],
    ["one whose reply is lost is not", saga({ onError: "fail" }), "UNDONE:reserve own-failure"],
    ["unless its error goes to the undo", saga({ onError: "release" }), ""],
    [
      "one that times out lands after its undo",
      saga({ timeout: "5s", onTimeout: "release" }),
      "UNDONE:reserve lands-after-undo",
    ],
    ["unless that leaves a tombstone", saga({ timeout: "5s", onTimeout: "release" }, { tombstone: true }), ""],
    ["an undo's errors are a finding of their own", saga({}, { onError: "fail" }), "UNDO:release undo-fails"],
    [
      "and hide no other",
      saga({ onError: "fail" }, { onError: "fail" }),
      "UNDONE:reserve own-failure, UNDO:release undo-fails",
    ],
    [
      "next: end does not make a failed run finish",
      saga({ onError: "end" }, { next: "end" }),
      "UNDONE:reserve own-failure",
    ],
    ["a join needs both sides of a choice", choice({ needs: ["card", "invoice"] }), "LIVE starved-join"],
    ["the first of them is enough", choice({ firstOf: ["card", "invoice"] }), ""],
    ["a rejection leads on to the effect", review({ onReject: "pay" }), "APPROVED:pay refusal-leads-on"],
    ["so does a timeout", review({ timeout: "3d", onTimeout: "pay" }), "APPROVED:pay refusal-leads-on"],
    ["which an effect may allow", review({ onReject: "pay" }, { unapproved: true }), ""],
    ["a rejection that ends the run", review({ onReject: "fail" }), ""],
    ["an early answer is lost", review({ early: "lost" }), "LIVE lost-answer"],
    ["a timeout ends that wait", review({ early: "lost", timeout: "1h" }), ""],
    ["an early answer is kept", review({ early: "kept" }), ""],
    [
      "an approval on one side of a choice counts on that side",
      [{ id: "size", ...none, oneOf: ["review", "pay"] }, ...review({ onReject: "pay" })],
      "APPROVED:pay refusal-leads-on",
    ],
    [
      "one item's failure leaves another's effect",
      saga({ items: 2 }, { items: 2 }).map((step) => ({ ...step, items: 2 })),
      "UNDONE:reserve other-failure",
    ],
    [
      "unless every item is undone",
      saga({ items: 2 }).map((step, at) => (at === 2 ? { ...step, items: 2 } : step)),
      "",
    ],
  ])("%s", async (_, steps, expected) => {
    expect(await found(steps)).toBe(expected);
  });

  test("each visit needs an approval of its own", async () => {
    const steps = [{ id: "pay", approval: true, oneOf: ["pay", "end"], maxVisits: 2 }];
    expect(await found(steps, { deliveries: 2 })).toBe("APPROVED:pay stale-answer");
    expect(await found(steps, { deliveries: 2, answers: "by-id" })).toBe("");
  });

  test("a cancel that another worker handles can overtake the effect", async () => {
    expect(await found(saga(), { onCancel: "release" })).toBe("");
    expect(await found(saga(), { onCancel: "fail" })).toBe("UNDONE:reserve other-failure");
    expect(await found(saga(), { onCancel: "release", workers: 2, freezes: 0 })).toContain(
      "UNDONE:reserve lands-after-undo",
    );
  });
});

test.each([
  ["order-saga", ["lands-after-undo", "own-failure"]],
  ["approval-timeout", ["stale-answer"]],
  ["webhook-retries", ["key-changes", "retry"]],
])("the example %s is broken, and its twin holds", async (name, causes) => {
  expect((await verify(example(name))).findings.map(({ cause }) => cause)).toEqual(causes);
  expect(await verify(example(`${name}-fixed`))).toMatchObject({ verdict: "holds", warnings: [] });
});

test("findings that share a cause are folded", async () => {
  const { findings } = await checked([{ id: "a" }, { id: "b", retry: 1 }, { id: "c" }], { crashes: 1 });
  expect(findings.map(({ cause, steps }) => [cause, steps])).toEqual([
    ["crash", ["a", "c"]],
    ["retry", ["b"]],
  ]);
});

test("a report's workflow gives the same report", async () => {
  const report = await verify(example("order-saga"));
  expect(await verify(report.workflow)).toEqual(report);
});

test("a picture knows which way the run came", async () => {
  const { workflow, properties } = await verify(example("order-saga"), { properties: ["UNDONE:pay"] });
  const { steps } = workflowView(workflow, properties[0].trace);
  expect(steps.map(({ id, status, fired, undone }) => [id, status, fired, undone])).toEqual([
    ["reserve", "recorded", true, true],
    ["pay", "failed", true, false],
    ["ship", "skipped", false, false],
    ["refund", "skipped", false, false],
    ["release", "recorded", true, false],
  ]);
});

describe("length", () => {
  const rivals = { workers: 2, deliveries: 2, crashes: 0, freezes: 0 };
  const chain = (length) => Array.from({ length }, (_, id) => ({ id, ...keyed, approval: id % 2 === 1 }));
  const diamonds = (length) =>
    Array.from({ length }, (_, n) => [
      { id: `choose${n}`, ...none, oneOf: [`a${n}`, `b${n}`] },
      { id: `a${n}`, ...keyed, next: `then${n}` },
      { id: `b${n}`, ...keyed },
      { id: `then${n}`, ...keyed },
    ]).flat();

  test.each([
    ["approvals and rivals", chain, [8, 10, 12], rivals],
    ["choices", diamonds, [2, 3, 4], {}],
  ])("with %s, each further step adds as many states as the last", async (_, steps, lengths, runtime) => {
    const [one, two, three] = await Promise.all(lengths.map(async (n) => (await checked(steps(n), runtime)).states));
    expect(three - two).toBe(two - one);
  });

  test("a saved search of the whole model goes on as that", async () => {
    const [checkpoint, workflow] = [scratch(), normalizeWorkflow({ steps: chain(4), runtime: rivals })];
    const whole = await check(workflowFamily(workflow, true));
    await check(workflowFamily(workflow, true), { checkpoint, maxDepth: 12 });
    expect((await verify(workflow)).states).toBeLessThan(whole.states);
    expect(await verify(workflow, { checkpoint })).toMatchObject({ states: whole.states, complete: true });
  });
});

describe("a mistake is refused with its line", () => {
  const refused = (...lines) =>
    expect(() => parseWorkflow(`steps:\n${lines.map((line) => `  - { ${line} }\n`).join("")}`));

  test("where no step begins the run", () => {
    expect(() => parseWorkflow("steps:\n  - id: a\nonCancel: a")).toThrow(/line 2: No step begins the run/);
  });

  test.each([
    [["id: pay, onError: relase", "id: release"], /line 2: Unknown step "relase". Did you mean "release"/],
    [["id: a", "id: b, oneOf: [a, end]"], /line 2: "b" goes back to "a", in a loop with no bound/],
    [["id: a", "id: b, oneOf: [a, end], maxVisits: 2"], /line 3: .*Put it on "a"/],
    [["id: a, onError: b", "id: b, undoes: c"], /line 3: "b" undoes nothing. Unknown step "c"/],
    [["id: a, effect: none, onError: b", "id: b, undoes: a"], /line 3: "b" undoes nothing: "a" has effect: none/],
    [["id: a, onError: b", "id: b, undoes: "], /line 3: undoes has no value/],
    [["id: a", "id: b, undoes: a"], /line 3: Nothing sends the run to the undo "b"/],
    [["id: a, onError: c", "id: b", "id: c"], /line 4: .*Does "c" also follow "b"\?/],
    [["id: a, next: end", "id: b"], /line 3: Nothing leads to "b"/],
    [
      ["id: a, next: c", "id: b, maxVisits: 2", "id: c, onError: b"],
      /line 3: Only a step that follows "b" leads to it/,
    ],
    [["id: a, retry: forever, onError: b, next: end", "id: b"], /line 3: No run comes to "b"/],
    [["id: a, retries: 2"], /Did you mean "retry"/],
    [["id: a, retry: often"], /retry must be a whole number from 0 to 100, or forever/],
    [["id: a, onReject: fail"], /It belongs under approval/],
    [["id: a, onTimeout: fail"], /has onTimeout, but no timeout/],
    [["id: a, oneOf: [end]"], /oneOf lists too few steps/],
    [["id: a, maxVisits: 20, items: 8", "id: b, maxVisits: 20, items: 8, oneOf: [a, b, end]"], /limit of 500 visits/],
  ])("%j", (lines, message) => {
    refused(...lines).toThrow(message);
  });

  test("and so is a setting that would move a step", async () => {
    const steps = [{ id: "pay", onError: "alert", next: "end" }, { id: "alert" }];
    await expect(checked(steps, {}, { params: { "steps.pay.onError": "fail" } })).rejects.toThrow(
      /Nothing leads to "alert"/,
    );
  });
});
