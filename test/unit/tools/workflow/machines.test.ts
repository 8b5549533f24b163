// State machines in Amazon's States Language.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { verify } from "../../../../src/tools/library.ts";
import { loadWorkflow } from "../../../../src/tools/workflow/load.ts";
import { renderSequence } from "../../../../src/tools/workflow/mermaid.ts";
import { normalizeWorkflow } from "../../../../src/tools/workflow/normalize.ts";
import { parseWorkflow } from "../../../../src/tools/workflow/parse.ts";
import { root, scratch } from "../../../support/files.ts";

const BOOKING = readFileSync(join(root, "examples/workflows/booking.asl.json"), "utf8");
const api = (call) => `arn:aws:states:::${call}`;
const task = (fields = {}) => ({
  Type: "Task",
  Resource: api("sns:publish"),
  ...(!fields.Next && { End: true }),
  ...fields,
});
const machine = (States, more = {}) => ({ StartAt: Object.keys(States)[0], States, ...more });
const retry = (...rules) => ({ Retry: rules.map(([name, MaxAttempts]) => ({ ErrorEquals: [name], MaxAttempts })) });
const caught = (Next, name = "States.ALL") => ({ Catch: [{ ErrorEquals: [name], Next }] });
const RETRY = retry(["States.ALL"]);
const ask = (fields) => task({ Resource: api("sqs:sendMessage.waitForTaskToken"), ...fields });

async function found(definition, params = {}) {
  const { complete, findings, warnings } = await verify(definition, { params, workers: 1 });
  expect([complete, warnings]).toEqual([true, []]);
  return findings.flatMap(({ cause, properties }) => properties.map((id) => `${id} ${cause}`)).join(", ");
}

describe("a run", () => {
  const map = (States, more = {}) => ({ Type: "Map", ItemProcessor: machine(States), End: true, ...more });
  const wait = (Next) => ({ Type: "Wait", Seconds: 1, Next });
  const done = { Type: "Succeed" };
  const again = { Type: "Choice", Choices: [{ Condition: "{% $more %}", Next: "A" }], Default: "Done" };

  test.each([
    ["repeats nothing by itself", { A: task() }, ""],
    ["retries after a lost reply", { A: task(RETRY) }, "EO:A retry"],
    ["retries a refusal safely", { A: task(retry(["SNS.ThrottledException"])) }, ""],
    ["but not a function's own error of that name", { A: task(retry(["ThrottledException"])) }, "EO:A retry"],
    [
      "nor one with a prefix of its own",
      { A: task({ Resource: api("lambda:invoke"), ...retry(["Payment.NotFound"]) }) },
      "EO:A retry",
    ],
    ["takes the first Retrier that matches", { A: task(retry(["States.TaskFailed", 0], ["States.ALL"])) }, ""],
    [
      "leaves timeouts out of TaskFailed",
      { A: task({ TimeoutSeconds: 9, ...retry(["States.TaskFailed", 0], ["States.ALL"]) }) },
      "EO:A retry",
    ],
    ["repeats a Map's finished items", { M: map({ A: task() }, RETRY) }, "EO:A retry-around"],
    ["retries through a Catch", { A: task(caught("W")), W: wait("A") }, "EO:A retry-loop"],
    [
      "starts over through a Catch",
      { A: task({ Next: "B" }), B: task({ Resource: api("dynamodb:getItem"), ...caught("A") }) },
      "EO:A retry-loop",
    ],
    ["has a new effect on each round of a loop", { A: task({ Next: "C" }), C: again, Done: done }, ""],
    ["can loop for ever", { A: task({ Next: "W" }), W: wait("A") }, "LIVE endless-loop"],
    [
      "leaves a loop on an error that it expects",
      { A: task({ Next: "A", ...caught("Done", "Empty") }), Done: done },
      "",
    ],
    ["waits for a token", { Ask: ask({ Next: "A" }), A: task() }, ""],
    [
      "goes on without it",
      { Ask: ask({ Next: "A", ...caught("A", "States.Timeout") }), A: task() },
      "APPROVED:A refusal-leads-on",
    ],
    ["or asks someone else", { Ask: ask({ Next: "A", ...caught("Boss") }), A: task(), Boss: ask({ Next: "A" }) }, ""],
  ])("%s", async (_, States, expected) => {
    expect(await found(machine(States))).toBe(expected);
  });

  test("abandons a branch, whose work lands after its undo", async () => {
    const branches = [machine({ A: task() }), machine({ B: task() })];
    const definition = machine({
      P: { Type: "Parallel", Branches: branches, End: true, ...caught("Undo") },
      Undo: task(),
    });
    const params = { "steps.Undo.undoes": "A", "steps.Undo.errors": "none" };
    expect(await found(definition, params)).toBe("UNDONE:A lands-after-undo");
    expect(await found(definition, { ...params, "steps.Undo.tombstone": true })).toBe("");
  });

  test("may be repeated, by Express or by a second start", async () => {
    const definition = machine({ A: task() });
    expect(await found(definition, { "runtime.type": "express" })).toBe("EO:A express");
    expect(await found(definition, { "runtime.starts": 2 })).toBe("EO:A second-start");
    expect(await found(definition, { "runtime.starts": 2, "runtime.runs": "by-id" })).toBe("");
  });

  test("outlives a 5-minute token", async () => {
    const send = (MaxAttempts) =>
      machine({
        A: task({ Parameters: { "MessageDeduplicationId.$": "$.id" }, ...retry(["States.ALL", MaxAttempts]) }),
      });
    expect([await found(send(8)), await found(send(9))]).toEqual(["", "EO:A key-lapses"]);
  });

  test("costs the sum of its branches, not their product", async () => {
    const wide = (count) => {
      const Branches = Array.from({ length: count }, (_, n) =>
        machine({ [`A${n}`]: task({ Next: `B${n}` }), [`B${n}`]: task() }),
      );
      return verify(machine({ P: { Type: "Parallel", Branches, End: true } }), { workers: 1 });
    };
    expect((await wide(8)).states).toBe(4 * (await wide(2)).states);
  });
});

