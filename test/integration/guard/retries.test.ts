// A request handler that runs twice must not take a run further than it did the first time.
import { describe, expect, test } from "vitest";
import { refused } from "../../unit/guard/support.ts";
import { chain, fan, interrupt, resume, useThreads } from "./graphs.ts";
import { KINDS, useDatabases } from "./support.ts";

const databases = useDatabases();

describe.each(KINDS)("on %s", (kind) => {
  const thread = useThreads(databases, kind);

  async function editedAndPaid(t) {
    const builder = chain({ quote: () => {}, pay: async () => ({ log: await t.fire("pay") }) });
    const graph = t.guard(builder, { interruptBefore: ["pay"] });
    await graph.invoke({ amount: 1 }, t.config);
    const { config: pause } = await graph.getState(t.config);
    await graph.invoke(null, await graph.updateState(pause, { amount: 2 }));
    return { builder, graph, pause };
  }

  test("an edit at an old checkpoint is no fork, even through a graph that is not guarded", async () => {
    const t = thread();
    const { builder, graph, pause } = await editedAndPaid(t);
    await refused(graph.updateState(pause, { amount: 2 }), "needs-fork");
    await refused(builder.compile({ checkpointer: t.checkpointer }).updateState(pause, { amount: 2 }), "needs-fork");
    await graph.invoke(null, t.config);
    expect(t.fired).toEqual(["pay"]);
  });

  test("an edit's fork_id makes one branch", async () => {
    const t = thread();
    const { graph, pause } = await editedAndPaid(t);
    const fork = { configurable: { ...pause.configurable, fork_id: "f" } };
    await graph.invoke(null, await graph.updateState(fork, { amount: 3 }));
    await refused(graph.updateState(fork, { amount: 3 }), "duplicate");
    await refused(graph.updateState(fork, { amount: 4 }), "fork-name-taken");
    expect(t.fired).toEqual(["pay", "pay"]);
  });

  test.each([
    ["subgraph", (t) => chain({ small: t.gate("small"), big: t.gate("big") }).compile()],
    ["node", (t) => async () => ({ log: [(await t.gate("small")()).log, (await t.gate("big")()).log] })],
  ])("an answer sent again with its checkpoint does not approve a %s's next question", async (_name, asker) => {
    const t = thread();
    const graph = t.guard(chain({ ask: asker(t) }));
    await graph.invoke({ amount: 1 }, t.config);
    const { config: pause } = await graph.getState(t.config);
    const [{ id }] = (await graph.invoke(resume("yes"), pause)).__interrupt__;
    await refused(graph.invoke(resume("yes"), pause), "ambiguous-answer");
    await graph.invoke(resume({ [id]: "no" }), pause);
    expect(t.fired).toEqual(["small:yes", "big:no"]);
  });

  test("a parallel node with no output takes one answer", async () => {
    const t = thread();
    const silent = (name) => async () => void (await t.fire(`${name}:${interrupt(name)}`));
    const graph = t.guard(fan({ a: silent("a"), b: silent("b") }));
    const asked = (await graph.invoke({ amount: 1 }, t.config)).__interrupt__;
    const [{ id }, other] = asked.sort((x, y) => x.value.localeCompare(y.value));
    await graph.invoke(resume({ [id]: "yes" }), t.config);
    await refused(graph.invoke(resume({ [id]: "no" }), t.config), "not-waiting");
    await graph.invoke(resume({ [other.id]: "later" }), t.config);
    expect(t.fired).toEqual(["a:yes", "b:later"]);
  });

  test("input with its fields in another order is the same input", async () => {
    const t = thread();
    const graph = t.guard(chain({ pay: t.gate("pay") }));
    await graph.invoke({ amount: 1, log: "x" }, t.config);
    await refused(graph.invoke({ log: "x", amount: 1 }, t.config), "duplicate");
  });
});
