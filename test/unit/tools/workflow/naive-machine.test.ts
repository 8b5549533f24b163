// State machines: `verify` against a naive interpreter, and the smallest machine for each false verdict it once gave.

import fc from "fast-check";
import { expect, test } from "vitest";
import { verify } from "../../../../src/tools/library.ts";
import { effort } from "../../../support/effort.ts";
import { naiveViolations } from "../../../support/naive-machine.ts";
import { machines } from "../../../support/random-machine.ts";

const machine = (States) => ({ StartAt: Object.keys(States)[0], States });
const onward = (Next) => (Next ? { Next } : { End: true });
const task = (next, fields) => ({
  Type: "Task",
  Resource: "arn:aws:states:::lambda:invoke",
  ...onward(next),
  ...fields,
});
const choice = (Next, Default) => ({ Type: "Choice", Choices: [{ Variable: "$.x", IsPresent: true, Next }], Default });
const catchAll = (Next) => ({ Catch: [{ ErrorEquals: ["States.ALL"], Next }] });
const DONE = { Type: "Succeed" };

const violatedIn = ({ properties }) => properties.filter(({ verdict }) => verdict === "violated").map(({ id }) => id);
const broken = async (States, steps = [], runtime = {}) =>
  violatedIn(await verify({ from: machine(States), steps, runtime }, { workers: 1 }));

test("verify and the naive interpreter agree on random machines", { timeout: 60_000 }, async () => {
  const isUndo = (id) => id.startsWith("UNDO:");
  const others = (ids) => ids.filter((id) => !isUndo(id) && id !== "LIVE").sort();
  const seen = new Set();
  const agree = fc.asyncProperty(machines, async (file) => {
    const expected = naiveViolations(file.from, file, 1000);
    fc.pre(expected !== undefined);
    const report = await verify(file, { workers: 1 });
    const found = violatedIn(report);
    expect(report.complete).toBe(true);
    expect(others(found)).toEqual(others(expected));
    // Of the failed undos of other tasks, verify blames only the first.
    expect(expected).toEqual(expect.arrayContaining(found.filter(isUndo)));
    expect(found.some(isUndo)).toBe(expected.some(isUndo));
    for (const { id, verdict } of report.properties) seen.add(`${id.split(":")[0]} ${verdict}`);
  });
  await fc.assert(agree, { seed: 2, numRuns: effort(15, 60) });
  const kinds = ["EO", "APPROVED", "UNDONE", "UNDO"];
  expect([...seen]).toEqual(expect.arrayContaining(kinds.flatMap((kind) => [`${kind} holds`, `${kind} violated`])));
});

test.each([
  [
    "a Choice, in a loop",
    { Pay: task("More", catchAll("Again")), Again: choice("Pay", "Done"), More: choice("Pay", "Done") },
  ],
  ["a later task, in a loop", { Pay: task("Read"), Read: task("More", catchAll("Pay")), More: choice("Pay", "Done") }],
  [
    "the Wait of a loop",
    { Pay: task("More", catchAll("Nap")), More: choice("Nap", "Done"), Nap: { Type: "Wait", Seconds: 1, Next: "Pay" } },
  ],
  [
    "a Choice, in a handler",
    { Read: task("Done", catchAll("Pay")), Pay: task("Done", catchAll("Again")), Again: choice("Pay", "Done") },
  ],
])("a Catch that leads back through %s repeats the effect", async (_, States) => {
  expect(await broken({ ...States, Done: DONE }, States.Read && [{ id: "Read", effect: "none" }])).toEqual(["EO:Pay"]);
});

test("a handler runs anew for each failure, but a second execution repeats it", async () => {
  const States = { Read: task(null, catchAll("Alert")), Alert: task("Read") };
  const steps = [{ id: "Read", effect: "none" }];
  expect(await broken(States, steps)).toEqual([]);
  expect(await broken(States, steps, { type: "express" })).toEqual(["EO:Alert"]);
});

test("a Catch that goes on to the next round repeats nothing", async () => {
  const States = { Pay: task("More", catchAll("Log")), Log: task("More"), More: choice("Pay", "Done"), Done: DONE };
  expect(await broken(States)).toEqual([]);
  const ignoring = { More: choice("Pay", "Done"), Pay: task("More", catchAll("More")), Done: DONE };
  expect(await broken(ignoring)).toEqual([]);
});

