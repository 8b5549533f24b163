import { expect, test } from "vitest";
import {
  checkImplementation,
  checkLog,
  checkSync,
  Session,
  simulate,
  system,
  verify,
} from "../../../src/entries/index.ts";
import { counter } from "../../support/models.ts";

test("each kind of report says which it is", async () => {
  const driver = { reset() {}, apply() {}, observe: () => ({ n: 0 }) };
  const reports = await Promise.all([
    checkSync(counter()),
    simulate(counter(), { walks: 1 }),
    checkImplementation(counter(), driver),
    checkLog(counter(), ["up"]),
    verify({ steps: [{ id: "pay", effect: "plain" }] }),
  ]);
  expect(reports.map(({ kind }) => kind)).toEqual(["search", "simulation", "implementation", "log", "workflow"]);
});

const sender = (explain) =>
  system({
    init: { sent: new Set(), total: 0n },
    next: () => [["send", { sent: new Set([new Map([["to", 1]])]), total: 1n }]],
  }).invariant("quiet", (s) => s.sent.size === 0, { explain });

test("JSON.stringify keeps a report's sets, maps and big numbers, and the user's own are left untouched", () => {
  const report = checkSync(sender());
  const [{ trace }] = JSON.parse(JSON.stringify(report)).properties;
  expect(trace.steps[0].state).toEqual({ sent: [[["to", 1]]], total: "1" });
  expect(Reflect.ownKeys(report.properties[0].trace.initial.sent)).toEqual([]);
});

test("an explanation that changes its state changes neither a report nor a session", () => {
  const careless = sender((s) => `${s.sent.clear() ?? "cleared"}`);
  const session = Session.start(careless).take("send");
  const [property] = checkSync(careless).properties;
  expect([session.properties[0].explanation, property.explanation]).toEqual(["cleared", "cleared"]);
  expect([session.state.sent.size, property.trace.steps[0].state.sent.size]).toEqual([1, 1]);
});