test.each([
  ["dynamodb:getItem", {}, { effect: "none" }],
  ["aws-sdk:ec2:describeInstances", {}, { effect: "none" }],
  ["http:invoke", { Method: "GET" }, { effect: "none" }],
  ["http:invoke", { Method: "POST", Headers: { "Idempotency-Key.$": "$.id" } }, { effect: "keyed", key: "stable" }],
  ["lambda:invoke", { Payload: { ClientToken: "a" } }, { effect: "plain" }],
  ["aws-sdk:ec2:runInstances", { "ClientToken.$": "States.UUID()" }, { effect: "keyed", key: "per-attempt" }],
  ["aws-sdk:ec2:runInstances", { ClientToken: "{% $uuid() %}" }, { effect: "keyed", key: "per-attempt" }],
  ["aws-sdk:ec2:runInstances", { "ClientToken.$": "$$.Execution.Name" }, { effect: "keyed", key: "per-run" }],
  ["lambda:invoke.waitForTaskToken", {}, { effect: "plain", approval: { maxWait: "forever" } }],
])("a call of %s with %j is taken as %j", (call, Parameters, expected) => {
  expect(normalizeWorkflow(machine({ A: task({ Resource: api(call), Parameters }) })).steps[0]).toMatchObject(expected);
});

test("a rule that can never apply is a warning", async () => {
  const { warnings } = await verify(machine({ A: task(retry(["States.TaskFaild"])) }));
  expect(warnings).toEqual([expect.stringMatching(/rule for it in A never applies. Did you mean "States.TaskFailed"/)]);
});

test("a state's name stays text, and a report's workflow gives the same report", async () => {
  const report = await verify(machine({ "a; b ": task(RETRY) }), { params: { "steps.a; b.timeout": "1s" } });
  expect(renderSequence(report, report.properties[0])).toContain("E->>R: a#59; b  takes effect again\n");
  expect(await verify(report.workflow)).toEqual(report);
});

describe("a file", () => {
  const saved = (content, name = "booking.asl.json", folder = scratch()) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const outline = async (file) => (await verify(file)).findings;

  test.each([
    ["in YAML", stringify(JSON.parse(BOOKING))],
    ["with CloudFormation's tags", stringify(JSON.parse(BOOKING)).replaceAll("FunctionName: ", "FunctionName: !Sub ")],
    [
      "in UTF-16 with CRLF and tabs",
      Buffer.from(`\ufeff${BOOKING.replaceAll("\n", "\r\n").replaceAll("  ", "\t")}`, "utf16le"),
    ],
    ["with a placeholder for a number", BOOKING.replace('"MaxAttempts": 3', `"MaxAttempts": $\{attempts}`)],
  ])("%s reads the same", async (_, content) => {
    expect(await outline(saved(content))).toEqual(await outline(saved(BOOKING)));
  });

  test.each([
    ['"Next": "ChargeCard"', '"Next": "ChargeCart"', /line 9: Unknown state "ChargeCart". Did you mean "ChargeCard"/],
    ['"Retry"', '"retry"', /line 15: Unknown field "retry" for a Task state. Did you mean "Retry"/],
    ['"Type": "Fail"', '"Type": "Loop"', /line 25: Unknown Type "Loop"/],
    ['"End": true', '"End": false', /line 11: The Task state "ChargeCard" needs Next/],
    ['["States.ALL"]', '["States.ALL", "Oops"]', /line 16: States.ALL must stand alone/],
    ['"Next": "NotBooked"', '"Next": "NotBooked" "End": true', /line 23: This is not valid YAML or JSON/],
    [BOOKING, "Resources:\n  Machine: !Ref Other", /line 1: This is a CloudFormation template/],
  ])("%#: is refused with its line", (from, to, message) => {
    expect(() => parseWorkflow(BOOKING.replace(from, to))).toThrow(message);
  });

  test("past the limit is refused", () => {
    const passes = Object.fromEntries(Array.from({ length: 401 }, (_, n) => [`P${n}`, { Type: "Pass", End: true }]));
    expect(() => normalizeWorkflow(machine(passes))).toThrow(/limit of 400 states/);
  });

  test("that corrects another finds it from its own folder, and each mistake is placed in its own file", async () => {
    const folder = scratch();
    mkdirSync(join(folder, "flows"));
    const correct = (step) => loadWorkflow(saved(`from: flows/a.json\nsteps:\n  - ${step}\n`, "b.yaml", folder));
    saved(BOOKING, "flows/a.json", folder);
    expect((await correct("{ id: FreeRoom, undoes: HoldRoom }")).steps[2].undoes).toBe("HoldRoom");
    await expect(correct("{ id: FreeRoom, undoes: HoldRom }")).rejects.toThrow(
      /b.yaml, line 3: "FreeRoom" undoes nothing/,
    );
    await expect(correct("{ id: NotBooked }")).rejects.toThrow(/b.yaml, line 3: "NotBooked" is a Fail state/);
    await expect(correct("{ id: FreeRoom, items: 2 }")).rejects.toThrow(/The state machine decides/);
    saved(BOOKING.replace('"StartAt": "HoldRoom"', '"StartAt": "Hold"'), "flows/a.json", folder);
    await expect(correct("{ id: FreeRoom }")).rejects.toThrow(/a.json, line 3: Unknown state "Hold"/);
  });
});
