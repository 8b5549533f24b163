// Agents from createAgent, and graphs with a ToolNode.
import { setTimeout as sleep } from "node:timers/promises";
import { resolveEffect } from "rmc/guard";
import { effect, effectKey, guardGraph, guardTools } from "rmc/langgraph";
import { describe, expect, test } from "vitest";
import { latch, refused, whenFree } from "../../unit/guard/support.ts";
import { agentOf, amountTool, bareAgent, langchain, payTool, repliesIn, say, ToolNode, toolCalls } from "./agents.ts";
import { CALLS, Command, chain, collect, interrupt, resume, useThreads } from "./graphs.ts";
import { KINDS, packages, useDatabases } from "./support.ts";

const databases = useDatabases();
const { humanInTheLoopMiddleware, toolRetryMiddleware, ToolMessage } = langchain;

const review = (interruptMode) => humanInTheLoopMiddleware({ interruptOn: { pay: true }, interruptMode });
const retry = () => toolRetryMiddleware({ initialDelayMs: 1, jitter: false });
const guarded = (options?) => guardTools(["pay"], options);
const ONE = [[["pay", 10]]];
const THREE = [[10, 20, 30].map((amount) => ["pay", amount])];
const approve = { type: "approve" };
const edit = (amount, field) => ({ type: "edit", [field]: { name: "pay", args: { amount } } });

