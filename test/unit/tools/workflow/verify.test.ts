import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { workflowView } from "../../../../models/workflow/view.ts";
import { verify } from "../../../../src/tools/library.ts";
import { renderSequence } from "../../../../src/tools/workflow/mermaid.ts";
import { root } from "../../../support/files.ts";

const example = (name) => join(root, "examples/workflows", `${name}.yaml`);
const RACE = example("two-workers");
const paramsOf = ({ changes }) => Object.assign({}, ...changes.map(({ params }) => params));
const kinds = ({ suggestions }) => suggestions.map(({ changes }) => changes.map(({ kind }) => kind).join("+"));

describe("the library", () => {
  test("gives each step a verdict", async () => {
    const report = await verify(example("weekend"));
    expect(report.steps).toEqual([
      { id: "quote", verdict: "holds", violates: [] },
      { id: "reserve", verdict: "violated", violates: ["EO:reserve"] },
      { id: "ship", verdict: "holds", violates: [] },
    ]);
  });

  test("says when a hold can happen, and does not count it against the workflow", async () => {
    const workflow = { steps: [{ id: "pay" }], runtime: { inDoubt: "hold" } };
    const report = await verify(workflow);
    expect([report.verdict, report.properties.map(({ id }) => id)]).toEqual(["holds", ["EO:pay", "LIVE"]]);
    const { steps } = report.steps[0].hold;
    expect(steps.map(({ action }) => action)).toEqual(["read", "intend", "crash", "recover", "read", "hold"]);
    expect(workflowView(report.workflow, report.steps[0].hold).steps[0]).toMatchObject({
      status: "held",
      fired: false,
    });
    const calm = await verify(workflow, { params: { "runtime.crashes": 0 } });
    expect([calm.verdict, calm.steps[0].hold]).toEqual(["holds", undefined]);
  });

  test("blames the step at which a run stops", async () => {
    const report = await verify(RACE, { params: { "runtime.claim": "read-path", "runtime.crashes": 1 } });
    expect(report.steps[0].violates).toEqual(["LIVE"]);
    expect(report.properties.at(-1).explanation).toBe("pay stays claimed by a worker that crashed");
  });

  test("passes no step that it did not search to the end", async () => {
    const cut = await verify(RACE, { maxDepth: 3, suggest: true });
    expect([cut.verdict, cut.steps[0].verdict, cut.suggestionsComplete]).toEqual([
      "inconclusive",
      "inconclusive",
      false,
    ]);
    expect((await verify(RACE, { properties: ["LIVE"] })).steps[0].verdict).toBe("unchecked");
  });

  test("gives the same report on two threads", async () => {
    const options = { params: { "runtime.crashes": 1 }, tuning: { eagerWorkers: true } };
    expect(await verify(RACE, { ...options, workers: 2 })).toEqual(await verify(RACE, { ...options, workers: 1 }));
  });

  test.each([
    [{ "runtime.wokers": 3 }, /Did you mean "runtime.workers"/],
    [{ crashes: 3 }, /Did you mean "runtime.crashes"/],
    [{ "runtime.maxOutage": "24" }, /needs a duration with a unit/],
    [{ "steps.pya.effect": "none" }, /Did you mean "pay"/],
    [{ "steps.pay.keyTtl": "1h" }, /its effect is plain/],
  ])("refuses the setting %j", async (params, message) => {
    await expect(verify(RACE, { params })).rejects.toThrow(message);
  });

  test("keeps a step's name as text in a diagram", async () => {
    const report = await verify({ steps: [{ id: "a;\n%%<b>" }] });
    expect(renderSequence(report, report.properties[0])).toContain(
      "W1->>R: fires a#59;#92;u000a#37;#37;#60;b#62; again\n",
    );
  });
});

