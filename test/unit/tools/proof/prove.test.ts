// What is made of each thing that a solver may say. test/cli/proof.test.ts has the real one.
import { expect, test } from "vitest";
import { plain } from "../../../../src/base/text.ts";
import { renderProof } from "../../../../src/formats/text/induction.ts";
import { proveWith } from "../../../../src/tools/proof/prove.ts";

const UNSAT = { status: "unsat" };
const UNKNOWN = { status: "unknown", reason: "incomplete" };
const agreeable = async ({ seeksSolution }) => (seeksSolution ? { status: "sat", solution: {} } : UNSAT);
const isOfStray = ({ text }) => text.includes("(< strays.sent strays)");
/** A solver that proves everything, but for what `answer` says about a stray resume. */
const onStray = (answer) => async (query) => (isOfStray(query) ? answer(query) : agreeable(query));
const verdictsOf = (report) => [report.verdict, ...report.obligations.map(({ verdict }) => verdict)];
const failure = (words) => ({ code: "solver-failed", message: expect.stringContaining(words) });

const FINISHED = {
  ...{ tasks: 2, gate: 2, values: 1, resumes: 1, crashes: 0, strays: 1, parkedCrash: false, v: 0 },
  ...{ next: 3, frontier: 2, effects: [0, 1, 1], "log.length": 2, "log.step": [1, 2], "log.valid": [true, true] },
  ...{ parked: false, asked: true, answer: 1, consumptions: 1, "strays.sent": 0 },
  ...{ "branches.length": 0, "recoveries.length": 0 },
  ...{ raced: false, reentered: false, rebuilt: false, skimming: false, dead: false },
};
const refutingWith = (changes) => onStray(() => ({ status: "sat", solution: { ...FINISHED, ...changes } }));

test("hypotheses that nothing meets are an error, and no proof", async () => {
  await expect(proveWith(async () => UNSAT)).rejects.toMatchObject(failure("vacuous"));
  await expect(proveWith(onStray(() => UNSAT))).rejects.toMatchObject(failure("stray"));
});

test.each([
  ["the claim", (query) => (query.seeksSolution ? UNSAT : UNKNOWN)],
  ["its hypotheses", (query) => (query.seeksSolution ? UNKNOWN : UNSAT)],
])('"unknown" about %s is inconclusive', async (_, answer) => {
  const report = await proveWith(onStray(answer));
  expect(verdictsOf(report)).toEqual(["inconclusive", "holds", "inconclusive", "holds"]);
  expect(renderProof(report, { style: plain, columns: 100 })).toMatch(
    /"unknown".*stray: incomplete.*nothing is proved/s,
  );
});

test("a claim that is false only beyond the model's sizes is inconclusive", async () => {
  const report = await proveWith(onStray((query) => (query.seeksSolution ? UNSAT : { status: "sat", solution: {} })));
  expect(report.verdict).toBe("inconclusive");
});

test("a counterexample counts only if the model confirms it", async () => {
  const faulty = { faults: ["double-consume"] };
  expect(verdictsOf(await proveWith(refutingWith({}), faulty))).toEqual(["violated", "holds", "violated", "holds"]);
  await expect(proveWith(refutingWith({}))).rejects.toMatchObject(failure("breaks nothing"));
  for (const [changes, words] of [
    [{ "strays.sent": 1 }, "not possible"],
    [{ dead: true }, "does not satisfy"],
    [{ gate: 3 }, "at most tasks"],
    [{ next: 9 }, "next"],
  ]) {
    await expect(proveWith(refutingWith(changes), faulty)).rejects.toMatchObject(failure(words));
  }
});

test("the time limit and a signal each end a query that does not return", async () => {
  const never = () => new Promise(() => {});
  expect(await proveWith(never, { maxTime: 10 })).toMatchObject({ verdict: "inconclusive", stoppedBy: "max-time" });
  const controller = new AbortController();
  const report = await proveWith(
    onStray(() => never(controller.abort())),
    { signal: controller.signal },
  );
  expect([report.stoppedBy, ...verdictsOf(report).slice(0, 3)]).toEqual([
    "interrupted",
    "inconclusive",
    "holds",
    "inconclusive",
  ]);
});
