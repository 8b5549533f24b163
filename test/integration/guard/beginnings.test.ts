// No effect begins in a step or an attempt that has ended, beside a doubt, or after a question that has no answer.
import { setTimeout as sleep } from "node:timers/promises";
import { resolveEffect } from "rmc/guard";
import { effect } from "rmc/langgraph";
import { describe, expect, test, vi } from "vitest";
import { latch, refused, whenFree } from "../../unit/guard/support.ts";
import { chain, fan, interrupt, resume, retryPolicy, task, useThreads } from "./graphs.ts";
import { KINDS, useDatabases } from "./support.ts";

const databases = useDatabases();

/** Code that stalls before its effect. `wake` lets it go on, and gives the effect's outcome. */
function straggler(t) {
  const [stalled, woken, ended] = [latch(), latch(), latch()];
  const run = async () => {
    stalled.open();
    await woken.opened;
    ended.open(t.fire("late"));
    return { log: await ended.opened };
  };
  return { run, stalled: stalled.opened, wake: () => woken.open() ?? ended.opened };
}

/** An effect that is out with its receiver until `reply`. */
function inFlight(t) {
  const [sent, replied] = [latch(), latch()];
  const run = async () => ({
    log: await effect("pay", () => t.fired.push("pay") && (sent.open() ?? replied.opened)),
  });
  return { run, sent: sent.opened, reply: () => replied.open("paid") };
}

