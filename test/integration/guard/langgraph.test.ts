import { guardGraph } from "rmc/langgraph";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { latch, refused, whenFree } from "../../unit/guard/support.ts";
import { Annotation, chain, collect, fan, interrupt, resume, useThreads } from "./graphs.ts";
import { KINDS, useDatabases } from "./support.ts";

const databases = useDatabases();

describe.each(KINDS)("%s", (kind) => {
  const thread = useThreads(databases, kind);

  describe("calls", () => {
    test.each(["sync", "async"])("with %s durability it gives what the stock graph gives", async (durability) => {
      const transcript = async (compile) => {
        const t = thread();
        const graph = compile(t, chain({ a: () => ({ log: "a" }), b: () => ({ log: interrupt("?") }) }));
        const config = { ...t.config, durability, streamMode: ["values", "updates"] };
        const chunks = [
          await collect(graph.stream({ amount: 1 }, config)),
          await collect(graph.stream(resume("x"), config)),
        ];
        const history = (await collect(graph.getStateHistory(t.config))).map(({ values, next }) => [values, next]);
        return JSON.stringify([chunks, history]).replace(/[0-9a-f]{32}/g, "id");
      };
      const stock = await transcript((t, builder) => builder.compile({ checkpointer: t.saver }));
      expect(await transcript((t, builder) => t.guard(builder))).toBe(stock);
    });

    test.each([
      ["stream", (graph, input, config) => collect(graph.stream(input, config))],
      ["streamEvents v2", (graph, input, config) => collect(graph.streamEvents(input, { ...config, version: "v2" }))],
      ["streamEvents v3", (graph, input, config) => collect(graph.streamEvents(input, { ...config, version: "v3" }))],
      ["batch", (graph, input, config) => graph.batch([input], config)],
      ["withConfig", (graph, input, config) => graph.withConfig(config).invoke(input)],
      ["withRetry", (graph, input, config) => graph.withRetry({ stopAfterAttempt: 1 }).invoke(input, config)],
    ])("%s is guarded", async (_name, call) => {
      const t = thread();
      const graph = t.guard(chain({ pay: t.gate("pay") }));
      await call(graph, { amount: 1 }, t.config);
      await call(graph, resume("A"), t.config);
      await refused(call(graph, resume("A"), t.config), "not-waiting");
      expect(t.fired).toEqual(["pay:A"]);
    });

    test("reading takes no claim, and works while another call holds it", async () => {
      const t = thread();
      const look = async () => {
        const write = vi.spyOn(t.store, "write");
        expect((await graph.getState(t.config)).next).toEqual(["look"]);
        expect(await collect(graph.getStateHistory(t.config))).toHaveLength(2);
        expect(write).not.toHaveBeenCalled();
        write.mockRestore();
        await refused(graph.updateState(t.config, { amount: 2 }), "busy");
        await refused(t.checkpointer.deleteThread(t.id), "busy");
      };
      const graph = t.guard(chain({ look }));
      await graph.invoke({ amount: 1 }, t.config);
    });

    test("an aborted or abandoned stream gives up its claim", async () => {
      const t = thread();
      const [entered, stop] = [latch(), new AbortController()];
      const slow = vi
        .fn()
        .mockImplementationOnce(() => entered.open() ?? new Promise(() => {}))
        .mockReturnValue({ log: "ran" });
      const graph = t.guard(chain({ first: () => ({ amount: 2 }), slow }));
      await graph.stream({ amount: 1 }, { ...t.config, signal: stop.signal });
      await entered.opened;
      stop.abort();
      expect((await whenFree(() => graph.invoke(null, t.config))).log).toEqual(["ran"]);
    });

    test("input that is sent again finishes its turn, and starts no other", async () => {
      const t = thread();
      const graph = t.guard(
        chain({ quote: async () => ({ log: await t.fire("quote") }), flaky: () => t.failOnce(), pay: t.gate("pay") }),
      );
      await expect(graph.invoke({ amount: 1 }, t.config)).rejects.toThrow("once");
      await refused(graph.invoke({ amount: 2 }, t.config), "unfinished");
      expect(await graph.invoke({ amount: 1 }, t.config)).toHaveProperty("__interrupt__");
      await refused(graph.invoke({ amount: 1 }, t.config), "duplicate");
      await graph.invoke(resume("A"), t.config);
      expect(t.fired).toEqual(["quote", "pay:A"]);
      await graph.invoke({ amount: 1 }, t.at({ input_id: "second" }));
      expect(t.fired).toEqual(["quote", "pay:A", "quote"]);
    });

    test("a retry never passes a static breakpoint", async () => {
      const t = thread();
      const graph = t.guard(chain({ flaky: () => t.failOnce(), pay: async () => void (await t.fire("pay")) }), {
        interruptBefore: ["pay"],
      });
      await expect(graph.invoke({ amount: 1 }, t.config)).rejects.toThrow("once");
      await graph.invoke({ amount: 1 }, t.config);
      await refused(graph.invoke({ amount: 1 }, t.config), "duplicate");
      expect(t.fired).toEqual([]);
      await graph.invoke(null, (await graph.getState(t.config)).config);
      expect(t.fired).toEqual(["pay"]);
    });

    test("a thread saved before the guard was added resumes, and can be forked", async () => {
      const t = thread();
      const builder = chain({ a: () => ({ log: "a" }), pay: t.gate("pay") });
      await builder.compile({ checkpointer: t.saver }).invoke({ amount: 1 }, t.config);
      const graph = t.guard(builder);
      const { config } = await graph.getState(t.config);
      expect((await graph.invoke(resume("A"), config)).log).toEqual(["a", "pay:A"]);
      expect((await graph.invoke(resume("B"), t.at({ ...config.configurable, fork_id: "f" }))).log).toEqual([
        "a",
        "pay:B",
      ]);
    });

    test("a deleted thread starts afresh, unless it lost an unfinished call", async () => {
      const t = thread();
      const graph = t.guard(chain({ pay: t.flaky("pay") }));
      await expect(graph.invoke({ amount: 1 }, t.config)).rejects.toThrow("once");
      await t.saver.deleteThread(t.id);
      await refused(graph.invoke({ amount: 1 }, t.config), "missing-checkpoint");
      await t.checkpointer.deleteThread(t.id);
      await graph.invoke({ amount: 1 }, t.config);
      await t.saver.deleteThread(t.id);
      await graph.invoke({ amount: 1 }, t.config);
      expect(t.fired).toHaveLength(3);
    });
  });

  describe("a call that bypasses the guard", () => {
    test("is refused before any node runs", async () => {
      const t = thread();
      const node = vi.fn();
      const builder = chain({ node });
      const guarded = t.guard(builder);
      const unwrapped = builder.compile({ checkpointer: t.checkpointer });
      await refused(unwrapped.invoke({ amount: 1 }, t.config), "unguarded");
      await refused(guarded.invoke({ amount: 1 }, t.at({ __pregel_checkpointer: t.saver })), "unguarded");
      for (const inner of [guarded, unwrapped])
        await refused(chain({ inner }).compile().invoke({ amount: 1 }, t.config), "unguarded");
      await refused(chain({ guarded }).compile({ checkpointer: t.saver }).invoke({ amount: 1 }, t.config), "unguarded");
      expect(() => guardGraph(builder.compile({ checkpointer: t.saver }))).toThrow(/guardSaver/);
      await refused(guarded.invoke({ amount: 1 }, { ...t.config, durability: "exit" }), "unsupported");
      await refused(guarded.invoke({ amount: 1 }), "bad-usage");
      expect(node).not.toHaveBeenCalled();
    });

    test("fires no effect on the bare saver", async () => {
      const t = thread();
      await refused(
        chain({ pay: () => t.fire("pay") })
          .compile({ checkpointer: t.saver })
          .invoke({ amount: 1 }, t.config),
        "unguarded",
      );
      expect(t.fired).toEqual([]);
    });

    test("still has its edits claimed and validated", async () => {
      const t = thread({ validate: ({ amount }) => amount > 0 });
      const builder = chain({ pay: t.gate("pay") });
      await t.guard(builder).invoke({ amount: 1 }, t.config);
      await refused(
        builder.compile({ checkpointer: t.checkpointer }).updateState(t.config, { amount: -1 }),
        "invalid-state",
      );
    });
  });

  describe("answers", () => {
    test.each([false, 0, "", {}, [1], { approved: true }])("%j arrives as it was given", async (answer) => {
      const t = thread();
      const graph = t.guard(chain({ ask: () => ({ amount: interrupt("?") }) }));
      await graph.invoke({ amount: 1 }, t.config);
      expect((await graph.invoke(resume(answer), t.config)).amount).toEqual(answer);
    });

    test("the first stands when its step fails, with the update that came with it", async () => {
      const t = thread();
      const graph = t.guard(
        chain({ pay: () => (t.fired.push("enter") > 1 && t.failOnce()) || { log: interrupt("?") } }),
      );
      await graph.invoke({ amount: 1 }, t.config);
      await expect(graph.invoke(resume("A", { update: { log: "note" } }), t.config)).rejects.toThrow("once");
      await refused(graph.invoke(resume("B"), t.config), "already-answered");
      expect((await graph.invoke(null, t.config)).log).toEqual(["note", "A"]);
    });

    test.each([
      ["a node", (node) => chain({ node })],
      ["a subgraph", (node) => chain({ inner: chain({ node }).compile() })],
    ])("in %s with two questions, one answer is never used for both", async (_where, build) => {
      const t = thread();
      const node = async () => {
        const first = await t.fire(`first:${interrupt("1")}`);
        t.failOnce();
        return { log: [first, await t.fire(`second:${interrupt("2")}`)] };
      };
      const graph = t.guard(build(node));
      const [{ id }] = (await graph.invoke({ amount: 1 }, t.config)).__interrupt__;
      await expect(graph.invoke(resume("A"), t.config)).rejects.toThrow("once");
      for (const _ of [1, 2])
        expect((await graph.invoke(null, t.config)).__interrupt__).toMatchObject([{ value: "2" }]);
      await refused(graph.invoke(resume({ [id]: "A" }), t.config), "not-waiting");
      expect((await t.answer(graph, "B")).log).toEqual(["first:A", "second:B"]);
      expect(t.fired).toEqual(["first:A", "second:B"]);
    });

    test("parallel questions are answered by id, each once", async () => {
      const t = thread();
      const graph = t.guard(fan({ a: t.gate("a"), b: t.gate("b") }));
      const [a, b] = (await graph.invoke({ amount: 1 }, t.config)).__interrupt__.sort((x, y) =>
        x.value.localeCompare(y.value),
      );
      await refused(graph.invoke(resume("A"), t.config), "ambiguous-answer");
      await graph.invoke(resume({ [a.id]: "A" }), t.config);
      await refused(graph.invoke(resume({ [a.id]: "A", [b.id]: "B" }), t.config), "not-waiting");
      expect((await graph.invoke(resume({ [b.id]: "B" }), t.config)).log).toEqual(["a:A", "b:B"]);
      expect(t.fired).toEqual(["a:A", "b:B"]);
    });

    test("one that its interrupt or the input schema rejects can be replaced", async () => {
      const t = thread();
      const ask = () => ({ amount: interrupt("?", { responseSchema: z.number() }) });
      const graph = t.guard(chain({ ask }, z.object({ amount: z.number() })));
      await graph.invoke({ amount: 1 }, t.config);
      await expect(graph.invoke(resume("many"), t.config)).rejects.toThrow(/expected number/);
      await expect(graph.invoke(resume(3, { update: { amount: "x" } }), t.config)).rejects.toThrow(/expected number/);
      expect(await graph.invoke(resume(2), t.config)).toEqual({ amount: 2 });
    });
  });

  describe.each(["sync", "async"])("validation with %s durability", (durability) => {
    const validate = z.object({ amount: z.number().nonnegative(), log: z.array(z.string()).max(2) });

    test.each([
      ["a returned value", { amount: 1 }, () => ({ amount: -1 })],
      ["what a reducer makes", { amount: 1 }, () => ({ log: ["b", "c"] })],
      ["a change in place", { amount: 1 }, (state) => void state.log.push(-1)],
      ["input", { amount: -1 }, () => {}],
    ])("keeps %s out of checkpoints and writes", async (_what, input, bad) => {
      const t = thread({ validate });
      const graph = t.guard(chain({ a: () => ({ log: "a" }), bad, pay: async () => void (await t.fire("pay")) }));
      await refused(graph.invoke(input, { ...t.config, durability }), "invalid-state");
      const stored = (await collect(t.saver.list(t.config))).map((tuple) => [
        tuple.checkpoint.channel_values,
        tuple.pendingWrites,
      ]);
      expect(JSON.stringify(stored)).not.toMatch(/[:,[]-1|"c"/);
      expect(t.fired).toEqual([]);
    });

    test("leaves alone a reducer that changes its argument", async () => {
      const t = thread({ validate: z.strictObject({ log: z.array(z.string()) }) });
      const log = Annotation({ reducer: (all, one) => all.push(...one) && all, default: () => [] });
      const graph = t.guard(chain({ a: () => ({ log: ["a"] }), b: () => ({ log: ["b"] }) }, Annotation.Root({ log })));
      expect(await graph.invoke({ log: ["in"] }, { ...t.config, durability })).toEqual({ log: ["in", "a", "b"] });
    });
  });
});