describe("suggestions", () => {
  const pay = (step, runtime) => ({ steps: [{ id: "pay", approval: true, ...step }], runtime });
  const day = { effect: "keyed", keyTtl: "24h" };

  test.each([
    ["a race", RACE, ["key", "transaction", "claim"]],
    ["a weekend", example("weekend"), ["move", "key-life"]],
    ["a join", example("parallel-approvals"), ["key", "transaction", "claim"]],
    ["a crash", pay({}, {}), ["key", "transaction", "hold"]],
    ["a race with a crash", pay({}, { workers: 2, deliveries: 2 }), ["key", "transaction", "claim+lease+hold"]],
    ["an abandoned claim", pay({ effect: "keyed" }, { claim: "read-path" }), ["lease"]],
    ["a lost answer", pay(day, { durability: "exit", maxOutage: "1h" }), ["key-life", "hold", "sync"]],
    [
      "a race in a second step",
      { steps: [{ id: "quote" }, ...pay().steps], runtime: { workers: 2, deliveries: 2 } },
      ["key+key", "transaction+transaction", "claim+lease+hold"],
    ],
    ["a repeated start", example("webhook"), ["key", "runs"]],
    [
      "a repeated start on two workers",
      { steps: [{ id: "pay" }], runtime: { workers: 2, deliveries: 2, crashes: 0 } },
      ["key", "runs+claim"],
    ],
    ["a living owner", pay({}, { workers: 2, crashes: 0 }), ["key", "transaction", "claim"]],
    ["a key for each attempt", pay({ effect: "keyed", key: "per-attempt" }, {}), ["stable-key", "hold"]],
    ["a short key for each attempt", pay({ ...day, key: "per-attempt" }, {}), ["stable-key", "hold"]],
    [
      "a stale answer, and a crash",
      { steps: [{ id: "review", approval: true, effect: "none" }, ...pay().steps], runtime: { deliveries: 2 } },
      ["answers+key", "answers+transaction", "answers+hold"],
    ],
    ["a retry", { steps: [{ id: "pay", retry: 1 }], runtime: { crashes: 0 } }, ["key", "transaction"]],
    ["a saga", example("order-saga"), ["tombstone+undo-own"]],
    ["a late answer", example("approval-timeout"), ["answers"]],
    ["a webhook with retries", example("webhook-retries"), ["stable-key+key"]],
    ["a lost early answer", pay({ effect: "keyed", approval: { early: "lost" } }, {}), ["keep-early"]],
    [
      "a rejection that leads on",
      {
        steps: [
          { id: "ask", effect: "none", approval: { onReject: "pay" }, next: "pay" },
          { id: "pay", effect: "keyed" },
        ],
      },
      ["stop"],
    ],
    [
      "undos that are not all reached",
      {
        steps: [
          { id: "reserve" },
          { id: "pay", onError: "refund" },
          { id: "ship", retry: 0, errors: "before-effect" },
          { id: "refund", undoes: "pay" },
          { id: "release", undoes: "reserve" },
        ].map((step) => ({ ...step, effect: "keyed" })),
        onCancel: "release",
        runtime: { crashes: 0 },
      },
      ["undo+undo-next+undo"],
    ],
    ["a state machine's saga", example("booking"), ["undo-own+retry-undo+key"]],
    ["no recovery", pay({ effect: "keyed" }, { recovery: "none" }), ["recovery"]],
  ])("for %s hold, and need each of their changes", async (_, workflow, expected) => {
    const report = await verify(workflow, { suggest: true });
    expect(kinds(report)).toEqual(expected);
    for (const { changes } of report.suggestions) {
      expect((await verify(workflow, { params: paramsOf({ changes }) })).verdict).toBe("holds");
      for (const dropped of changes) {
        const params = paramsOf({ changes: changes.filter((change) => change !== dropped) });
        // Without one change, another may leave a step that nothing leads to.
        const outcome = await verify(workflow, { params }).then(
          ({ verdict }) => verdict,
          ({ message }) => message,
        );
        expect(outcome).toMatch(/^violated$|Nothing sends the run to the undo/);
      }
    }
  });

  test("a key is kept for the wait and the outage, and no longer", async () => {
    const { suggestions } = await verify(example("weekend"), { suggest: true });
    expect(paramsOf(suggestions[1])).toEqual({ "steps.reserve.keyTtl": "73h" });
    expect((await verify(example("weekend"), { params: { "steps.reserve.keyTtl": "72h 59m" } })).verdict).toBe(
      "violated",
    );
  });

  test("there are none for a fault that no change mends", async () => {
    const steps = ["a", "b"].map((id) => ({ id, needs: [], approval: true, effect: "keyed" }));
    const report = await verify({ steps, runtime: { crashes: 0 } }, { faults: ["shared-answer"], suggest: true });
    expect([report.verdict, report.suggestions, report.suggestionsComplete]).toEqual(["violated", [], true]);
  });
});
