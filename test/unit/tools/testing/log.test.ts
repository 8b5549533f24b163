import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { checkLog, contract, model, system, t } from "../../../../src/entries/index.ts";
import { counter } from "../../../support/models.ts";

test("a log may mix labels, JSON, comments and fields of its own", async () => {
  const log = [
    "# a run with one crash",
    "run",
    '{"time": 17, "action": "crash", "state": {"next": 2}}',
    "",
    '"interrupt"',
    '{"action": "resume", "args": {"v": "B"}}',
    "fork(A)",
  ];
  const report = await checkLog(contract, log.join("\r\n"));
  expect(report).toMatchObject({ verdict: "holds", entries: 5 });
  expect(report.trace.steps.at(-1).state.branches.map(({ served }) => served)).toEqual(["B", "A"]);
  expect(await checkLog(contract, Readable.from(log))).toEqual(report);
});

test.each([
  ["run\n\nrun\nrun", 3, "run is not enabled. Enabled there: interrupt, crash(continue)."],
  ["run\ninterrupt\nresume(Z)", 3, "resume(Z) is not enabled. Enabled there: resume(A), resume(B)."],
  ["run\ninterupt", 2, 'No action called "interupt" is enabled; the nearest name is "interrupt".'],
  ['{"action": "run", "state": {"next": 3}}', 1, "next is 2 in the model, but 3 in the log."],
  ['{"action": "run", "state": {"nxt": 2}}', 1, "nxt is absent in the model, but 2 in the log."],
  ['{"action": "run", "args": {"v": 1}}', 1, "run(1) is not enabled."],
])("%j fails at line %i", async (log, line, reason) => {
  const report = await checkLog(contract, log);
  expect(report).toMatchObject({ verdict: "violated", mismatch: { line, reason: expect.stringContaining(reason) } });
});

test("a choice that the log leaves open is settled by a later line", async () => {
  const log = ["run", "interrupt", "resume", { action: "run", state: { answer: "B" } }];
  expect((await checkLog(contract, log)).trace.steps[2].args).toEqual({ v: "B" });
  const forked = system({
    init: [0, 1],
    next: (n) =>
      n === 1
        ? [
            ["go", 2],
            ["go", 3],
          ]
        : n === 3
          ? [["end", 4]]
          : [],
  });
  expect((await checkLog(forked, "go\nend")).trace).toMatchObject({ initial: 1, steps: [{ state: 3 }, { state: 4 }] });
});

test("keys take any letter case, at every depth", async () => {
  const log = (served) => [
    '{"ACTION": "run"}',
    { Action: "interrupt", Args: null },
    { action: "resume", ARGS: { V: "B" }, State: { Next: 3, Branches: [{ Supplied: "B", SERVED: served }] } },
  ];
  expect(await checkLog(contract, log("B"))).toMatchObject({ verdict: "holds", entries: 3 });
  const { mismatch } = await checkLog(contract, log("A"));
  expect(mismatch).toEqual({ line: 3, reason: 'branches[0].served is "B" in the model, but "A" in the log.' });
});

test.each([
  [{ id: 1, ID: 0 }, "holds"],
  [{ ID: 1 }, "violated"],
  [{ Id: 1 }, "violated"],
  [{ up: true, UP: false }, "violated"],
  [{ Up: false, UP: true }, "violated"],
])("where letter case matters, the state %j is not guessed at", async (state, verdict) => {
  const twins = model({ state: { id: t.int(0, 1), ID: t.int(0, 1), up: t.bool }, init: { id: 0, ID: 0, up: true } });
  const subject = twins.action("go", { run: (s) => Object.assign(s, { id: 1 }) });
  expect((await checkLog(subject, [{ action: "go", state }])).verdict).toBe(verdict);
});

test("hidden actions may happen between lines", async () => {
  const log = [{ action: "down", state: { n: 2 } }];
  expect((await checkLog(counter(), log)).verdict).toBe("violated");
  expect((await checkLog(counter(), log, { hidden: ["up"] })).trace.steps).toHaveLength(4);
});

test.each([
  ["# nothing\n// at all", {}, "has no entries"],
  ['[\n"up"\n]', {}, "is not a JSON array"],
  ['up\n{"action": "up"', {}, "Line 2 of the log is damaged"],
  ['{"event": "up"}', {}, "names no `action`"],
  ['{"action": "up", "state": {}, "STATE": {}}', {}, 'both "state" and "STATE"'],
  ["up", { hiden: ["down"] }, 'Unknown option "hiden" for checkLog'],
  ["up", ["down"], "must be an object"],
  [{ action: "up" }, {}, "A log is one text"],
  ["up", { hidden: ["dwn"] }, 'Did you mean "down"'],
])("%j with %j is an error", async (log, options, message) => {
  await expect(checkLog(counter(), log, options)).rejects.toThrow(message);
});
