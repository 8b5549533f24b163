// The shipped guard, searched on the real library. The last tests drive by hand the holes that such searches found.
import { expect, test } from "vitest";
import { forLangGraph, guard, langgraph, parts, rmc } from "./support.ts";

const { default: guarded, shapes } = await import("./guarded.mjs");
const { Command, interrupt, MemorySaver, StateGraph } = langgraph;
const { effect, guardGraph, guardSaver } = forLangGraph;

async function expectToHold(params) {
  const { properties, warnings, verdict } = await rmc.check(guarded, { params, maxTime: "2min" });
  expect(properties.filter((property) => property.verdict !== "holds").map(({ id }) => id)).toEqual([]);
  expect({ verdict, warnings }).toEqual({ verdict: "holds", warnings: [] });
}

// With a failure, two parallel questions take minutes.
test.each(Object.keys(shapes).filter((shape) => shape !== "parallel"))("%s survives a failed effect", (shape) =>
  expectToHold({ shape, failures: 1 }),
);

test.each([
  ...[
    "one-node",
    "subgraph",
    "called-subgraph",
    "parent-command",
    "retry",
    "timeout",
    "handler",
    "task-then-question",
    "tool-node",
    "agent",
    "breakpoint-inside",
  ].map((shape) => [shape, { crashes: 1 }]),
  ["loop", { crashes: 1, durability: "async" }],
  ["two-questions", { crashes: 1, durability: "async" }],
  ["two-questions", { crashes: 1, failures: 1, keyed: true }],
  ["subgraph-two-questions", { crashes: 1 }],
  ["one-node", { deliveries: 2, crashes: 1 }],
  ["one-node", { deliveries: 2, failures: 1, rejects: true }],
  ["one-node", { crashes: 1, failures: 1, keyed: true }],
  ["parallel", { deliveries: 2 }],
  ["breakpoint-before", { deliveries: 2, rejects: true }],
  ["agent", { deliveries: 2, starts: 2, answerBy: "bare" }],
])("%s survives %j", (shape, bounds) => expectToHold({ shape, ...bounds }));

const thread = { configurable: { thread_id: "by hand" } };

function guardedBy(builder, { store = guard.memoryStore(), saver = new MemorySaver() } = {}) {
  return guardGraph(builder.compile({ checkpointer: guardSaver(saver, { store, replayWait: 50 }) }));
}

test("two effects in doubt side by side throw the guard's own error", async () => {
  const pay = () => effect("pay", () => Promise.reject(new Error("reset")));
  const builder = new StateGraph(parts.State)
    .addNode({ a: pay, b: pay })
    .addEdge("__start__", "a")
    .addEdge("__start__", "b");
  const graph = guardedBy(builder);
  for (const input of [{ order: 7 }, null])
    await expect(graph.invoke(input, thread)).rejects.toMatchObject({ code: "in-doubt" });
});

test("an effect fires if it is settled as not having happened while a recovery is on its way to it", async () => {
  const store = guard.memoryStore();
  let calls = 0;
  const pay = async () => {
    for (const { key } of await guard.listEffects(store)) await guard.resolveEffect(store, key, { happened: false });
    return { log: [await effect("pay", () => (++calls === 1 ? Promise.reject(new Error("reset")) : "paid"))] };
  };
  const graph = guardedBy(parts.chain({ pay }), { store });
  await expect(graph.invoke({ order: 7 }, thread)).rejects.toMatchObject({ code: "in-doubt" });
  expect(await graph.invoke(null, thread)).toEqual({ order: 7, log: ["paid"] });
});

const twoInOneNode = () => parts.chain({ ask: () => ({ log: [interrupt("first"), interrupt("second")] }) });
const twoInASubgraph = () =>
  parts.chain({
    inner: parts
      .chain({ one: () => ({ log: [interrupt("first")] }), two: () => ({ log: [interrupt("second")] }) })
      .compile(),
  });

test("a question that a dead owner writes late does not turn away the answer to the next", async () => {
  for (const builder of [twoInOneNode, twoInASubgraph]) {
    const saver = new MemorySaver();
    const [putWrites, sent] = [saver.putWrites.bind(saver), []];
    saver.putWrites = (...args) => sent.push(args) && putWrites(...args);
    const graph = guardedBy(builder(), { saver });
    const answer = ({ __interrupt__: [{ id, value }] }) =>
      graph.invoke(new Command({ resume: { [id]: `to ${value}` } }), thread);

    const first = await graph.invoke({ order: 7 }, thread);
    const stale = sent.filter(([, [[channel]]]) => channel === "__interrupt__");
    const second = await answer(first);
    for (const args of stale) await putWrites(...args);

    expect((await graph.getState(thread)).tasks[0].interrupts).toMatchObject([{ value: "second" }]);
    expect((await answer(second)).log).toEqual(["to first", "to second"]);
  }
});
