import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, projectBin } from "../../../bench/scenario/project.ts";
import { scratch } from "../../support/files.ts";
import { graphScenario, langgraph, parts, rmc, verdictsOf } from "./support.ts";

const { interrupt, MemorySaver } = langgraph;
const { chain } = parts;

/** Asks, and pays if the answer is yes. */
const payment = (more = {}, key = undefined) =>
  graphScenario({
    build: ({ checkpointer, fire }) =>
      chain({
        ask: ({ order }) => ({ log: [interrupt({ order })] }),
        pay: async ({ order, log }) => (log[0] === "yes" && (await fire("pay", { about: order, key }))) || {},
      }).compile({ checkpointer }),
    input: { order: 7 },
    approve: "yes",
    effects: { pay: { approvedBy: (question, order) => question.order === order } },
    ...more,
  });

const ALL_HOLD = { "NO-THROW": "holds", "EO:pay": "holds", "APPROVED:pay": "holds", LIVE: "holds" };

test.each([
  ["nothing goes wrong", {}, undefined],
  ["the person may say no", { reject: "no" }, undefined],
  ["a key meets a crash and a lost reply", { crashes: 1, failures: { pay: 1 } }, "order-7"],
  ["a key meets a duplicate", { deliveries: 2, answerBy: "id" }, "order-7"],
  ["a key meets a crash, with checkpoints only at the exit", { crashes: 1, durability: "exit" }, "order-7"],
])("everything holds if %s", async (_, more, key) => {
  const report = await rmc.check(payment(more, key));
  expect(verdictsOf(report)).toEqual(ALL_HOLD);
  expect(report.warnings).toEqual([]);
});

test("a search gives the same report again, also beside another and beside a real graph", async () => {
  const alone = await rmc.check(payment({ deliveries: 2 }));
  const real = chain({ idle: () => ({}) }).compile({ checkpointer: new MemorySaver() });
  const thread = { configurable: { thread_id: "real" } };
  const [one, other] = await Promise.all([
    rmc.check(payment({ deliveries: 2 })),
    rmc.check(payment({ deliveries: 2 })),
    real.invoke({}, thread),
  ]);
  expect([JSON.stringify(one), JSON.stringify(other)]).toEqual([JSON.stringify(alone), JSON.stringify(alone)]);
  expect(Date.now() - Date.parse((await real.getState(thread)).createdAt)).toBeLessThan(600_000);
});

test("each of a model's replies is tried, and the user's own property is checked", async () => {
  const report = await rmc.check(
    payment({
      build: ({ checkpointer, fire, choose }) =>
        chain({ pay: async () => (await fire("pay", { about: await choose(7, 8) })) ?? {} }).compile({ checkpointer }),
      effects: { pay: {} },
    }).invariant("pays for 7", (s) => s.effects.fired.every(({ about }) => about === 7)),
  );
  expect(verdictsOf(report)).toMatchObject({ "EO:pay": "holds", "pays for 7": "violated" });
});

test("a graph that asks without end is inconclusive", async () => {
  const build = ({ checkpointer }) =>
    chain({ ask: () => ({ log: [interrupt("again?")] }) })
      .addEdge("ask", "ask")
      .compile({ checkpointer });
  const report = await rmc.check(payment({ build }));
  expect(report).toMatchObject({ verdict: "inconclusive", stoppedBy: "bound" });
  expect(report.scenario.cuts).toEqual([expect.stringContaining("raise maxQuestions")]);
});

test("an effect that is never fired gets a warning", async () => {
  const { warnings } = await rmc.check(payment({ approve: "sure" }));
  expect(warnings).toEqual([expect.stringContaining('The effect "pay" never fired')]);
});

test.each([
  [
    "its own checkpointer",
    { build: () => chain({ a: () => ({}) }).compile({ checkpointer: new MemorySaver() }) },
    "not on the `checkpointer`",
  ],
  ["a builder", { build: () => chain({ a: () => ({}) }) }, "must give a compiled graph"],
  ["an effect that is not declared", { effects: {} }, 'fires "pay", which is not among'],
  ["no answer", { approve: undefined }, "has no `approve`"],
  ["a failure of no effect", { failures: { pya: 1 } }, 'Did you mean "pay"?'],
  ["an unknown durability", { durability: "synch" }, 'Did you mean "sync"?'],
])("%s is an error", async (_, more, message) => {
  await expect((async () => rmc.check(payment(more)))()).rejects.toThrow(message);
});

// Each effect says what its node had been given, so the effects show which writes a reader saw.
const telling = (nodes) => (more) =>
  graphScenario({
    build({ checkpointer, fire, choose }) {
      const steps = {
        draw: async () => ({ log: [await choose("a", "b")] }),
        pay: async ({ log }) => (await fire("pay", { about: log.join() })) ?? { log: ["paid"] },
        gate: async ({ log }) => (await fire("pay", { about: [...log, interrupt("go?")].join() })) ?? {},
      };
      return chain(Object.fromEntries(nodes.map((name) => [name, steps[name]]))).compile({ checkpointer });
    },
    input: { log: ["in"] },
    approve: "yes",
    effects: { pay: {} },
    ...more,
  });

async function outcomesOf(scenario) {
  const seen = new Set();
  const note = (outcome) => seen.add(JSON.stringify(outcome)) !== undefined;
  const noting = scenario.invariant("noted", (s) =>
    note([s.effects.fired, s.questions.asked.map(({ approved }) => approved)]),
  );
  const report = await rmc.check(noting, { maxTime: "1min" });
  expect(report.complete).toBe(true);
  return { outcomes: [...seen].sort(), verdicts: verdictsOf(report), states: report.states };
}

test.each([
  ["a crash", telling(["pay"]), { crashes: 1 }],
  ["a crash, with sync durability", telling(["draw", "pay"]), { crashes: 1, durability: "sync" }],
  ["a second start", telling(["pay"]), { starts: 2, durability: "sync" }],
  ["a second answer", telling(["gate"]), { deliveries: 2 }],
  ["a second answer, under the guard", telling(["gate"]), { deliveries: 2, guard: true }],
])("with %s, the reductions lose no outcome and add none", async (_, make, bounds) => {
  const { states, ...reduced } = await outcomesOf(make(bounds));
  const { states: all, ...whole } = await outcomesOf(make({ ...bounds, unreduced: true }));
  expect(reduced).toEqual(whole);
  expect(states).toBeLessThan(all);
});

test("the story speaks of nodes, questions and effects, and its trace replays", async () => {
  const run = (...args) =>
    new Promise((done) =>
      execFile(process.execPath, [projectBin, ...args], { cwd: project }, (error, stdout) =>
        done({ code: error?.code, stdout }),
      ),
    );
  const saved = join(scratch(), "report.json");
  writeFileSync(saved, (await run("explore", "three-nodes.mjs", "--bail", "--json")).stdout);
  const { code, stdout } = await run("replay", saved, "three-nodes.mjs");
  expect(code).toBe(1);
  expect(stdout).toContain("pauses, and asks {order: 7}");
  expect(stdout).toMatch(/answer 1 again +the node pay fires pay for 7 +three-nodes.mjs:\d+/);
  expect(stdout).toMatch(/\d routine steps/);
  expect(stdout).not.toContain("channel_versions");
});
