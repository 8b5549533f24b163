// A second delivery of an input, an answer or a recovery does nothing, whatever state the thread is in.
import { describe, expect, test } from "vitest";
import { refused } from "../../unit/guard/support.ts";
import { langchain } from "./agents.ts";
import { CALLS, Command, chain, interrupt, resume, useThreads } from "./graphs.ts";
import { KINDS, packages, useDatabases } from "./support.ts";

const databases = useDatabases();

describe.each(KINDS)("%s", (kind) => {
  const thread = useThreads(databases, kind);
  const payer =
    (t) =>
    async ({ amount }) => ({ log: await t.fire(`pay ${amount}`) });
  const pauseOf = async (t, graph) => (await graph.getState(t.config)).config;

  describe.each(CALLS)("%s", (_name, call) => {
    test("an input whose turn fired an effect is a duplicate, however many turns later it comes again", async () => {
      const t = thread();
      const graph = t.guard(chain({ pay: payer(t) }));
      for (const amount of [1, 2, 3]) await call(graph, { amount }, t.config);
      for (const amount of [3, 1, 2]) await refused(call(graph, { amount }, t.config), "duplicate");
      expect(t.fired).toEqual(["pay 1", "pay 2", "pay 3"]);
    });

    test("a new input_id makes an equal input new, and a known one is a duplicate whatever it carries", async () => {
      const t = thread();
      const graph = t.guard(chain({ pay: payer(t) }));
      for (const input_id of ["a", "b", 3]) await call(graph, { amount: 1 }, t.at({ input_id }));
      for (const input_id of ["a", 3, "3"]) await refused(call(graph, { amount: 2 }, t.at({ input_id })), "duplicate");
      await refused(call(graph, { amount: 1 }, t.config), "duplicate");
      expect(t.fired).toEqual(["pay 1", "pay 1", "pay 1"]);
    });

    test("a second delivery of an input_id carries on its unfinished turn", async () => {
      const t = thread();
      const graph = t.guard(chain({ pay: t.flaky("pay"), ship: async () => ({ log: await t.fire("ship") }) }));
      await expect(call(graph, { amount: 1 }, t.at({ input_id: "a" }))).rejects.toThrow("once");
      await refused(call(graph, { amount: 1 }, t.at({ input_id: "b" })), "unfinished");
      await call(graph, { amount: 1 }, t.at({ input_id: "a" }));
      await call(graph, { amount: 1 }, t.at({ input_id: "b" }));
      expect(t.fired).toEqual(["pay", "ship", "pay", "ship"]);
    });

    test("a bare answer that comes twice does not approve the next question", async () => {
      const t = thread();
      const graph = t.guard(chain({ small: t.gate("small"), big: t.gate("big") }));
      await call(graph, { amount: 1 }, t.config);
      await call(graph, resume("yes"), t.config);
      await refused(call(graph, resume("yes"), t.config), "ambiguous-answer");
      await call(graph, resume("no"), await pauseOf(t, graph));
      expect(t.fired).toEqual(["small:yes", "big:no"]);
    });

    test.each([{ interruptBefore: ["pay"] }, { interruptAfter: ["quote"] }])(
      "with %j, only a call that names the pause passes it, and only once",
      async (breakpoints) => {
        const t = thread();
        const graph = t.guard(chain({ quote: () => {}, pay: payer(t) }).addEdge("pay", "quote"), breakpoints);
        await call(graph, { amount: 1 }, t.config);
        const pause = await pauseOf(t, graph);
        await expect(call(graph, null, t.config)).rejects.toMatchObject({
          code: "ambiguous-answer",
          message: expect.stringContaining(pause.configurable.checkpoint_id),
        });
        expect(t.fired).toEqual([]);
        await call(graph, null, pause);
        await refused(call(graph, null, pause), "needs-fork");
        await refused(call(graph, null, t.config), "ambiguous-answer");
        expect(t.fired).toEqual(["pay 1"]);
      },
    );
  });

  test("an input may be repeated while its turns fire nothing", async () => {
    const t = thread();
    const graph = t.guard(chain({ chat: () => ({ log: "hello" }) }));
    await graph.invoke({ amount: 1 }, t.config);
    expect((await graph.invoke({ amount: 1 }, t.config)).log).toEqual(["hello", "hello"]);
  });

  test("an input_id is a duplicate even if its turn fired nothing", async () => {
    const t = thread();
    const graph = t.guard(chain({ chat: () => ({ log: "hello" }) }));
    for (const input_id of ["a", "b"]) await graph.invoke({ amount: 1 }, t.at({ input_id }));
    for (const input_id of ["a", "b"]) await refused(graph.invoke({ amount: 1 }, t.at({ input_id })), "duplicate");
  });

  test("a late duplicate leaves the question of a later turn open", async () => {
    const t = thread();
    const graph = t.guard(chain({ pay: t.gate("pay") }));
    await graph.invoke({ amount: 1 }, t.config);
    await t.answer(graph, "first");
    await graph.invoke({ amount: 2 }, t.config);
    await refused(graph.invoke({ amount: 1 }, t.config), "duplicate");
    expect(await t.answer(graph, "second")).toEqual({ amount: 2, log: ["pay:first", "pay:second"] });
  });

  test.each([
    ["a plain message", () => ({ role: "user", content: "Pay" })],
    ["a HumanMessage", () => new langchain.HumanMessage("Pay")],
  ])("%s is the same input after LangGraph has given it an id", async (_what, message) => {
    const t = thread();
    const nodes = { pay: async () => void (await t.fire("pay")), ship: () => void interrupt("Ship?") };
    const graph = t.guard(chain(nodes, packages.langgraph.MessagesAnnotation));
    const input = { messages: [message()] };
    await graph.invoke(input, t.config);
    for (const again of [input, { messages: [message()] }]) await refused(graph.invoke(again, t.config), "duplicate");
    expect(t.fired).toEqual(["pay"]);
  });

  test("an entrypoint's input and a goto are inputs like any other", async () => {
    const [t, u] = [thread(), thread()];
    const flow = t.flow((payee) => t.fire(payee));
    await flow.invoke("ann", t.config);
    await refused(flow.invoke("ann", t.config), "duplicate");

    const graph = u.guard(chain({ pay: payer(u) }));
    const goto = () => graph.invoke(new Command({ goto: "pay", update: { amount: 2 } }), u.config);
    await graph.invoke({ amount: 1 }, u.config);
    await goto();
    await refused(goto(), "duplicate");
    expect([t.fired, u.fired]).toEqual([["ann"], ["pay 1", "pay 2"]]);
  });

  describe("an edit that is made as the reviewer's node", () => {
    async function parked(t, build = (builder) => builder) {
      const graph = t.guard(build(chain({ review: () => {}, pay: payer(t) })), { interruptBefore: ["review"] });
      await graph.invoke({ amount: 1 }, t.config);
      const approve = async (config = t.config) => {
        await graph.updateState(config, { amount: 2 }, "review");
        await graph.invoke(null, t.config);
      };
      return { graph, approve };
    }

    test("does not pay again when it comes twice, unless it has a new input_id", async () => {
      const t = thread();
      const { approve } = await parked(t);
      await approve();
      await refused(approve(), "duplicate");
      expect(t.fired).toHaveLength(1);
      await approve(t.at({ input_id: "a" }));
      await refused(approve(t.at({ input_id: "a" })), "duplicate");
      expect(t.fired).toHaveLength(2);
    });

    test("does not approve the next payment, unless it names that pause", async () => {
      const t = thread();
      const { graph, approve } = await parked(t, (builder) => builder.addEdge("pay", "review"));
      await approve();
      await refused(approve(), "duplicate");
      expect(t.fired).toHaveLength(1);
      await approve(await pauseOf(t, graph));
      expect(t.fired).toHaveLength(2);
    });

    test("can be retried until the run has gone on from it", async () => {
      const t = thread();
      const { graph, approve } = await parked(t);
      await graph.updateState(t.config, { amount: 2 }, "review");
      await approve();
      expect(t.fired).toEqual(["pay 2"]);
    });
  });

  test("a plain edit may be repeated on a finished thread, unless that would run its steps again", async () => {
    const t = thread();
    const graph = t.guard(
      chain({ check: () => {} })
        .addNode("pay", async (state) => ({ ...(await payer(t)(state)), amount: 0 }))
        .addConditionalEdges("check", ({ amount }) => (amount > 0 ? "pay" : "__end__"))
        .addEdge("pay", "check"),
    );
    const edit = async (values) => (await graph.updateState(t.config, values)) && graph.invoke(null, t.config);
    await graph.invoke({ amount: 0 }, t.config);
    await edit({ amount: 5 });
    await refused(edit({ amount: 5 }), "duplicate");
    for (const log of ["seen", "noted", "seen"]) await edit({ log });
    expect(await graph.invoke(null, t.config)).toEqual({ amount: 0, log: ["pay 5", "seen", "noted", "seen"] });
  });

  test("a bare answer to an earlier turn does not approve this turn's question", async () => {
    const t = thread();
    const graph = t.guard(chain({ pay: t.gate("pay") }));
    await graph.invoke({ amount: 10 }, t.config);
    await graph.invoke({ amount: 9000 }, t.config);
    await refused(graph.invoke(resume("yes"), t.config), "ambiguous-answer");
    expect(t.fired).toEqual([]);
  });

  test("questions that were asked before the guard was added count too", async () => {
    const t = thread();
    const builder = chain({ small: () => void interrupt("small"), big: t.gate("big") });
    const stock = builder.compile({ checkpointer: t.saver });
    await stock.invoke({ amount: 1 }, t.config);
    await stock.invoke(resume("yes"), t.config);
    await refused(t.guard(builder).invoke(resume("yes"), t.config), "ambiguous-answer");
  });

  test("recovery of a finished or waiting thread runs no node", async () => {
    const t = thread();
    const graph = t.guard(chain({ ask: () => ({ log: t.fired.push("entered") && interrupt("?") }) }));
    await graph.invoke({ amount: 1 }, t.config);
    expect((await graph.invoke(null, t.config)).__interrupt__).toMatchObject([{ value: "?" }]);
    expect(t.fired).toHaveLength(1);
    await graph.invoke(resume("yes"), t.config);
    const { length } = t.fired;
    expect((await graph.invoke(null, t.config)).log).toEqual(["yes"]);
    expect(t.fired).toHaveLength(length);
  });

  test("recovery finishes a call that passed a breakpoint, and stops at the next", async () => {
    const t = thread();
    const graph = t.guard(chain({ a: t.flaky("a"), b: t.flaky("b") }), { interruptBefore: ["a", "b"] });
    await graph.invoke({ amount: 1 }, t.config);
    await expect(graph.invoke(null, await pauseOf(t, graph))).rejects.toThrow("once");
    expect((await graph.invoke(null, t.config)).log).toEqual(["a"]);
    await refused(graph.invoke(null, t.config), "ambiguous-answer");
    expect(t.fired).toEqual(["a"]);
  });

  test.each([
    [
      "that was given with the call",
      (t, builder) => t.guard(builder).invoke({}, { ...t.config, interruptBefore: ["pay"] }),
      {},
    ],
    [
      "that was reached before the guard was added",
      (t, builder) => builder.compile({ checkpointer: t.saver, interruptBefore: ["pay"] }).invoke({}, t.config),
      { interruptBefore: ["pay"] },
    ],
    [
      "after an edit",
      async (t, builder) => {
        const graph = t.guard(builder, { interruptBefore: ["pay"] });
        await graph.invoke({}, t.config);
        await graph.updateState(t.config, { amount: 2 });
      },
      { interruptBefore: ["pay"] },
    ],
  ])("recovery does not pass a breakpoint %s", async (_which, park, options) => {
    const t = thread();
    const builder = chain({ quote: () => {}, pay: payer(t) });
    await park(t, builder);
    const graph = t.guard(builder, options);
    await refused(graph.invoke(null, t.config), "ambiguous-answer");
    expect(t.fired).toEqual([]);
    await graph.invoke(null, await pauseOf(t, graph));
    expect(t.fired).toHaveLength(1);
  });

  test("each breakpoint in a subgraph needs a word of its own", async () => {
    const t = thread();
    const inner = chain({ a: payer(t), b: payer(t) }).compile({ interruptBefore: ["a", "b"] });
    const graph = t.guard(chain({ inner }));
    await graph.invoke({ amount: 1 }, t.config);
    await refused(graph.invoke(null, t.config), "ambiguous-answer");
    const pause = await pauseOf(t, graph);
    await graph.invoke(null, pause);
    const error = await graph.invoke(null, pause).catch((refusal) => refusal);
    expect([error.code, t.fired.length]).toEqual(["ambiguous-answer", 1]);
    await graph.invoke(null, t.at({ checkpoint_id: /checkpoint_id: "(.*)"/.exec(error.message)[1] }));
    expect(t.fired).toHaveLength(2);
  });
});
