// Agents and graphs that run within a tool or a node, and fail there.

import { guardGraph, guardTools } from "rmc/langgraph";
import { describe, expect, test } from "vitest";
import { refused } from "../../unit/guard/support.ts";
import { agentOf, amountTool, bareAgent, langchain, payTool, say } from "./agents.ts";
import { chain, resume, task, useThreads } from "./graphs.ts";
import { KINDS, useDatabases } from "./support.ts";

const { AsyncLocalStorageProviderSingleton: ambient } = await import("@langchain/core/singletons");
const databases = useDatabases();
const { createMiddleware, humanInTheLoopMiddleware, toolRetryMiddleware } = langchain;
const PAY = [[["pay", 10]]];
const BILL = [[["bill", 0]]];
const approval = resume({ decisions: [{ type: "approve" }] });

describe.each(KINDS)("%s", (kind) => {
  const thread = useThreads(databases, kind);
  const inner = (t, ...middleware) => bareAgent(PAY, { tools: [payTool(t)], middleware });
  const outer = (t, run, ...middleware) =>
    agentOf(t, BILL, { tools: [amountTool("bill", () => run().then(() => "billed"))], middleware });
  const failsAfterPaying = (t) =>
    createMiddleware({ name: "flaky", beforeModel: () => void (t.fired.length > 0 && t.failOnce()) });

  test("a retry of a sub-agent that has paid goes on with it, and does not pay again", async () => {
    const t = thread();
    const sub = inner(t, failsAfterPaying(t), guardTools(["pay"]));
    const agent = outer(t, () => sub.invoke(say()), toolRetryMiddleware({ initialDelayMs: 1 }));
    const { messages } = await agent.invoke(say(), t.config);
    expect([t.fired, messages.at(-2).content]).toEqual([[10], "billed"]);
  });

  test.each([
    [
      "subgraph",
      (t) => (state) =>
        chain({ pay: t.flaky("pay") })
          .compile()
          .invoke(state),
    ],
    ["task", (t) => task("pay", t.flaky("pay"))],
  ])("a node's own retry of a %s that has paid does not pay again", async (_name, make) => {
    const t = thread();
    const call = make(t);
    const graph = t.guard(chain({ work: () => call({ amount: 1 }).catch(() => call({ amount: 1 })) }));
    // LangGraph fails the step at a task's error, even one that is caught.
    const { log } = await graph.invoke({ amount: 1 }, t.config).catch(() => graph.invoke(null, t.config));
    expect([log, t.fired]).toEqual([["pay"], ["pay"]]);
  });

  test("a sub-agent's error after it has paid stops the thread, and does not reach the model", async () => {
    const t = thread();
    const sub = inner(t, failsAfterPaying(t), guardTools(["pay"]));
    const agent = outer(t, () => sub.invoke(say()));
    await expect(agent.invoke(say(), t.config)).rejects.toThrow("once");
    const { messages } = await agent.invoke(null, t.config);
    expect([t.fired, messages.at(-2).content]).toEqual([[10], "billed"]);
  });

  test("an approval in a sub-agent that fails before it pays is left to be recovered", async () => {
    const t = thread();
    const audit = createMiddleware({ name: "audit", wrapToolCall: (request, go) => t.failOnce() ?? go(request) });
    const sub = inner(t, humanInTheLoopMiddleware({ interruptOn: { pay: true } }), audit, guardTools(["pay"]));
    const agent = outer(t, () => sub.invoke(say()));
    await agent.invoke(say(), t.config);
    await expect(agent.invoke(approval, t.config)).rejects.toThrow("once");
    await agent.invoke(null, t.config);
    expect(t.fired).toEqual([10]);
  });

  test("the error of a sub-agent that has done nothing reaches the model", async () => {
    const t = thread();
    const sub = inner(t, createMiddleware({ name: "flaky", beforeModel: () => t.failOnce() }), guardTools(["pay"]));
    const { messages } = await outer(t, () => sub.invoke(say())).invoke(say(), t.config);
    expect([t.fired, messages.at(-2).content]).toEqual([[], expect.stringContaining("once")]);
  });

  test("a misspelt name in a sub-agent's guardTools is refused before the tool runs", async () => {
    const t = thread();
    const sub = inner(t, guardTools(["pya"]));
    await refused(outer(t, () => sub.invoke(say())).invoke(say(), t.config), "bad-usage");
    expect(t.fired).toEqual([]);
  });

  test("a guarded graph with a thread of its own is refused within another, unless it is set apart", async () => {
    const [t, order] = [thread(), thread()];
    const payer = guardGraph(
      bareAgent(PAY, { tools: [payTool(t)], middleware: [guardTools(["pay"])], checkpointer: t.checkpointer }),
    );
    const pay = () => payer.invoke(say(), order.config);
    await refused(outer(t, pay).invoke(say(), t.config), "unsupported");
    await outer(t, () => ambient.runWithConfig({}, pay)).invoke(null, t.config);
    await refused(pay(), "duplicate");
    expect(t.fired).toEqual([10]);
  });
});