describe.each(KINDS)("%s", (kind) => {
  const thread = useThreads(databases, kind);
  const stateOf = async (t, agent) => (await agent.graph.getState(t.config)).values;

  test.each([
    ...CALLS,
    ["streamEvents v2", (agent, input, config) => collect(agent.streamEvents(input, { ...config, version: "v2" }))],
    [
      "streamEvents v3",
      async (agent, input, config) => (await agent.streamEvents(input, { ...config, version: "v3" })).output,
    ],
    ["withConfig", (agent, input, config) => agent.withConfig(config).invoke(input)],
  ])("through %s, an approved tool runs once, whatever is delivered twice", async (_name, call) => {
    const t = thread();
    const agent = agentOf(t, ONE, { middleware: [review("batched"), guarded()] });
    await call(agent, say(), t.config);
    await refused(call(agent, say(), t.config), "duplicate");
    const [{ id }] = await t.questions(agent.graph);
    await call(agent, resume({ [id]: { decisions: [approve] } }), t.config);
    await refused(call(agent, resume({ [id]: { decisions: [approve] } }), t.config), "not-waiting");
    await refused(call(agent, say(), t.config), "duplicate");
    await call(agent, say("Thanks"), t.config);
    expect([t.fired, repliesIn(await stateOf(t, agent))]).toEqual([[10], ["paid 10"]]);
  });

  describe.each([
    ["first", (...others) => [guarded(), ...others]],
    ["last", (...others) => [...others, guarded()]],
  ])("with guardTools listed %s", (_place, beside) => {
    test.each(["v1", "v2"])(
      "parallel calls are approved, edited and rejected together, in a %s agent",
      async (version) => {
        const t = thread();
        const agent = agentOf(t, THREE, { middleware: beside(review("batched"), retry()), version });
        await agent.invoke(say(), t.config);
        await agent.invoke(resume({ decisions: [approve, edit(2, "editedAction"), { type: "reject" }] }), t.config);
        expect(t.fired.sort()).toEqual([10, 2]);
      },
    );

    test("parallel calls are approved, edited and rejected one at a time", async () => {
      const t = thread();
      const agent = agentOf(t, THREE, { middleware: beside(review("per_call")) });
      const asked = (await agent.invoke(say(), t.config)).__interrupt__;
      const decide = (amount, decision) =>
        agent.invoke(resume({ [asked.find(({ value }) => value.args.amount === amount).id]: decision }), t.config);
      await decide(20, edit(2, "edited_action"));
      await refused(decide(20, approve), "not-waiting");
      await decide(30, { type: "reject" });
      expect(repliesIn(await decide(10, approve))).toHaveLength(3);
      expect(t.fired).toEqual([2, 10]);
    });

    test("an edit that its schema rejects can be sent again, corrected", async () => {
      const t = thread();
      const agent = agentOf(t, ONE, { middleware: beside(review("per_call")) });
      await agent.invoke(say(), t.config);
      await expect(agent.invoke(resume(edit("5", "edited_action")), t.config)).rejects.toThrow(/expected number/);
      await agent.invoke(resume(edit(5, "edited_action")), t.config);
      expect(t.fired).toEqual([5]);
    });

    test("a doubt stops the thread, and reaches neither a retry nor the model", async () => {
      const t = thread();
      const tools = [amountTool("pay", () => t.fired.push(effectKey()) && Promise.reject(new Error("no reply")))];
      const agent = agentOf(t, ONE, { tools, middleware: beside(retry()) });
      for (const input of [say(), null, say("Try again")]) await refused(agent.invoke(input, t.config), "in-doubt");
      expect(repliesIn(await stateOf(t, agent))).toEqual([]);
      expect(await t.openEffects()).toMatchObject(t.fired.map((key) => ({ key, name: "pay" })));
      await resolveEffect(t.store, t.fired[0], { happened: true, result: "paid by hand" });
      expect(repliesIn(await agent.invoke(null, t.config))).toEqual(["paid by hand"]);
      expect(t.fired).toHaveLength(1);
    });

    test("an idempotent tool is retried under one key", async () => {
      const t = thread();
      const tools = [amountTool("pay", () => t.fired.push(effectKey()) && (t.failOnce() ?? "paid"))];
      const middleware = beside(retry()).map((each) =>
        each.name.startsWith("guardTools") ? guarded({ idempotentFor: "1h" }) : each,
      );
      expect(repliesIn(await agentOf(t, ONE, { tools, middleware }).invoke(say(), t.config))).toEqual(["paid"]);
      expect(t.fired).toEqual([t.fired[0], t.fired[0]]);
    });
  });

  test("a call that is edited in the state is shown again, and paid as edited", async () => {
    const t = thread();
    const agent = agentOf(t, ONE, { middleware: [review("batched"), guarded()] });
    const request = (await agent.invoke(say(), t.config)).messages.at(-1);
    request.tool_calls[0].args.amount = 7;
    await agent.updateState(t.config, { messages: [request] });
    const [{ id, value }] = (await agent.invoke(null, t.config)).__interrupt__;
    await agent.invoke(resume({ [id]: { decisions: [approve] } }), t.config);
    expect([value.actionRequests[0].args, t.fired]).toEqual([{ amount: 7 }, [7]]);
  });

  test("with once, a model that calls the tool again gets the first result", async () => {
    const t = thread();
    const agent = agentOf(t, [[...ONE[0], ...ONE[0]], ...ONE], {
      middleware: [guarded({ once: ({ amount }) => amount })],
    });
    const { messages } = await agent.invoke(say(), t.config);
    const calls = messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
    expect(messages.flatMap(({ tool_call_id = [] }) => tool_call_id)).toEqual(calls);
    expect([calls.length, t.fired]).toEqual([3, [10]]);
  });

  test("the model hears of bad arguments, of a decline, and of another tool's error", async () => {
    const t = thread();
    const tools = [
      amountTool("pay", () => Promise.reject(new RangeError("declined"))),
      amountTool("search", () => Promise.reject(new Error("offline"))),
    ];
    const middleware = [guarded({ didNotHappen: (error) => error instanceof RangeError })];
    const agent = agentOf(t, [[["pay", "ten"]], ...ONE, [["search", 1]]], { tools, middleware });
    expect(repliesIn(await agent.invoke(say(), t.config))).toEqual(
      [/expected number/, /declined/, /offline/].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test("a doubt stops the thread when guardTools is the only middleware", async () => {
    const t = thread();
    const tools = [amountTool("pay", () => t.fired.push("pay") && Promise.reject(new Error("no reply")))];
    await refused(agentOf(t, [...ONE, ...ONE], { tools, middleware: [guarded()] }).invoke(say(), t.config), "in-doubt");
    expect(t.fired).toEqual(["pay"]);
  });

  test("a tool that is running when its call is aborted is recorded, and not run again", async () => {
    const t = thread();
    const stop = new AbortController();
    const tools = [amountTool("pay", (amount) => t.fired.push(amount) && sleep(30, stop.abort() ?? "paid"))];
    const agent = agentOf(t, ONE, { tools, middleware: [guarded()] });
    await expect(agent.invoke(say(), { ...t.config, signal: stop.signal })).rejects.toThrow(/abort/i);
    expect(repliesIn(await whenFree(() => agent.invoke(null, t.config)))).toEqual(["paid"]);
    expect(t.fired).toEqual([10]);
  });

  test("a tool's Command is recorded, and carried out", async () => {
    const t = thread();
    const reply = (_amount, { toolCall }) =>
      new Command({ update: { messages: [new ToolMessage({ content: "paid", tool_call_id: toolCall.id })] } });
    const agent = agentOf(t, ONE, { tools: [amountTool("pay", reply)], middleware: [guarded()] });
    expect(repliesIn(await agent.invoke(say(), t.config))).toEqual(["paid"]);
  });

  test("an effect in a tool that middleware retries is replayed", async () => {
    const t = thread();
    const tools = [amountTool("pay", async () => (await t.flaky("pay")()).log)];
    expect(repliesIn(await agentOf(t, ONE, { tools, middleware: [retry()] }).invoke(say(), t.config))).toEqual(["pay"]);
    expect(t.fired).toEqual(["pay"]);
  });

  test("a store that fails during a replay does not reach the model as the tool's error", async () => {
    const t = thread();
    const { read } = t.store;
    const pay = async () => {
      t.store.read = () => Promise.reject(new Error("no route"));
      return t.fire("pay").finally(() => Object.assign(t.store, { read }));
    };
    const agent = agentOf(t, [...ONE, ...ONE], { tools: [amountTool("pay", pay)] });
    await refused(agent.invoke(say(), t.config), "store-unavailable");
    expect([t.fired, repliesIn(await stateOf(t, agent))]).toEqual([[], []]);
  });

  test("an agent that another agent's tool calls has its tools approved and guarded", async () => {
    const t = thread();
    const clerk = bareAgent(ONE, { tools: [payTool(t)], middleware: [review("batched"), guarded()] });
    const delegate = async () => repliesIn(await clerk.invoke(say())).join();
    const agent = agentOf(t, [[["clerk", 1]]], { tools: [amountTool("clerk", delegate)] });
    await agent.invoke(say(), t.config);
    expect(repliesIn(await agent.invoke(resume({ decisions: [approve] }), t.config))).toEqual(["paid 10"]);
    expect(t.fired).toEqual([10]);
  });

  test("a misspelt tool, an agent that is not guarded and a stray effectKey are refused", async () => {
    const t = thread();
    expect(() => agentOf(t, ONE, { middleware: [guardTools(["pya"])] })).toThrow(/pya/);
    const options = { tools: [payTool(t)], middleware: [guarded()] };
    for (const checkpointer of [undefined, t.saver, t.checkpointer])
      await refused(bareAgent(ONE, { ...options, checkpointer }).invoke(say(), t.config), "unguarded");
    expect(() => guardGraph(bareAgent(ONE, options))).toThrow(/guardSaver/);
    expect(effectKey).toThrow(/outside an effect/);
    expect(t.fired).toEqual([]);
  });

  describe("in a ToolNode", () => {
    const graphOf = (t, pay) =>
      t.guard(
        chain(
          { model: () => ({ messages: toolCalls(...THREE[0]) }), tools: new ToolNode([amountTool("pay", pay)]) },
          packages.langgraph.MessagesAnnotation,
        ),
      );
    const charge = (t, amount, fn = () => `paid ${amount}`) =>
      effect("charge", () => t.fired.push(amount) && fn(), { input: amount });

    test("parallel calls may share a name, and each keeps its result in whatever order they come", async () => {
      const t = thread();
      const [all, stop] = [latch(), new AbortController()];
      const graph = graphOf(t, async (amount) => {
        await sleep(stop.signal.aborted ? 40 - amount : amount);
        const reply = await charge(t, amount);
        if (t.fired.length === 3) all.open();
        return stop.signal.aborted ? reply : new Promise(() => {});
      });
      all.opened.then(() => stop.abort());
      await expect(graph.invoke(say(), { ...t.config, signal: stop.signal })).rejects.toThrow(/abort/i);
      expect(repliesIn(await whenFree(() => graph.invoke(null, t.config)))).toEqual(["paid 10", "paid 20", "paid 30"]);
      expect(t.fired.sort()).toEqual([10, 20, 30]);
    });

    test("one call's doubt does not become a message, and the others finish once it is resolved", async () => {
      const t = thread();
      const graph = graphOf(t, (amount) => charge(t, amount, amount === 20 ? t.failOnce : undefined));
      await refused(graph.invoke(say(), t.config), "in-doubt");
      await resolveEffect(t.store, (await t.openEffects())[0].key, { happened: true, result: "paid 20" });
      expect(repliesIn(await graph.invoke(null, t.config))).toEqual(["paid 10", "paid 20", "paid 30"]);
      expect(t.fired.sort()).toEqual([10, 20, 30]);
    });

    test.each([
      ["each call asks", 0, 3],
      ["only one call asks", 25, 1],
    ])("when %s, each payment is made once, after its own answer", async (_who, limit, questions) => {
      const t = thread();
      const graph = graphOf(t, (amount) => (amount < limit || interrupt(amount) === "yes" ? charge(t, amount) : "no"));
      let state = await graph.invoke(say(), t.config);
      for (let asked = 0; asked < questions; asked++) {
        const [{ id, value }] = state.__interrupt__;
        expect(t.fired).not.toContain(value);
        state = await graph.invoke(resume({ [id]: value === 20 ? "no" : "yes" }), t.config);
      }
      const paid = limit === 0 ? [10, 30] : [10, 20, 30];
      expect([t.fired.sort(), repliesIn(state).length]).toEqual([paid, 3]);
    });
  });
});
