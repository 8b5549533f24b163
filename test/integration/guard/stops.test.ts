// Calls that end early, and the ways on from there.

import { listRuns } from "rmc/guard";
import { guardTools } from "rmc/langgraph";
import { describe, expect, test } from "vitest";
import { refused } from "../../unit/guard/support.ts";
import { agentOf, langchain, repliesIn, say } from "./agents.ts";
import { chain, interrupt, resume, useThreads } from "./graphs.ts";
import { KINDS, useDatabases } from "./support.ts";

const databases = useDatabases();

describe.each(KINDS)("%s", (kind) => {
  const thread = useThreads(databases, kind);
  const standing = async ({ store, id }) => {
    const [{ status }] = await listRuns(store, { run: id });
    return (await listRuns(store, { stuck: true })).some(({ run }) => run === id) ? `${status}, stuck` : status;
  };
  /** A node that aborts its call the first time, and outlasts it. */
  const aborting = (controller, reason?) => async () => {
    if (!controller.signal.aborted) await new Promise((done) => setImmediate(done, controller.abort(reason)));
    return {};
  };

  test("a call that was cancelled or reached its limit is not left to the sweeper", async () => {
    const [t, looping, controller] = [thread(), thread(), new AbortController()];
    const graph = t.guard(chain({ think: aborting(controller), pay: async () => ({ log: await t.fire("pay") }) }));
    await expect(graph.invoke({ amount: 1 }, { ...t.config, signal: controller.signal })).rejects.toThrow();
    const agent = agentOf(looping, Array(9).fill([["pay", 1]]), { middleware: [guardTools(["pay"])] });
    await expect(agent.invoke(say(), { ...looping.config, recursionLimit: 4 })).rejects.toThrow(/limit/);
    expect([await standing(t), await standing(looping)]).toEqual(["stopped", "stopped"]);

    await graph.invoke({ amount: 1 }, t.config);
    await agent.invoke(say("Go on"), looping.config);
    expect([t.fired, await standing(t), await standing(looping)]).toEqual([["pay"], "finished", "finished"]);
  });

  test("one that timed out, or was cancelled after an approval, is recovered", async () => {
    const [timed, approved] = [thread(), thread()];
    const [clock, user] = [new AbortController(), new AbortController()];
    const slow = timed.guard(chain({ think: aborting(clock, new DOMException("late", "TimeoutError")) }));
    await expect(slow.invoke({ amount: 1 }, { ...timed.config, signal: clock.signal })).rejects.toThrow();
    const graph = approved.guard(chain({ ask: () => ({ log: interrupt("Pay?") }), think: aborting(user) }));
    await graph.invoke({ amount: 1 }, approved.config);
    await expect(approved.answer(graph, "yes", {}, { signal: user.signal })).rejects.toThrow();
    expect([await standing(timed), await standing(approved)]).toEqual(["recoverable, stuck", "recoverable, stuck"]);
  });

  test("an approval outlasts an edit of a later step that failed", async () => {
    const t = thread();
    const pay = async () => t.failOnce() ?? { log: await t.fire("pay") };
    const graph = t.guard(chain({ ask: () => ({ log: interrupt("Pay?") }), pay }));
    await graph.invoke({ amount: 1 }, t.config);
    await expect(t.answer(graph, "yes")).rejects.toThrow("once");
    await graph.updateState(t.config, { log: "ticket" });
    expect(await standing(t)).toBe("recoverable, stuck");
    await refused(graph.invoke({ amount: 2 }, t.config), "unfinished");
    expect((await graph.invoke(null, t.config)).log).toEqual(["yes", "ticket", "pay"]);
  });

  test.each([{ input_id: "second" }, {}])(
    "an input that came with a fork is a duplicate without it: %j",
    async (id) => {
      const t = thread();
      const graph = t.guard(chain({ pay: t.flaky("pay") }));
      await expect(graph.invoke({ amount: 1 }, t.config)).rejects.toThrow("once");
      await graph.invoke({ amount: 2 }, t.at({ ...id, fork_id: "skip" }));
      await refused(graph.invoke({ amount: 2 }, t.at(id)), "duplicate");
      await refused(graph.invoke({ amount: 1 }, t.config), "duplicate");
      expect(t.fired).toEqual(["pay", "pay"]);
    },
  );

  test.each([[[]], [[{ type: "approved" }]]])(
    "the malformed decisions %j can be sent again, corrected",
    async (bad) => {
      const t = thread();
      const middleware = [langchain.humanInTheLoopMiddleware({ interruptOn: { pay: true } }), guardTools(["pay"])];
      const agent = agentOf(t, [[["pay", 10]]], { middleware });
      const [{ id }] = (await agent.invoke(say(), t.config)).__interrupt__;
      await expect(agent.invoke(resume({ [id]: { decisions: bad } }), t.config)).rejects.toThrow(/decision/);
      expect(await standing(t)).toBe("waiting");
      await agent.invoke(resume({ [id]: { decisions: [{ type: "approve" }] } }), t.config);
      expect(t.fired).toEqual([10]);
    },
  );

  test("a model that repeats a once with other arguments is told so, and goes on", async () => {
    const t = thread();
    const script = [10, 10, 20].map((amount) => [["pay", amount]]);
    const agent = agentOf(t, script, { middleware: [guardTools(["pay"], { once: () => "order" })] });
    const told = 'Nothing was done: pay runs once for "order", and has run with {"amount":10}.';
    expect([repliesIn(await agent.invoke(say(), t.config)), t.fired]).toEqual([["paid 10", "paid 10", told], [10]]);
  });

  test.each(["secretKey", "STRIPE_SECRET_KEY", "x-api-key", "secretAccessKey"])("%s is not stored", async (name) => {
    const t = thread();
    const graph = t.guard(chain({ pay: t.flaky("pay") }));
    await expect(graph.invoke({ amount: 1 }, t.at({ [name]: "hush" }))).rejects.toThrow("once");
    await expect(graph.invoke(null, t.config)).rejects.toThrow(`Give configurable.${name} again`);
  });
});
