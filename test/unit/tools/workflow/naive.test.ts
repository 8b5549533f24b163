// Compares the model of a workflow with an independent interpreter, and its lean form with its whole one.

import fc from "fast-check";
import { expect, test } from "vitest";
import { workflowFamily } from "../../../../models/workflow/index.ts";
import { shortcutsFor } from "../../../../models/workflow/lean.ts";
import { WorkflowPlan } from "../../../../models/workflow/plan.ts";
import { checkSync } from "../../../../src/host/check.ts";
import { verify } from "../../../../src/tools/library.ts";
import { normalizeWorkflow } from "../../../../src/tools/workflow/normalize.ts";
import { effort } from "../../../support/effort.ts";
import { naiveViolations } from "../../../support/naive-workflow.ts";
import { allRuntimes, randomWorkflows } from "../../../support/random-workflow.ts";

const violatedIn = ({ properties }) =>
  properties
    .filter(({ verdict }) => verdict === "violated")
    .map(({ id }) => id)
    .sort();

const broken = async (steps, runtime = {}) =>
  violatedIn(await verify({ steps, runtime: { crashes: 0, ...runtime } }, { workers: 1 }));

test("verify agrees with a naive interpreter", async () => {
  const met = new Set();
  const agrees = fc.asyncProperty(randomWorkflows(), async (workflow) => {
    const expected = naiveViolations(normalizeWorkflow(workflow), 300);
    fc.pre(expected !== null);
    const report = await verify(workflow, { workers: 1 });
    expect([report.complete, violatedIn(report)]).toEqual([true, expected]);
    for (const { id, verdict } of report.properties) met.add(`${id.split(":")[0]} ${verdict}`);
  });
  await fc.assert(agrees, { seed: 2, numRuns: effort(25, 60) });
  const kinds = ["EO", "APPROVED", "UNDONE", "UNDO", "LIVE"];
  expect([...met].sort()).toEqual(kinds.flatMap((kind) => [`${kind} holds`, `${kind} violated`]).sort());
});

test("the lean model agrees with the whole one", () => {
  const agree = (options, isOfInterest, numRuns) => {
    const plans = randomWorkflows({ ...options, keysLapse: true })
      .map((written) => new WorkflowPlan(normalizeWorkflow(written)))
      .filter((plan) => plan.branches.length <= 3 && isOfInterest(plan, shortcutsFor(plan)));
    const law = fc.property(
      plans.map(({ workflow }) => workflow),
      (workflow) => {
        const whole = checkSync(workflowFamily(workflow), { maxStates: 1500 });
        fc.pre(whole.complete);
        const lean = checkSync(workflowFamily(workflow, false, true));
        expect([lean.complete, violatedIn(lean)]).toEqual([true, violatedIn(whole)]);
      },
    );
    fc.assert(law, { seed: 1, numRuns });
  };
  agree({ most: 3, runtimes: allRuntimes }, (plan, shortcuts) => plan.isRouted && shortcuts, effort(3, 6));

  const spare = { workers: 1, starts: 1, crashes: 0, deliveries: 2, answers: "bare" };
  const chains = { least: 4, most: 6, asksOften: true, runtimes: allRuntimes.map((drawn) => ({ ...drawn, ...spare })) };
  const isShielded = (plan, shortcuts) => plan.approvals.some(({ id }) => shortcuts?.mayBeMisread(id) === false);
  agree(chains, isShielded, effort(2, 5));
});

test("an error that sends the run back repeats an effect, even in a loop that also goes round by design", async () => {
  const pay = { id: "pay", maxVisits: 2 };
  const more = { id: "more", effect: "none", oneOf: ["pay", "end"] };
  expect(await broken([pay, more])).toEqual([]);
  expect(await broken([pay, { ...more, onError: "pay" }])).toEqual(["EO:pay"]);

  const work = { id: "work", effect: "keyed", onError: "refund", next: "end" };
  const log = { id: "log", effect: "none", onError: "refund" };
  expect(await broken([work, { id: "refund", maxVisits: 2 }, log])).toEqual(["EO:refund"]);
  const alert = { id: "alert", next: "work" };
  expect(await broken([{ ...work, onError: "alert", maxVisits: 3 }, alert])).toEqual([]);
});

test("a transaction ahead of its approval can fail before anybody is asked", async () => {
  const save = { id: "save", effect: "transactional", approval: true, fires: "before-approval", onError: "pay" };
  const steps = [{ ...save, next: "pay" }, { id: "pay" }];
  expect(await broken(steps, { reenters: false })).toEqual(["APPROVED:pay"]);
});

test("an undo that fails does not hide the failure of the next", async () => {
  const steps = [
    { id: "reserve", onError: "release" },
    { id: "release", undoes: "reserve", onError: "force" },
    { id: "force", undoes: "reserve", onError: "fail" },
  ];
  expect(await broken(steps)).toEqual(["UNDO:force", "UNDO:release"]);
});

test("an undo that fails counts in a run that goes on to finish", async () => {
  const steps = [
    { id: "lock", next: "unlock" },
    { id: "unlock", undoes: "lock", onError: "report", next: "report" },
    { id: "report" },
  ];
  expect(await broken(steps)).toEqual(["UNDO:unlock"]);
});

test("an undo may follow a no, unless it is what the question was about", async () => {
  const reserve = { id: "reserve" };
  const ask = { id: "ask", effect: "none", approval: { onReject: "release" } };
  const release = { id: "release", undoes: "reserve" };
  expect(await broken([reserve, ask, { id: "pay", onError: "release" }, release])).toEqual([]);
  expect(await broken([reserve, { ...ask, oneOf: ["release", "end"] }, release])).toEqual(["APPROVED:release"]);
});

test("an answer that comes after its timeout wakes a second worker", async () => {
  const ask = { id: "ask", effect: "none", approval: { timeout: "1h", onTimeout: "remind" }, next: "end" };
  expect(await broken([ask, { id: "remind" }], { workers: 2, freezes: 0 })).toEqual(["EO:remind"]);
});

test("an error may not skip an approval among the steps that handle a failure", async () => {
  const ship = { id: "ship", onError: "quote", next: "end" };
  const quote = { id: "quote", effect: "none" };
  const rest = [{ id: "ask", effect: "none", approval: true, next: "refund" }, { id: "refund" }];
  expect(await broken([ship, { ...quote, onError: "refund" }, ...rest])).toEqual(["APPROVED:refund"]);
  expect(await broken([{ ...ship, timeout: "1m", onTimeout: "refund" }, quote, ...rest])).toEqual([]);
});
