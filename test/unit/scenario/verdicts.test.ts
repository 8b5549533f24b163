import { check, checkImplementation, checkLog, checkSync, Session, scenario, simulate } from "rmc";
import { describe, expect, test } from "vitest";
import { Card, Db, ROWS, scenarioFor } from "../../../bench/scenario/handlers.ts";
import { renderReport } from "../../../src/formats/text/report.ts";

const named = (wanted) => scenarioFor(ROWS.find(({ name }) => name === wanted));
const broken = ({ properties }) => properties.filter(({ verdict }) => verdict !== "holds").map(({ id }) => id);
const services = { db: () => new Db(), card: () => new Card() };

test.each(ROWS)("$name", async (row) => {
  const report = await check(scenarioFor(row));
  expect(report).toMatchObject({ complete: true, warnings: [] });
  expect(broken(report)).toEqual(row.violates ? [row.violates] : []);
});

test("a dead process's charge lands late, and the story says so with the user's line", async () => {
  const report = await check(named("asks first, 1 crash"));
  const { steps } = report.properties[1].trace;
  const life = ["start", "db", "card"];
  // Two lives get as far as asking the card, and then both their charges land.
  expect(steps.map(({ action }) => action.split(".")[0])).toEqual([...life, "crash", ...life, "card", "late card"]);
  expect(steps.at(-1).scene).toEqual({
    lane: "handler",
    at: expect.stringMatching(/^bench.scenario.handlers.ts:\d+$/),
  });
  expect(renderReport(report)).toMatch(/card.charge\(\): sent before the crash, it lands now +bench/);
  expect(report.scenario.bounds).toContain("1 crash");
});

test("a report is the same each time", async () => {
  const [one, other] = [await check(named("fresh key, 1 crash")), await check(named("fresh key, 1 crash"))];
  expect(JSON.stringify(one)).toBe(JSON.stringify(other));
});

test("a second check runs the code again", async () => {
  const settings = { charges: 1 };
  const run = async ({ card }) => {
    for (let count = 0; count < settings.charges; count++) await card.charge();
  };
  const model = scenario({ services, processes: { handler: { run } } }).invariant("once", (s) => s.card.charges <= 1);
  expect(broken(await check(model))).toEqual([]);
  settings.charges = 2;
  expect(broken(await check(model))).toEqual(["once"]);
});

test("a search that is cut short is inconclusive, and says what is large", async () => {
  const report = await check(named("keyed, 2 copies, 1 crash, 1 failure"), { maxStates: 100 });
  expect(report).toMatchObject({ verdict: "inconclusive", stoppedBy: "max-states" });
  expect(renderReport(report)).toMatch(/Largest: \d+ histories of handler/);
});

test("a signal stops it", async () => {
  const signal = AbortSignal.abort();
  expect(await check(named("plain"), { signal })).toMatchObject({ verdict: "inconclusive", stoppedBy: "interrupted" });
});

test("every kind of property is judged", async () => {
  const report = await check(
    named("claims, 1 crash")
      .reachable("paid", (s) => s.card.charges === 1)
      .leadsTo(
        "finishes",
        (s) => s.processes.handler[0].status === "running",
        (s) => s.processes.handler[0].status === "done",
      )
      .eventuallyAlways("stays charged", (s) => s.card.charges === 1)
      .alwaysEventually("rests", (s) => s.processes.handler[0].status === "done")
      .deadlockFree("never stuck"),
  );
  expect(broken(report)).toEqual(["charged", "stays charged"]);
});

test("a deadlock counts even though a crash would end it", async () => {
  const stuck = { run: (_, { until }) => until((s) => s.card.charges > 0), recover: () => "recovered" };
  const report = await check(scenario({ services, processes: { stuck }, crashes: 1 }).deadlockFree("never stuck"));
  expect(report.properties[1]).toMatchObject({ verdict: "violated", explanation: "no process can go on" });
  expect(report.properties[1].trace.steps).toMatchObject([{ text: "starts, and waits with `until`" }]);
});

test("random runs find a bug, give the same for a seed, and never a pass", async () => {
  const walk = (name) => simulate(named(name), { seed: 1, walks: 600 });
  const found = await walk("plain, 2 copies");
  expect(found.properties[1].verdict).toBe("violated");
  expect(JSON.stringify(await walk("plain, 2 copies"))).toBe(JSON.stringify(found));
  expect((await walk("claims, 2 copies")).verdict).toBe("inconclusive");
});

test.each([
  [
    "a process that never starts",
    { processes: { late: { run() {}, when: (s) => s.card.charges > 0 } } },
    "never started",
  ],
  ["a failure that nothing meets", { failures: { "card.charge": 1 } }, "which nothing calls"],
  [
    "a clock that never moves",
    { processes: { reader: { run: () => Date.now() } } },
    "reads the clock, which never moves",
  ],
  ["a delay that nothing notices", { delays: ["31s"] }, "`delays` changes nothing"],
])("%s gets a warning", async (_, more, warning) => {
  const { warnings } = await check(scenario({ services, processes: { idle: { run() {} } }, ...more }));
  expect(warnings).toEqual([expect.stringContaining(warning)]);
});

test("a misspelt field gets a warning", async () => {
  const { warnings } = await check(named("plain").invariant("typo", (s) => !(s.card.chargs > 1)));
  expect(warnings).toEqual([expect.stringContaining("card.chargs")]);
});

describe("is refused", () => {
  test.each([
    ["checkSync", (model) => checkSync(model)],
    ["Session", (model) => Session.start(model)],
    ["checkLog", (model) => checkLog(model, "")],
    ["checkImplementation", (model) => checkImplementation(model, { reset() {}, apply() {}, observe() {} })],
  ])("by %s", async (_, use) => {
    await expect((async () => use(named("plain")))()).rejects.toMatchObject({ code: "is-scenario" });
  });

  test.each([
    [{ crash: 1 }, 'Did you mean "crashes"?'],
    [{ crashes: -1 }, "crashes must be a whole number"],
    [{ failures: { "card.chrge": 1 } }, 'Did you mean "card.charge"?'],
    [{ failures: 1 }, "a count for each call"],
    [{ delays: ["31"] }, "needs a duration with a unit"],
    [{ services: { db: new Db() } }, "needs a function that makes it"],
    [{ services: { processes: () => ({}) } }, 'cannot be called "processes"'],
    [{ processes: {} }, "at least one process"],
    [{ processes: { handler() {} } }, "Write { run:"],
    [{ processes: { handler: { run() {}, copies: 101 } } }, "from 0 to 100"],
    [{ processes: { handler: { run() {}, copies: 0 } } }, "at least one process"],
    [{ processes: { handler: { run() {}, when: async () => true } } }, "is async"],
  ])("with %j", async (more, message) => {
    const use = async () => check(scenario({ services, processes: { idle: { run() {} } }, ...more }));
    await expect(use()).rejects.toThrow(message);
  });
});
