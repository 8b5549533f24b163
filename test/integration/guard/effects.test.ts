import { listEffects, resolveEffect } from "rmc/guard";
import { effect, guardGraph, guardSaver } from "rmc/langgraph";
import { describe, expect, test } from "vitest";
import { refused, severable } from "../../unit/guard/support.ts";
import { Command, chain, interrupt, resume, retryPolicy, useThreads } from "./graphs.ts";
import { KINDS, packages, useDatabases } from "./support.ts";

const databases = useDatabases();

describe.each(KINDS)("%s", (kind) => {
  const thread = useThreads(databases, kind);

  describe("effects", () => {
    const timeOut = (t) => effect("pay", () => t.fired.push("pay") && Promise.reject(new Error("timed out")));

    test.each([
      ["a retry policy", (t) => ({ pay: [() => timeOut(t), { retryPolicy }] })],
      [
        "a retry policy around a subgraph",
        (t) => ({ outer: [chain({ pay: () => timeOut(t) }).compile(), { retryPolicy }] }),
      ],
      [
        "a subgraph that is called again",
        (t) => {
          const inner = chain({ pay: () => timeOut(t) }).compile();
          return { outer: (state) => inner.invoke(state).catch(() => inner.invoke(state)) };
        },
      ],
      [
        "a catch around a subgraph that keeps its state",
        (t) => {
          const inner = chain({ pay: () => timeOut(t) }).compile({ checkpointer: true });
          return { outer: (state) => inner.invoke(state).catch(() => ({ log: "caught" })) };
        },
      ],
      ["a catch", (t) => ({ pay: () => timeOut(t).catch(() => ({ log: "caught" })) })],
      ["an error handler", (t) => ({ pay: [() => timeOut(t), { errorHandler: () => ({ log: "handled" }) }] })],
    ])("%s does not get past one that is in doubt", async (_what, nodes) => {
      const t = thread();
      const graph = t.guard(chain({ ...nodes(t), next: async () => ({ log: await t.fire("next") }) }));
      for (const input of [{ amount: 1 }, null, { amount: 2 }])
        await refused(graph.invoke(input, t.config), "in-doubt");
      await refused(graph.updateState(t.at({ fork_id: "f" }), { amount: 3 }), "in-doubt");
      const { key } = (await listEffects(t.store)).find(({ run }) => run === t.id);
      await resolveEffect(t.store, key, { happened: true, result: { log: "paid" } });
      expect((await graph.invoke(null, t.config)).log).toEqual(["paid", "next"]);
      expect(t.fired).toEqual(["pay", "next"]);
    });

    test("a retried node replays its effects, and its subgraph's", async () => {
      const t = thread();
      const inner = chain({
        a: async () => ({ log: await t.fire("a") }),
        b: t.flaky("b"),
      }).compile();
      const outer = async (state) => (await t.fire("outer")) && inner.invoke(state);
      await t.guard(chain({ outer: [outer, { retryPolicy }] })).invoke({ amount: 1 }, t.config);
      expect(t.fired).toEqual(["outer", "a", "b"]);
    });

    test("each turn of a loop, and each Send, has effects of its own", async () => {
      const t = thread();
      const pay = async () => ({ log: await t.fire("pay") });
      const twice = () => [1, 2].map((amount) => new packages.langgraph.Send("pay", { amount }));
      const builder = chain({ plan: () => {} })
        .addNode("pay", pay)
        .addEdge("pay", "plan");
      await t
        .guard(builder.addConditionalEdges("plan", ({ log }) => (log.length < 4 ? twice() : "__end__")))
        .invoke({ amount: 1 }, t.config);
      expect(t.fired).toHaveLength(4);
    });

    test("they work in an entrypoint and its tasks", async () => {
      const { entrypoint, task } = packages.langgraph;
      const t = thread();
      const pay = task("pay", async (to) => (await t.flaky(to)()).log);
      const flow = guardGraph(
        entrypoint({ name: "flow", checkpointer: t.checkpointer }, async () => [
          await t.fire("quote"),
          await pay(interrupt("?")),
        ]),
      );
      await flow.invoke("go", t.config);
      await expect(flow.invoke(resume("A"), t.config)).rejects.toThrow("once");
      expect(await flow.invoke(null, t.config)).toEqual(["quote", "A"]);
      expect(t.fired).toEqual(["quote", "A"]);
    });

    test("they are refused in a subgraph that keeps no checkpoints", async () => {
      const t = thread();
      const inner = chain({ pay: () => t.fire("pay") }).compile({ checkpointer: false });
      await refused(t.guard(chain({ inner })).invoke({ amount: 1 }, t.config), "unsupported");
      expect(t.fired).toEqual([]);
    });

    test("none runs while the store is down", async () => {
      const t = thread();
      const line = severable(t.store);
      const pay = () => Object.assign(line, { isCut: true }) && t.fire("pay");
      const graph = t.guard(chain({ pay }), { checkpointer: guardSaver(t.saver, { store: line.store }) });
      for (const input of [{ amount: 1 }, null]) await refused(graph.invoke(input, t.config), "store-unavailable");
      expect(t.fired).toEqual([]);
    });

    test("an edit that would fire a step's effect again must say that it is a fork", async () => {
      const t = thread();
      const graph = t.guard(
        chain({ first: () => {}, ask: async () => ({ log: [await t.fire("notify"), interrupt("?")] }) }),
      );
      await graph.invoke({ amount: 1 }, t.config);
      await refused(graph.updateState(t.config, { amount: 2 }), "needs-fork");
      await refused(graph.invoke(new Command({ update: { amount: 2 } }), t.config), "needs-fork");
      await graph.invoke(null, await graph.updateState(t.at({ fork_id: "f" }), { amount: 2 }, "first"));
      expect(await t.answer(graph, "A")).toEqual({ amount: 2, log: ["notify", "A"] });
      expect(t.fired).toEqual(["notify", "notify"]);
    });
  });
});