test("the work behind a task token can land after its undo", async () => {
  const Resource = "arn:aws:states:::sqs:sendMessage.waitForTaskToken";
  const States = { Book: task(null, { Resource, TimeoutSeconds: 5, ...catchAll("Cancel") }), Cancel: task() };
  expect(await broken(States, [{ id: "Cancel", undoes: "Book", errors: "none" }])).toEqual(["UNDONE:Book"]);
});

test("a token can lapse while a callback is awaited", async () => {
  const Send = task(null, {
    Resource: "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
    Parameters: { "MessageDeduplicationId.$": "$.id" },
    Retry: [{ ErrorEquals: ["States.ALL"] }],
  });
  expect(await broken({ Send }, [{ id: "Send", approval: false }])).toEqual(["EO:Send"]);
});

test.each([
  ["java.io.FileNotFoundException", ["EO:Pay"]],
  ["Lambda.TooManyRequestsException", []],
])("a retry of %s breaks %j", async (error, expected) => {
  expect(await broken({ Pay: task(null, { Retry: [{ ErrorEquals: [error] }] }) })).toEqual(expected);
});

test.each([
  "sfn:getActivityTask",
  "cognitoidentityprovider:getUserAttributeVerificationCode",
  "lexruntimev2:recognizeText",
])("%s has an effect", async (call) => {
  const Call = task(null, { Resource: `arn:aws:states:::aws-sdk:${call}`, Retry: [{ ErrorEquals: ["States.ALL"] }] });
  expect(await broken({ Call })).toEqual(["EO:Call"]);
});

test.each([
  ["States.UUID()", "$.token", "Make", "per-attempt"],
  ["States.UUID()", "States.Format('{}{}', $$.Execution.Name, $.token)", "Make", "per-attempt"],
  ["$$.State.EnteredTime", "$.token", "Make", "per-attempt"],
  ["States.UUID()", "$.token", "Run", "per-run"],
  ["$$.Execution.Name", "$.token", "Make", "per-run"],
  ["States.UUID()", "$$.Execution.Input.id", "Make", "stable"],
  ["$.id", "$.token", "Make", "stable"],
])("with %s in the data, the token %s of a task whose Catch leads to %s is %s", async (value, token, to, key) => {
  const Make = { Type: "Pass", Parameters: { "token.$": value }, Next: "Run" };
  const Run = task(null, {
    Resource: "arn:aws:states:::ecs:runTask",
    Parameters: { "ClientToken.$": token },
    ...catchAll(to),
  });
  const { workflow } = await verify(machine({ Make, Run }), { workers: 1 });
  expect(workflow.steps[0].key).toBe(key);
});

test("an approved attempt may land while its question is asked again", async () => {
  const Ask = task("Pay", { Resource: "arn:aws:states:::sns:publish.waitForTaskToken" });
  const Pay = task(null, { TimeoutSeconds: 5, ...catchAll("Ask") });
  expect(
    await broken({ Ask, Pay }, [
      { id: "Ask", effect: "none" },
      { id: "Pay", effect: "keyed" },
    ]),
  ).toEqual([]);
});

test("an undo that a Catch runs until it succeeds does not fail for good", async () => {
  const States = {
    Book: task(null, { TimeoutSeconds: 5, ...catchAll("Cancel") }),
    Cancel: task(null, catchAll("Cancel")),
  };
  expect(await broken(States, [{ id: "Cancel", effect: "keyed", undoes: "Book" }])).toEqual(["UNDONE:Book"]);
});

test("every undo of a task is judged, and in a run that finishes too", async () => {
  const steps = (...undos) => [
    { id: "Book", effect: "keyed", errors: "none" },
    ...undos.map((id) => ({ id, effect: "keyed", undoes: "Book" })),
  ];
  const fallback = {
    Book: task("Read"),
    Read: task(null, catchAll("Cancel")),
    Cancel: task(null, catchAll("Force")),
    Force: task(null),
  };
  const read = { id: "Read", effect: "none" };
  expect(await broken(fallback, [...steps("Cancel", "Force"), read])).toEqual(["UNDO:Cancel", "UNDO:Force"]);
  const goesOn = { Book: task("Cancel"), Cancel: task("Done", catchAll("Done")), Done: DONE };
  expect(await broken(goesOn, steps("Cancel"))).toEqual(["UNDO:Cancel"]);
});
