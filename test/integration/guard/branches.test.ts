import { guardSaver } from "rmc/langgraph";
import { describe, expect, test, vi } from "vitest";
import { latch, refused, severable, whenFree } from "../../unit/guard/support.ts";
import { Annotation, chain, fan, interrupt, OLDEST_SAVER, resume, useThreads } from "./graphs.ts";
import { KINDS, packages, useDatabases } from "./support.ts";

const databases = useDatabases();

describe.each([...KINDS, OLDEST_SAVER])("%s", (kind) => {
  const thread = useThreads(databases, kind);

  /** Runs a graph up to its question, and gives the config for a fork from there. */
  async function park(t, graph) {
    await graph.invoke({ amount: 1 }, t.config);
    const { checkpoint_id } = (await graph.getState(t.config)).config.configurable;
    return (fork_id) => t.at({ checkpoint_id, fork_id });
  }

  describe("forks", () => {
    test("each gets its own branch and answer, shares what came before the question, and is made once", async () => {
      const t = thread();
      const pay = async () => ({ log: [await t.fire("notify"), await t.fire(`pay:${interrupt("?")}`)] });
      const graph = t.guard(chain({ quote: async () => ({ log: await t.fire("quote") }), pay }));
      const fork = await park(t, graph);
      await graph.invoke(resume("A"), t.config);
      const first = await graph.getState(t.config);

      await refused(graph.invoke(resume("B"), fork(undefined)), "not-waiting");
      await refused(graph.invoke(null, fork(undefined)), "needs-fork");
      expect((await graph.invoke(resume("B"), fork("b"))).log).toEqual(["quote", "notify", "pay:B"]);
      await refused(graph.invoke(resume("B"), fork("b")), "duplicate");
      await refused(graph.invoke(resume("C"), fork("b")), "fork-name-taken");
      const { parentConfig } = await graph.getState(t.config);
      await graph.invoke(resume("C"), t.at({ ...parentConfig.configurable, fork_id: "c" }));

      expect(t.fired).toEqual(["quote", "notify", "pay:A", "pay:B", "pay:C"]);
      expect((await graph.getState(t.config)).values.log).toEqual(["quote", "notify", "pay:C"]);
      expect((await graph.getState(first.config)).values).toEqual(first.values);
    });

    test("one with null asks again, and one with input starts a new turn there", async () => {
      const t = thread();
      const graph = t.guard(chain({ pay: t.gate("pay") }));
      const fork = await park(t, graph);
      await graph.invoke(resume("A"), t.config);
      expect(await graph.invoke(null, fork("again"))).toHaveProperty("__interrupt__");
      await t.answer(graph, "B");
      await graph.invoke({ amount: 2 }, fork("input"));
      expect(await t.answer(graph, "C")).toEqual({ amount: 2, log: ["pay:C"] });
    });

    test("a DeltaChannel does not carry the first branch's writes into one", async () => {
      const t = thread();
      const log = () => new packages.langgraph.DeltaChannel((all, writes) => [...all, ...writes.flat()]);
      const graph = t.guard(
        chain({ a: () => ({ log: "a" }), pay: t.gate("pay") }, Annotation.Root({ amount: Annotation(), log })),
      );
      const fork = await park(t, graph);
      await graph.invoke(resume("A"), t.config);
      await graph.invoke(resume("B"), fork("b"));
      expect((await graph.getState(t.config)).values.log).toEqual(["a", "pay:B"]);
    });

    test.each([
      [/ran a subgraph/, (t) => chain({ inner: chain({ pay: t.gate("pay") }).compile() })],
      [
        /checkpointer: true/,
        (t) => chain({ inner: chain({ a: () => {} }).compile({ checkpointer: true }), pay: t.gate("pay") }),
      ],
      [/several tasks/, (t) => fan({ a: () => ({ log: "a" }), pay: t.gate("pay") })],
      [/several questions/, () => chain({ ask: () => ({ log: [interrupt(1), interrupt(2)] }) })],
    ])("one with an answer is refused with %s", async (reason, build) => {
      const t = thread();
      const graph = t.guard(build(t));
      const fork = await park(t, graph);
      await graph.invoke(resume("A"), t.config);
      await expect(graph.invoke(resume("B"), fork("b"))).rejects.toMatchObject({
        code: "unsupported",
        message: expect.stringMatching(reason),
      });
      expect(t.fired).not.toContain("pay:B");
    });
  });

  describe("subgraphs", () => {
    test.each([undefined, true])(
      "with checkpointer: %s, two levels deep, each effect fires once",
      async (checkpointer) => {
        const t = thread();
        const inner = chain({ a: t.flaky("a"), pay: t.gate("pay"), b: t.flaky("b") }).compile({ checkpointer });
        const graph = t.guard(chain({ outer: chain({ inner }).compile({ checkpointer }) }));
        await expect(graph.invoke({ amount: 1 }, t.config)).rejects.toThrow("once");
        await graph.invoke(null, t.config);
        await expect(graph.invoke(resume("A"), t.config)).rejects.toThrow("once");
        await refused(graph.invoke(resume("B"), t.config), "already-answered");
        expect((await graph.invoke(resume("A"), t.config)).log).toEqual(["a", "pay:A", "b"]);
        expect(t.fired).toEqual(["a", "pay:A", "b"]);
      },
    );

    test("parallel ones are answered together, and one that is guarded itself runs under the outer claim", async () => {
      const t = thread();
      const graph = t.guard(fan({ a: chain({ a: t.gate("a") }).compile(), b: t.guard(chain({ b: t.gate("b") })) }));
      const asked = (await graph.invoke({}, t.config)).__interrupt__;
      await graph.invoke(resume(Object.fromEntries(asked.map(({ id, value }) => [id, value]))), t.config);
      expect(t.fired.sort()).toEqual(["a:a", "b:b"]);
    });

    test("their state can be read and edited, but a run cannot start inside one", async () => {
      const t = thread();
      const graph = t.guard(chain({ inner: chain({ a: () => {}, pay: t.gate("pay") }).compile() }));
      await graph.invoke({ amount: 1 }, t.config);
      const { state } = (await graph.getState(t.config, { subgraphs: true })).tasks[0];
      await refused(graph.invoke(null, await graph.updateState(state.config, { amount: 2 }, "a")), "unsupported");
      await graph.invoke(null, t.config);
      expect(await t.answer(graph, "A")).toEqual({ amount: 2, log: ["pay:A"] });
    });

    test("an answer that a subgraph took is not given again when its parent's write was lost", async () => {
      const t = thread();
      const graph = t.guard(
        chain({ inner: chain({ ask: () => ({ log: [interrupt("1"), interrupt("2")] }) }).compile() }),
      );
      await graph.invoke({ amount: 1 }, t.config);
      const putWrites = t.saver.putWrites.bind(t.saver);
      const failing = vi.spyOn(t.saver, "putWrites").mockImplementation(async (config, writes, ...rest) => {
        if (config.configurable.checkpoint_ns === "" && writes[0][0] === "__interrupt__") throw new Error("lost");
        return putWrites(config, writes, ...rest);
      });
      await expect(graph.invoke(resume("A"), t.config)).rejects.toThrow("lost");
      failing.mockRestore();
      expect((await graph.invoke(null, t.config)).__interrupt__).toMatchObject([{ value: "2" }]);
    });
  });

  test("a checkpoint that lands after its writer was replaced does not become the head", async () => {
    const t = thread();
    const builder = chain({ a: () => {}, pay: t.flaky("pay") });
    const line = severable(t.store);
    const [stalled, woken] = [latch(), latch()];
    // This host's clock runs ahead, so its checkpoint has the newest id of all.
    const put = async (config, checkpoint, metadata, versions) => {
      if (metadata.step !== 1) return t.saver.put(config, checkpoint, metadata, versions);
      line.isCut = true;
      stalled.open();
      await woken.opened;
      return t.saver.put(config, { ...checkpoint, id: `f${checkpoint.id.slice(1)}` }, metadata, versions);
    };
    const slow = guardSaver(Object.assign(Object.create(t.saver), { put }), { store: line.store, lease: 300 });
    const stale = t
      .guard(builder, { checkpointer: slow })
      .invoke({ amount: 1 }, t.config)
      .catch((error) => error);
    await Promise.race([stalled.opened, stale]);

    const graph = t.guard(builder);
    await expect(whenFree(() => graph.invoke(null, t.config))).rejects.toThrow("once");
    line.isCut = false;
    woken.open();
    expect(await stale).toMatchObject({ code: "lease-lost" });
    expect((await t.saver.getTuple(t.config)).checkpoint.id).toMatch(/^f/);
    await graph.invoke(null, t.config);
    expect((await graph.getState(t.config)).next).toEqual([]);
    expect(t.fired).toEqual(["pay"]);
  });
});