describe.each(KINDS)("%s", (kind) => {
  const thread = useThreads(databases, kind);

  describe("an attempt that has ended", () => {
    test.each([
      ["a node", (run) => run],
      ["a subgraph", (run) => chain({ run }).compile()],
    ])("%s that timed out begins no effect while the run goes on", async (_what, wrap) => {
      const t = thread();
      const late = straggler(t);
      const errorHandler = async () => {
        await late.stalled;
        await refused(late.wake(), "step-ended");
        return { log: "cancelled" };
      };
      const graph = t.guard(chain({ pay: [wrap(late.run), { timeout: 300, errorHandler }] }));
      expect((await graph.invoke({ amount: 1 }, t.config)).log).toEqual(["cancelled"]);
      expect(t.fired).toEqual([]);
    });

    test("code that a finished step left running begins no effect", async () => {
      const t = thread();
      const late = straggler(t);
      const graph = t.guard(
        chain({
          start: () => void late.run().catch(() => {}),
          next: () => refused(late.wake(), "step-ended").then(() => {}),
        }),
      );
      await graph.invoke({ amount: 1 }, t.config);
      expect(t.fired).toEqual([]);
    });

    test("a node that was aborted begins no effect", async () => {
      const t = thread();
      const [late, stop] = [straggler(t), new AbortController()];
      const call = t.guard(chain({ pay: late.run })).invoke({ amount: 1 }, { ...t.config, signal: stop.signal });
      await late.stalled;
      stop.abort();
      await expect(call).rejects.toThrow(/abort/i);
      await refused(late.wake(), "step-ended");
      expect(t.fired).toEqual([]);
    });

    test("a node whose sibling has failed begins no effect, and recovery runs it again", async () => {
      const t = thread();
      const late = straggler(t);
      const graph = t.guard(fan({ pay: late.run, mail: () => late.stalled.then(() => t.failOnce()) }));
      await expect(graph.invoke({ amount: 1 }, t.config)).rejects.toThrow("once");
      await refused(late.wake(), "step-ended");
      await t
        .guard(fan({ pay: t.flaky("late"), mail: () => {} }))
        .invoke(null, t.config)
        .catch(() => {});
      expect(t.fired).toEqual(["late"]);
    });

    test("an attempt that timed out uses up neither the answer nor the effect of its retry", async () => {
      const t = thread();
      const retried = latch();
      let isAnswered = false;
      const pay = async (_state, { executionInfo }) => {
        if (isAnswered && executionInfo.nodeAttempt === 1) await retried.opened;
        if (executionInfo.nodeAttempt === 2) await sleep(10, retried.open());
        return { log: await t.fire(`pay:${interrupt("Pay?")}`) };
      };
      const graph = t.guard(chain({ pay: [pay, { timeout: 500, retryPolicy }] }));
      await graph.invoke({ amount: 1 }, t.config);
      isAnswered = true;
      expect(await graph.invoke(resume("yes"), t.config)).toEqual({ amount: 1, log: ["pay:yes"] });
      expect(t.fired).toEqual(["pay:yes"]);
    });

    test("a node keeps its timeout after it has taken an answer, on every thread", async () => {
      const [t, u] = [thread(), thread()];
      const pay = async ({ amount }) => ({ log: await sleep(amount, interrupt("Pay?"), { ref: false }) });
      const graph = t.guard(chain({ pay: [pay, { timeout: 500 }] }));
      for (const amount of [10, 20]) {
        await graph.invoke({ amount }, t.config);
        expect((await t.answer(graph, amount)).log.at(-1)).toBe(amount);
      }
      await graph.invoke({ amount: 60_000 }, u.config);
      await expect(u.answer(graph, "yes")).rejects.toMatchObject({ name: "NodeTimeoutError", runTimeout: 500 });
    });

    test("a step cannot end with an effect that it has not awaited", async () => {
      const t = thread();
      const graph = t.guard(chain({ pay: () => void t.fire("pay").catch(() => {}) }));
      await refused(graph.invoke({ amount: 1 }, t.config), "bad-usage");
    });
  });

  describe("an effect in flight", () => {
    test("keeps its claim after an abort, so nobody can resolve it or send it again", async () => {
      const t = thread();
      const [pay, stop] = [inFlight(t), new AbortController()];
      const graph = t.guard(chain({ pay: pay.run }));
      const call = graph.invoke({ amount: 1 }, { ...t.config, signal: stop.signal });
      await pay.sent;
      stop.abort();
      await expect(call).rejects.toThrow(/abort/i);
      const [{ key, status }] = await t.openEffects();
      expect(status).toBe("running");
      await refused(resolveEffect(t.store, key, { happened: false }), "busy");
      await refused(graph.invoke(null, t.config), "busy");
      pay.reply();
      expect((await whenFree(() => graph.invoke(null, t.config))).log).toEqual(["paid"]);
      expect(t.fired).toEqual(["pay"]);
    });

    test("is joined by the retry of an attempt that timed out", async () => {
      const t = thread();
      const pay = inFlight(t);
      const node = (_state, { executionInfo }) => {
        if (executionInfo.nodeAttempt > 1) pay.sent.then(() => sleep(10)).then(pay.reply);
        return pay.run();
      };
      const graph = t.guard(chain({ pay: [node, { timeout: 500, retryPolicy }] }));
      expect((await graph.invoke({ amount: 1 }, t.config)).log).toEqual(["paid"]);
      expect(t.fired).toEqual(["pay"]);
    });

    test("keeps an error handler from cancelling the order", async () => {
      const t = thread({ replayWait: 30 });
      const [pay, errorHandler] = [inFlight(t), vi.fn()];
      const graph = t.guard(chain({ pay: [pay.run, { timeout: 500, errorHandler }] }));
      await expect(graph.invoke({ amount: 1 }, t.config)).rejects.toMatchObject({ name: "NodeTimeoutError" });
      pay.reply();
      expect((await whenFree(() => graph.invoke(null, t.config))).log).toEqual(["paid"]);
      expect([t.fired, errorHandler.mock.calls]).toEqual([["pay"], []]);
    });

    test("cannot be raced against a timer for a fallback to pay beside it", async () => {
      const t = thread({ replayWait: 30 });
      const pay = inFlight(t);
      const node = () => Promise.race([pay.run(), pay.sent.then(() => ({ log: "gave up" }))]);
      const graph = t.guard(chain({ pay: node, fallback: async () => void (await t.fire("fallback")) }));
      await refused(graph.invoke({ amount: 1 }, t.config), "bad-usage");
      pay.reply();
      expect(t.fired).toEqual(["pay"]);
    });
  });

  describe.each(["sync", "async"])("beside a doubt, with %s durability", (durability) => {
    const backup = (t) => async () => ({ log: await t.fire("backup") });

    test.each([
      ["a catch", (t) => () => t.lose("pay").catch(backup(t))],
      ["a catch around an idempotent effect", (t) => () => t.lose("pay", { idempotentFor: "1h" }).catch(backup(t))],
      ["an error handler", (t) => [() => t.lose("pay"), { errorHandler: backup(t) }]],
      ["a catch around a task", (t) => () => task("pay", () => t.lose("pay"))().catch(task("backup", backup(t)))],
      [
        "a catch around a subgraph",
        (t) => (state) =>
          chain({ pay: () => t.lose("pay") })
            .compile()
            .invoke(state)
            .catch(backup(t)),
      ],
    ])("a fallback in %s does not fire", async (_where, node) => {
      const t = thread();
      const graph = t.guard(chain({ pay: node(t) }));
      await refused(graph.invoke({ amount: 1 }, { ...t.config, durability }), "in-doubt");
      expect(t.fired).toEqual(["pay"]);
      await refused(graph.invoke(null, { ...t.config, durability }), "in-doubt");
      expect(t.fired).not.toContain("backup");
    });
  });

  test("an idempotent effect may be sent again under its key by the code that caught its error", async () => {
    const t = thread();
    const send = () => effect("pay", (key) => t.fired.push(key) && (t.failOnce() ?? "paid"), { idempotentFor: "1h" });
    const graph = t.guard(chain({ pay: async () => ({ log: await send().catch(send) }) }));
    expect((await graph.invoke({ amount: 1 }, t.config)).log).toEqual(["paid"]);
    expect(t.fired).toEqual([t.fired[0], t.fired[0]]);
  });

  describe("after a question with no answer", () => {
    const swallow = (ask) => (async () => ask())().catch(() => {});

    test.each([
      ["its own", "unanswered", () => interrupt("Pay?")],
      ["a task's", "Pay?", task("ask", () => interrupt("Pay?"))],
      [
        "a subgraph's",
        "Pay?",
        () =>
          chain({ ask: () => void interrupt("Pay?") })
            .compile()
            .invoke({ amount: 1 }),
      ],
    ])("a node that swallows %s pays nothing, by itself or through a task", async (_whose, expected, ask) => {
      for (const through of [(fire) => fire, (fire) => task("pay", fire)]) {
        const t = thread({ replayWait: 30 });
        const pay = async () => void (await swallow(ask).then(through(() => t.fire("pay"))));
        const graph = t.guard(chain({ pay, next: async () => void (await t.fire("next")) }));
        const outcome = await graph.invoke({ amount: 1 }, t.config).then(
          ({ __interrupt__ }) => __interrupt__[0].value,
          ({ code }) => code,
        );
        expect([outcome, t.fired]).toEqual([expected, []]);
      }
    });

    test("a node that swallows it does not hand on to one that pays", async () => {
      const t = thread();
      const graph = t.guard(chain({ ask: () => swallow(() => interrupt("Pay?")), pay: t.flaky("pay") }));
      await refused(graph.invoke({ amount: 1 }, t.config), "unanswered");
      expect(t.fired).toEqual([]);
    });

    test("an answer to one question does not cover a second that is swallowed", async () => {
      const t = thread({ replayWait: 30 });
      const pay = async () =>
        void (interrupt("Small?") && (await swallow(() => interrupt("Big?")).then(t.flaky("pay"))));
      const graph = t.guard(chain({ pay }));
      await graph.invoke({ amount: 1 }, t.config);
      await refused(t.answer(graph, "yes"), "unanswered");
      expect(t.fired).toEqual([]);
    });

    test("a question within an effect's own function leaves it in doubt, and the error says to ask first", async () => {
      const t = thread();
      const graph = t.guard(chain({ pay: () => effect("pay", () => interrupt("Pay?")) }));
      await expect(graph.invoke({ amount: 1 }, t.config)).rejects.toMatchObject({
        code: "in-doubt",
        message: expect.stringContaining("Ask before the effect"),
      });
    });
  });
});
