// What was admitted is carried out, or stays visible. A run never ends as if a recorded effect had not happened.
import { setTimeout as sleep } from "node:timers/promises";
import { listRuns } from "rmc/guard";
import { effect } from "rmc/langgraph";
import { describe, expect, test, vi } from "vitest";
import { latch, refused } from "../../unit/guard/support.ts";
import { Command, chain, fan, interrupt, OLDEST_SAVER, resume, Send, useThreads, varying } from "./graphs.ts";
import { KINDS, packages, useDatabases } from "./support.ts";

const databases = useDatabases();

describe.each([...KINDS, OLDEST_SAVER])("%s", (kind) => {
  const thread = useThreads(databases, kind);
  const payer =
    (t) =>
    async ({ amount }) => ({ log: await t.fire(`pay ${amount}`) });
  const asker = (t) => (state) => interrupt(`Pay ${state.amount}?`) && payer(t)(state);
  const listed = async (t) => (await listRuns(t.store)).find(({ run }) => run === t.id);

  describe("an approval", () => {
    test("whose call failed is listed, and outlasts new input, an edit and a goto", async () => {
      const t = thread();
      const graph = t.guard(chain({ pay: (state) => interrupt("Pay?") && (t.failOnce() ?? payer(t)(state)) }));
      await graph.invoke({ amount: 1 }, t.config);
      await expect(graph.invoke(resume("yes"), t.config)).rejects.toThrow("once");
      expect(await listed(t)).toMatchObject({ status: "recoverable" });
      await refused(graph.invoke({ amount: 2 }, t.config), "unfinished");
      await refused(graph.updateState(t.config, { amount: 2 }), "unfinished");
      await refused(graph.invoke(new Command({ goto: "pay" }), t.config), "unfinished");
      await graph.invoke(null, t.config);
      expect([t.fired, await listed(t)]).toMatchObject([["pay 1"], { status: "finished" }]);
    });

    test("is not dropped by new input when a later node failed before it paid", async () => {
      const t = thread();
      const graph = t.guard(
        chain({ ask: () => void interrupt("Pay?"), pay: (state) => t.failOnce() ?? payer(t)(state) }),
      );
      await graph.invoke({ amount: 1 }, t.config);
      await expect(graph.invoke(resume("yes"), t.config)).rejects.toThrow("once");
      await refused(graph.invoke({ amount: 2 }, t.config), "unfinished");
      await graph.invoke(resume("yes"), t.config);
      expect(t.fired).toEqual(["pay 1"]);
    });

    test("at a breakpoint is not dropped by new input when its call failed", async () => {
      const t = thread();
      const graph = t.guard(chain({ pay: (state) => t.failOnce() ?? payer(t)(state) }), { interruptBefore: ["pay"] });
      await graph.invoke({ amount: 1 }, t.config);
      await expect(graph.invoke(null, (await graph.getState(t.config)).config)).rejects.toThrow("once");
      await refused(graph.invoke({ amount: 2 }, t.config), "unfinished");
      await refused(graph.updateState(t.config, { amount: 2 }), "unfinished");
      await graph.invoke(null, t.config);
      expect(t.fired).toEqual(["pay 1"]);
    });

    test("is not assumed of a call that only named its checkpoint, so a failed step can be edited again", async () => {
      const t = thread();
      const pay = (state) => (state.amount < 3 ? Promise.reject(new Error("too small")) : payer(t)(state));
      const graph = t.guard(chain({ check: () => {}, pay }));
      const retryWith = async (amount) => graph.invoke(null, await graph.updateState(t.config, { amount }));
      await expect(graph.invoke({ amount: 1 }, t.config)).rejects.toThrow("too small");
      await expect(retryWith(2)).rejects.toThrow("too small");
      await retryWith(3);
      expect(t.fired).toEqual(["pay 3"]);
    });

    test("is not dropped by new input while its step waits for another", async () => {
      const t = thread();
      const graph = t.guard(fan({ a: () => ({ log: interrupt("a") }), b: () => ({ log: interrupt("b") }) }));
      await graph.invoke({ amount: 1 }, t.config);
      await t.answer(graph, "first");
      await refused(graph.invoke({ amount: 2 }, t.config), "unfinished");
      expect((await t.answer(graph, "second")).log.sort()).toEqual(["first", "second"]);
    });

    test.each([
      ["at once", 0, ["b:yes"]],
      ["later, if it comes up late", 30, []],
    ])("for one subgraph, while another beside it still asks, is carried out %s", async (_when, lag, first) => {
      const t = thread({ replayWait: 500 });
      const [a, b] = ["a", "b"].map((name) => chain({ ask: t.gate(name) }).compile());
      const delay = varying(0, lag);
      const both = async () => {
        const late = delay();
        await Promise.all([
          a.invoke({ amount: 1 }),
          late ? sleep(late).then(() => b.invoke({ amount: 2 })) : b.invoke({ amount: 2 }),
        ]);
      };
      const graph = t.guard(chain({ both }));
      const asked = (await graph.invoke({ amount: 1 }, t.config)).__interrupt__;
      const answer = (name) =>
        graph.invoke(resume({ [asked.find(({ value }) => value === name).id]: "yes" }), t.config);
      expect((await answer("b")).__interrupt__).toMatchObject([{ value: "a" }]);
      expect(t.fired).toEqual(first);
      expect(await answer("a")).not.toHaveProperty("__interrupt__");
      expect(t.fired.sort()).toEqual(["a:yes", "b:yes"]);
    });

    test("is carried out by recovery after a drain", async () => {
      const t = thread();
      const control = new packages.langgraph.RunControl();
      const graph = t.guard(chain({ ask: () => interrupt("Pay?") && void control.requestDrain(), pay: payer(t) }));
      await graph.invoke({ amount: 1 }, t.config);
      await expect(t.answer(graph, "yes", {}, { control })).rejects.toThrow(/drain/i);
      expect(await listed(t)).toMatchObject({ status: "recoverable" });
      await graph.invoke(null, t.config);
      expect(t.fired).toEqual(["pay 1"]);
    });
  });

  describe.each([
    ["a node", (name, node) => chain({ [name]: node })],
    ["a subgraph's node", (name, node) => chain({ inner: chain({ [name]: node }).compile() })],
    ["a subgraph", (name, node) => chain({ [name]: chain({ node }).compile() })],
  ])("when a deploy renames %s", (_what, build) => {
    test("an answer is refused, and the old code can still take it", async () => {
      const t = thread();
      const [before, after] = ["pay", "charge"].map((name) => t.guard(build(name, asker(t))));
      const [{ id }] = (await before.invoke({ amount: 1 }, t.config)).__interrupt__;
      await refused(after.invoke(resume({ [id]: "yes" }), t.config), "diverged");
      await before.invoke(resume({ [id]: "yes" }), t.config);
      expect(t.fired).toEqual(["pay 1"]);
    });

    test.each([
      ["in doubt", (t) => () => t.lose("pay")],
      ["recorded", (t) => t.flaky("pay")],
    ])("recovery does not finish around an effect that is %s", async (_state, node) => {
      const t = thread();
      const [before, after] = ["pay", "charge"].map((name) => t.guard(build(name, node(t))));
      await expect(before.invoke({ amount: 1 }, t.config)).rejects.toThrow();
      await refused(after.invoke(null, t.config), "diverged");
      expect(t.fired).toEqual(["pay"]);
      expect((await listed(t)).status).not.toBe("finished");
    });
  });

  describe("an amount that is edited before it is approved", () => {
    test("is paid when it comes with the answer, through a failure too", async () => {
      const t = thread();
      const pay = (state) => interrupt(`Pay ${state.amount}?`) && (t.failOnce() ?? payer(t)(state));
      const graph = t.guard(chain({ pay }));
      await graph.invoke({ amount: 9000 }, t.config);
      await expect(t.answer(graph, "yes", { update: { amount: 10 } })).rejects.toThrow("once");
      expect(await graph.invoke(null, t.config)).toEqual({ amount: 10, log: ["pay 10"] });
    });

    test.each([
      ["an edge", (pay) => chain({ check: () => {}, pay })],
      [
        "a goto",
        (pay) => chain({ check: [() => new Command({ goto: "pay" }), { ends: ["pay"] }] }).addNode("pay", pay),
      ],
      ["the start", (pay) => chain({ pay })],
    ])("by updateState is asked again and paid, in a node that %s led to", async (_way, build) => {
      const t = thread();
      const graph = t.guard(build(asker(t)));
      const [{ id }] = (await graph.invoke({ amount: 9000 }, t.config)).__interrupt__;
      await graph.updateState(t.config, { amount: 10 });
      expect((await graph.invoke(null, t.config)).__interrupt__).toMatchObject([{ value: "Pay 10?" }]);
      await refused(graph.invoke(resume({ [id]: "yes" }), t.config), "not-waiting");
      await t.answer(graph, "yes");
      expect(t.fired).toEqual(["pay 10"]);
    });

    test("by updateState is paid at a breakpoint", async () => {
      const t = thread();
      const graph = t.guard(chain({ check: () => {}, pay: payer(t) }), { interruptBefore: ["pay"] });
      await graph.invoke({ amount: 9000 }, t.config);
      await graph.invoke(null, await graph.updateState(t.config, { amount: 10 }));
      expect(t.fired).toEqual(["pay 10"]);
    });

    test.each([
      ["a node with two questions", (t) => chain({ pay: (state) => interrupt("Right?") && asker(t)(state) })],
      [
        "parallel reviewers",
        (t) =>
          fan({ a: () => ({ log: interrupt("a") }), b: () => ({ log: interrupt("b") }) })
            .addNode("pay", payer(t))
            .addEdge(["a", "b"], "pay"),
      ],
    ])("is not replaced by a second update in %s", async (_shape, build) => {
      const t = thread();
      const graph = t.guard(build(t));
      await graph.invoke({ amount: 9000 }, t.config);
      await t.answer(graph, "yes", { update: { amount: 10 } });
      await refused(t.answer(graph, "yes", { update: { log: "signed" } }), "unsupported");
      await t.answer(graph, "yes");
      expect(t.fired).toEqual(["pay 10"]);
    });

    const sent = (t) =>
      chain({ plan: () => {} })
        .addNode("pay", asker(t))
        .addConditionalEdges("plan", ({ amount }) => new Send("pay", { amount }));

    test.each([
      ["a subgraph", (t) => chain({ inner: chain({ pay: asker(t) }).compile() })],
      ["a Send", sent],
    ])("is refused with the answer where %s has its own copy, and nothing is taken", async (_what, build) => {
      const t = thread();
      const graph = t.guard(build(t));
      await graph.invoke({ amount: 9000 }, t.config);
      await refused(t.answer(graph, "yes", { update: { amount: 10 } }), "unsupported");
      await graph.invoke(null, t.config);
      expect([t.fired, (await graph.getState(t.config)).values.amount]).toEqual([[], 9000]);
      await graph.updateState(t.config, { amount: 10 });
      await graph.invoke(null, t.config);
      await t.answer(graph, "yes");
      expect(t.fired).toEqual(["pay 10"]);
    });

    test("is refused by updateState where that would drop a task", async () => {
      const t = thread();
      const plan = ({ amount }) => new Command({ goto: new Send("pay", { amount }) });
      const graph = t.guard(chain({ plan: [plan, { ends: ["pay"] }] }).addNode("pay", asker(t)));
      await graph.invoke({ amount: 9000 }, t.config);
      await refused(graph.updateState(t.config, { amount: 10 }), "unsupported");
      expect(await t.questions(graph)).toMatchObject([{ value: "Pay 9000?" }]);
    });
  });

  describe("a recorded effect", () => {
    test("reaches the state when a sibling's failure aborted its node, and no handler stands in", async () => {
      const t = thread();
      const [paid, errorHandler] = [latch(), vi.fn()];
      let isFirst = true;
      const pay = async () => {
        const log = await t.fire("pay");
        paid.open();
        return isFirst ? new Promise(() => {}) : { log };
      };
      const graph = t.guard(fan({ pay: [pay, { errorHandler }], mail: () => paid.opened.then(() => t.failOnce()) }));
      await expect(graph.invoke({ amount: 1 }, t.config)).rejects.toThrow("once");
      isFirst = false;
      expect((await graph.invoke(null, t.config)).log).toEqual(["pay"]);
      expect([t.fired, errorHandler.mock.calls]).toEqual([["pay"], []]);
    });

    test("reaches the state when the router after its node failed", async () => {
      const t = thread();
      const builder = chain({ pay: payer(t) }).addNode("ship", () => ({ log: "shipped" }));
      const graph = t.guard(builder.addConditionalEdges("pay", () => t.failOnce() ?? "ship"));
      await expect(graph.invoke({ amount: 1 }, t.config)).rejects.toThrow("once");
      expect((await graph.invoke(null, t.config)).log).toEqual(["pay 1", "shipped"]);
      expect(t.fired).toEqual(["pay 1"]);
    });

    test("leads on to the next node when a sibling's failure cut its router short", async () => {
      const t = thread();
      const routing = latch();
      const route = varying(new Promise(() => {}), "ship");
      const builder = fan({ pay: payer(t), mail: () => routing.opened.then(() => t.failOnce()) })
        .addNode("ship", () => ({ log: "shipped" }))
        .addConditionalEdges("pay", () => routing.open() ?? route());
      const graph = t.guard(builder);
      await expect(graph.invoke({ amount: 1 }, t.config)).rejects.toThrow("once");
      expect([(await graph.invoke(null, t.config)).log, t.fired]).toEqual([["pay 1", "shipped"], ["pay 1"]]);
    });

    const leave = (log) => new Command({ graph: Command.PARENT, goto: "report", update: { log } });
    const around = (inner) => chain({ inner: [inner.compile(), { ends: ["report"] }] }).addNode("report", () => {});

    test("is not dropped by a sibling's Command.PARENT", async () => {
      const t = thread();
      const both = latch();
      const pay = (name) => async () => {
        await t.fire(name);
        if (t.fired.length === 2) both.open();
        return both.opened.then(() => leave(name));
      };
      const graph = t.guard(around(fan({ a: pay("a"), b: pay("b") })));
      for (const input of [{ amount: 1 }, null]) await refused(graph.invoke(input, t.config), "unsupported");
      expect(t.fired.sort()).toEqual(["a", "b"]);
    });

    test("goes up with its own node's Command.PARENT", async () => {
      const t = thread();
      const graph = t.guard(around(chain({ pay: async () => leave(await t.fire(interrupt("Pay?"))) })));
      await graph.invoke({ amount: 1 }, t.config);
      expect((await t.answer(graph, "yes")).log).toEqual(["yes"]);
    });

    const circular = { ok: true };
    circular.request = { reply: circular };

    test.each([
      ["a Response", new Response("{}", { status: 201 }), { ok: true, status: 201 }],
      ["a bigint", { cents: 100n }, { cents: "100" }],
      ["a cycle", circular, { ok: true }],
      ["a Date", { at: new Date(0) }, { at: "1970-01-01T00:00:00.000Z" }],
    ])("that gave %s is not in doubt, and each pass gets the same JSON", async (_what, result, json) => {
      const t = thread();
      const seen = [];
      const pay = async () =>
        void (seen.push(await effect("pay", () => t.fired.push("pay") && result)) && t.failOnce());
      const graph = t.guard(chain({ pay }));
      await expect(graph.invoke({ amount: 1 }, t.config)).rejects.toThrow("once");
      await graph.invoke(null, t.config);
      expect([seen, t.fired]).toMatchObject([[json, json], ["pay"]]);
      expect(seen[0]).toEqual(seen[1]);
    });
  });

  test("a node that went to its error handler after an answer is neither asked nor run again", async () => {
    const t = thread();
    const pay = () => interrupt("Pay?") && t.fired.push("tried") && Promise.reject(new Error("declined"));
    const errorHandler = async () => ({ log: await t.fire(`retry:${interrupt("Another card?")}`) });
    const graph = t.guard(chain({ pay: [pay, { errorHandler }] }));
    const [first] = (await graph.invoke({ amount: 1 }, t.config)).__interrupt__;
    const [second] = (await graph.invoke(resume({ [first.id]: "yes" }), t.config)).__interrupt__;
    await refused(graph.invoke(resume({ [first.id]: "yes" }), t.config), "not-waiting");
    expect((await graph.invoke(null, t.config)).__interrupt__).toEqual([second]);
    expect((await graph.invoke(resume({ [second.id]: "yes" }), t.config)).log).toEqual(["retry:yes"]);
    expect(t.fired).toEqual(["tried", "retry:yes"]);
  });

  test("a handler that failed is run again by recovery, with its effect recorded", async () => {
    const t = thread({ validate: ({ amount }) => amount > 0 });
    const pay = () => t.fired.push("tried") && Promise.reject(new Error("declined"));
    const graph = t.guard(chain({ pay: [pay, { errorHandler: t.flaky("apologise") }] }));
    await expect(graph.invoke({ amount: 1 }, t.config)).rejects.toThrow("once");
    expect((await graph.invoke(null, t.config)).log).toEqual(["apologise"]);
    expect(t.fired).toEqual(["tried", "apologise"]);
  });
});
