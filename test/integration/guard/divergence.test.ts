// Effects and answers are known by what they are, and not only by their position.
import { setTimeout as sleep } from "node:timers/promises";
import { effect } from "rmc/langgraph";
import { describe, expect, test } from "vitest";
import { latch, refused } from "../../unit/guard/support.ts";
import { CALLS, chain, interrupt, resume, retryPolicy, Send, task, useThreads, varying } from "./graphs.ts";
import { KINDS, packages, useDatabases } from "./support.ts";

const databases = useDatabases();
const impatient = { replayWait: 30 };

describe.each(KINDS)("%s", (kind) => {
  const thread = useThreads(databases, kind);

  describe.each(CALLS)("%s", (_name, call) => {
    test("a replay that comes to another effect stops before it fires, and the error shows both", async () => {
      const t = thread(impatient);
      const plan = varying("card", "wire", "card");
      const graph = t.guard(chain({ pay: async () => ({ log: [await t.fire(plan()), t.failOnce()] }) }));
      await expect(call(graph, { amount: 1 }, t.config)).rejects.toThrow("once");
      await expect(call(graph, null, t.config)).rejects.toMatchObject({
        code: "diverged",
        message: expect.stringMatching(/recorded: effect "card"\n.*replayed: effect "wire"/),
      });
      await call(graph, null, t.config);
      expect(t.fired).toEqual(["card"]);
    });

    test("a replay with another input is not given the recorded result", async () => {
      const t = thread();
      const price = varying(40, 55);
      const pay = async () => ({ log: [await t.fire("pay", { input: { amount: price() } }), t.failOnce()] });
      const graph = t.guard(chain({ pay: [pay, { retryPolicy }] }));
      await refused(call(graph, { amount: 1 }, t.config), "diverged");
      expect(t.fired).toEqual(["pay"]);
    });

    test("an answer holds only for the question that was shown", async () => {
      const t = thread();
      let price = 40;
      const pay = async () => void (interrupt(`Pay ${price}?`) && (await t.fire(`pay ${price}`)));
      const graph = t.guard(chain({ pay }));
      await call(graph, { amount: 1 }, t.config);
      price = 55;
      await refused(call(graph, resume("yes"), t.config), "diverged");
      await call(graph, null, t.config);
      expect([await t.questions(graph), t.fired]).toMatchObject([[{ value: "Pay 40?" }], []]);
      price = 40;
      await call(graph, resume("yes"), t.config);
      expect(t.fired).toEqual(["pay 40"]);
    });

    test("sameQuestion allows the difference that it names, and no other", async () => {
      const t = thread({ sameQuestion: (shown, now) => shown.price === now.price });
      let [price, at] = [40, 0];
      const pay = async () => void (interrupt({ price, at: ++at }) && (await t.fire(`pay ${price}`)));
      const graph = t.guard(chain({ pay }));
      await call(graph, { amount: 1 }, t.config);
      price = 55;
      await refused(call(graph, resume("yes"), t.config), "diverged");
      price = 40;
      await call(graph, resume("yes"), t.config);
      expect(t.fired).toEqual(["pay 40"]);
    });

    test("an effect with once fires once across loops, turns and forks", async () => {
      const t = thread();
      const pay = async ({ amount }) => ({ log: await t.fire("pay", { once: amount }) });
      const graph = t.guard(
        chain({ pay }).addConditionalEdges("pay", ({ log }) => (log.length % 2 ? "pay" : "__end__")),
      );
      await call(graph, { amount: 1 }, t.config);
      await call(graph, { amount: 1 }, t.at({ input_id: "again" }));
      await call(graph, { amount: 1 }, t.at({ fork_id: "fork" }));
      expect([t.fired.length, (await graph.getState(t.config)).values.log.length]).toEqual([1, 6]);
      await call(graph, { amount: 2 }, t.config);
      expect(t.fired).toHaveLength(2);
    });
  });

  test("parallel tasks that share a once fire it once", async () => {
    const t = thread();
    const builder = chain({ plan: () => {} })
      .addNode("pay", async () => ({ log: await t.fire("pay", { once: "order" }) }))
      .addConditionalEdges("plan", () => [1, 2, 3].map((amount) => new Send("pay", { amount })));
    expect((await t.guard(builder).invoke({ amount: 1 }, t.config)).log).toEqual(["pay", "pay", "pay"]);
    expect(t.fired).toEqual(["pay"]);
  });

  test("a once that comes back with another input is refused", async () => {
    const t = thread();
    const graph = t.guard(chain({ pay: async ({ amount }) => void (await t.fire("pay", { once: 7, input: amount })) }));
    await graph.invoke({ amount: 1 }, t.config);
    await refused(graph.invoke({ amount: 2 }, t.config), "diverged");
    expect(t.fired).toEqual(["pay"]);
  });

  test("a replay cannot finish without an effect that it has recorded", async () => {
    const t = thread();
    const isDue = varying(true, false);
    const pay = async () => ({ log: isDue() ? [await t.fire("pay"), t.failOnce()] : "nothing to pay" });
    await refused(t.guard(chain({ pay: [pay, { retryPolicy }] })).invoke({ amount: 1 }, t.config), "diverged");
  });

  test("a replay that no longer asks does not pay in place of the answer", async () => {
    const t = thread(impatient);
    const mustAsk = varying(true, false);
    const pay = async () => void ((!mustAsk() || interrupt("Pay?") === "yes") && (await t.fire("pay")));
    const graph = t.guard(chain({ pay }));
    await graph.invoke({ amount: 1 }, t.config);
    await refused(graph.invoke(resume("no"), t.config), "diverged");
    expect(t.fired).toEqual([]);
  });

  test("an earlier question is held to its answer on every later replay", async () => {
    const t = thread();
    let price = 40;
    const pay = async () => void (interrupt(`Pay ${price}?`) && interrupt("Now?") && (await t.fire(`pay ${price}`)));
    const graph = t.guard(chain({ pay }));
    await graph.invoke({ amount: 1 }, t.config);
    await t.answer(graph, "yes");
    price = 55;
    await refused(t.answer(graph, "yes"), "diverged");
    expect(t.fired).toEqual([]);
  });

  test("a node that changes its state in place pays the amount that it showed", async () => {
    const t = thread();
    const pay = async (state) => {
      state.amount.total += 5;
      if (interrupt(`Pay ${state.amount.total}?`)) await t.fire(`pay ${state.amount.total}`);
    };
    const graph = t.guard(chain({ pay }));
    const { __interrupt__: asked } = await graph.invoke({ amount: { total: 40 } }, t.config);
    await t.answer(graph, "yes");
    expect([asked, t.fired]).toMatchObject([[{ value: "Pay 45?" }], ["pay 45"]]);
  });

  test("an entrypoint that changes its previous state in place pays for what it showed", async () => {
    const t = thread();
    const flow = t.flow(async (item) => {
      const cart = packages.langgraph.getPreviousState() ?? [];
      cart.push(item);
      return interrupt(cart.join()) && (await t.fire(cart.join())) && cart;
    });
    for (const item of ["tea", "jam"]) await flow.invoke(item, t.config).then(() => t.answer(flow, "yes"));
    expect(t.fired).toEqual(["tea", "tea,jam"]);
  });

  test.each([
    new Date(0),
    new Map([["a", 1]]),
    new Set([1]),
    { gone: undefined, odd: Number.NaN },
    /a/,
    new Error("no"),
  ])("a question that holds %o is the same after it has been stored", async (value) => {
    const t = thread();
    const graph = t.guard(chain({ ask: () => ({ log: interrupt({ value }) }) }));
    await graph.invoke({ amount: 1 }, t.config);
    expect((await t.answer(graph, "yes")).log).toEqual(["yes"]);
  });

  test("the interrupt in a node's runtime is checked in the very pass that pays", async () => {
    const t = thread();
    const plan = varying(40, 40, 55);
    const pay = async (_state, runtime) => {
      const price = plan();
      if (runtime.interrupt(`Pay ${price}?`)) await t.fire(`pay ${price}`);
    };
    const graph = t.guard(chain({ pay }));
    await graph.invoke({ amount: 1 }, t.config);
    await refused(t.answer(graph, "yes"), "diverged");
    expect(t.fired).toEqual([]);
  });

  test("a fork's answer holds only for the question that was shown", async () => {
    const t = thread();
    let price = 40;
    const graph = t.guard(chain({ pay: async () => void (await t.fire(interrupt(`Pay ${price}?`))) }));
    await graph.invoke({ amount: 1 }, t.config);
    const { configurable } = (await graph.getState(t.config)).config;
    await t.answer(graph, "no");
    price = 55;
    await refused(graph.invoke(resume("yes"), t.at({ ...configurable, fork_id: "f" })), "diverged");
    expect(t.fired).toEqual(["no"]);
  });

  describe.each([
    ["effects", (t) => (payee) => t.fire(payee)],
    ["tasks", (t) => task("pay", (payee) => t.fire(payee))],
    [
      "subgraphs",
      (t) => {
        const inner = chain({ pay: async ({ amount }) => ({ log: await t.fire(amount) }) }).compile();
        return async (payee) => (await inner.invoke({ amount: payee })).log[0];
      },
    ],
  ])("%s", (_what, payer) => {
    test("that run side by side may come up in another order", async () => {
      const t = thread();
      const pay = payer(t);
      const firstPaid = latch();
      let isReplay = false;
      const flow = t.flow(() =>
        Promise.all([
          (isReplay ? sleep(30) : Promise.resolve()).then(() => pay("ann")).finally(firstPaid.open),
          firstPaid.opened.then(() => t.failOnce()).then(() => pay("ben")),
        ]),
      );
      await expect(flow.invoke("go", t.config)).rejects.toThrow("once");
      isReplay = true;
      expect(await flow.invoke(null, t.config)).toEqual(["ann", "ben"]);
      expect(t.fired).toEqual(["ann", "ben"]);
    });

    test("that a replay calls for another payee do not pay", async () => {
      const t = thread(impatient);
      const [pay, payee] = [payer(t), varying("ann", "ben")];
      const flow = t.flow(async () => [await pay(payee()), t.failOnce()]);
      await expect(flow.invoke("go", t.config)).rejects.toThrow("once");
      await refused(flow.invoke(null, t.config), "diverged");
      expect(t.fired).toEqual(["ann"]);
    });
  });

  test("a task that has finished is not run again because its input varies", async () => {
    const t = thread(impatient);
    const send = task("send", (stamp) => t.fired.push(stamp));
    const stamp = varying(1, 2);
    const flow = t.flow(async () => [await send(stamp()), interrupt("Go on?")]);
    await flow.invoke("go", t.config);
    await refused(flow.invoke(resume("yes"), t.config), "diverged");
    expect(t.fired).toEqual([1]);
  });

  test("a choice that is made in a task is the same on each replay", async () => {
    const t = thread();
    const choose = task("choose", varying(40, 55));
    const flow = t.flow(async () => {
      const price = await choose();
      return interrupt(`Pay ${price}?`) && t.fire(`pay ${price}`, { input: price });
    });
    await flow.invoke("go", t.config);
    expect(await flow.invoke(resume("yes"), t.config)).toBe("pay 40");
  });

  test.each([
    ["an answer", (_t) => interrupt("Send the receipt?"), resume("yes")],
    ["a recovery", (t) => t.failOnce(), null],
  ])("after a fallback has paid, %s does not go back to the first provider", async (_what, stop, input) => {
    const t = thread(impatient);
    const isDown = varying(true, false);
    const first = () => (isDown() ? Promise.reject(new RangeError("down")) : t.fired.push("first"));
    const pay = async () => {
      const didNotHappen = (error) => error instanceof RangeError;
      const log = await effect("first", first, { didNotHappen }).catch(() => t.fire("second"));
      stop(t);
      return { log };
    };
    const graph = t.guard(chain({ pay }));
    await graph.invoke({ amount: 1 }, t.config).catch(() => {});
    expect((await graph.invoke(input, t.config)).log).toEqual(["second"]);
    expect(t.fired).toEqual(["second"]);
  });

  test("an effect that did not happen, and led to nothing else, is tried again", async () => {
    const t = thread();
    const pay = async () => ({ log: await effect("pay", () => t.failOnce() ?? "paid", { didNotHappen: () => true }) });
    expect((await t.guard(chain({ pay: [pay, { retryPolicy }] })).invoke({}, t.config)).log).toEqual(["paid"]);
  });

  test.each([
    ["context", (account) => ({ context: { account } }), ({ context }) => context?.account],
    ["configurable", (account) => ({ configurable: { account } }), ({ configurable }) => configurable.account],
  ])("recovery finishes an approved call with that call's %s", async (_what, setting, read) => {
    const t = thread();
    const as = (account) => ({ ...setting(account), ...t.at(setting(account).configurable) });
    const pay = async (_state, runtime) => void (interrupt("Pay?") && (t.failOnce() ?? (await t.fire(read(runtime)))));
    const graph = t.guard(chain({ pay }));
    await graph.invoke({ amount: 1 }, as("ann"));
    await expect(graph.invoke(resume("yes"), as("ann"))).rejects.toThrow("once");
    await graph.invoke(null, as("sweeper"));
    expect(t.fired).toEqual(["ann"]);
  });

  test("a secret or a client in a call's context is not stored, and recovery asks for it", async () => {
    const t = thread();
    const context = { apiKey: "sk_live", bank: { charge: () => t.fire("pay") } };
    const graph = t.guard(
      chain({ pay: async (_state, run) => void (t.failOnce() ?? (await run.context.bank.charge())) }),
    );
    await expect(graph.invoke({ amount: 1 }, { ...t.config, context })).rejects.toThrow("once");
    expect((await t.store.read(t.id, [])).record).not.toContain("sk_live");
    await expect(graph.invoke(null, t.config)).rejects.toThrow("Give context.apiKey again");
    await graph.invoke(null, { ...t.config, context });
    expect(t.fired).toEqual(["pay"]);
  });
});
