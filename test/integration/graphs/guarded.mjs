// Graphs of every shape that the guard supports, each with its effects under the guard. `rmc explore` takes this file.
import { Command, entrypoint, interrupt, MessagesAnnotation, Send, StateGraph, task } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { createAgent, humanInTheLoopMiddleware, toolRetryMiddleware } from "langchain";
import { family } from "rmc";
import { effect, effectKey, guardTools } from "rmc/langgraph";
import { graphScenario } from "rmc/scenario/langgraph";
import { asksAbout, chain, decide, refundTool, request, retryPolicy, ScriptedModel, State } from "./parts.mjs";

const isYes = (order) => interrupt({ order }) === "yes";

/** Each takes `pay(order)`, which is the effect, and gives a builder. */
const builders = {
  nodes: (pay) =>
    chain({ ask: ({ order }) => ({ log: [isYes(order)] }), pay: ({ order, log }) => (log[0] ? pay(order) : {}) }),
  "one-node": (pay) => chain({ pay: ({ order }) => (isYes(order) ? pay(order) : {}) }),
  "two-questions": (pay) =>
    chain({
      async pay({ order }) {
        for (const each of [order, order + 1]) if (isYes(each)) await pay(each);
        return {};
      },
    }),
  parallel: (pay) =>
    new StateGraph(State)
      .addNode("one", ({ order }) => (isYes(order) ? pay(order) : {}))
      .addNode("other", ({ order }) => (isYes(order + 1) ? pay(order + 1) : {}))
      .addEdge("__start__", "one")
      .addEdge("__start__", "other"),
  send: (pay) =>
    chain({ ask: () => ({ log: [interrupt({ all: true }) === "yes"] }) })
      .addNode("pay", ({ order }) => pay(order))
      .addConditionalEdges("ask", ({ log }) =>
        log[0] ? [7, 8].map((order) => new Send("pay", { order })) : "__end__",
      ),
  loop: (pay) =>
    chain({
      pay: async ({ order }) => ({ ...(isYes(order) && (await pay(order))), order: order + 1 }),
    }).addConditionalEdges("pay", ({ order }) => (order < 9 ? "pay" : "__end__")),
  subgraph: (pay) => chain({ inner: builders.nodes(pay).compile(), after: () => ({}) }),
  "subgraph-two-questions": (pay) =>
    chain({
      inner: chain({
        first: ({ order }) => ({ log: [isYes(order)] }),
        second: ({ order }) => (isYes(order + 1) ? pay(order + 1) : {}),
      }).compile(),
    }),
  "called-subgraph"(pay) {
    const inner = builders["one-node"](pay).compile();
    return chain(
      { outer: async ({ order }) => ({ log: (await inner.invoke({ order })).log }) },
      { outer: { retryPolicy } },
    );
  },
  "parent-command"(pay) {
    const leave = async ({ order }) =>
      new Command({ graph: Command.PARENT, goto: "after", update: isYes(order) ? await pay(order) : {} });
    return chain({ inner: chain({ leave }).compile() }, { inner: { ends: ["after"] } }).addNode("after", () => ({}));
  },
  retry: (pay) => chain({ pay: ({ order }) => (isYes(order) ? pay(order) : {}) }, { pay: { retryPolicy } }),
  timeout: (pay) =>
    chain({ pay: ({ order }) => (isYes(order) ? pay(order) : {}) }, { pay: { retryPolicy, timeout: 5000 } }),
  // A fallback that pays another way must not run beside a payment that may have happened.
  handler: (pay) =>
    chain(
      { pay: ({ order }) => (isYes(order) ? pay(order) : {}) },
      { pay: { errorHandler: ({ order }) => pay(order, "fallback") } },
    ),
  "timeout-handler": (pay) =>
    chain(
      { pay: ({ order }) => (isYes(order) ? pay(order) : {}) },
      { pay: { timeout: 5000, errorHandler: ({ order }) => pay(order, "fallback") } },
    ),
  caught: (pay) => chain({ pay: ({ order }) => (isYes(order) ? pay(order).catch(() => pay(order, "fallback")) : {}) }),
};

const plain = { input: { order: 7 }, approve: "yes", reject: "no" };
const byOrder = (question, order) => question.all === true || question.order === order;
const reviewed = { input: request, approve: decide("approve"), reject: decide("reject"), approvedBy: asksAbout };

const agent = (orders, more = []) => ({
  ...reviewed,
  build: ({ checkpointer, fire, options }) =>
    createAgent({
      model: new ScriptedModel([orders]),
      tools: [refundTool((order) => fire(order, options && effectKey()))],
      middleware: [
        humanInTheLoopMiddleware({ interruptOn: { refund: true } }),
        ...more,
        guardTools(["refund"], options),
      ],
      checkpointer,
    }),
});

const breakpoint = (where) => ({
  input: { order: 7 },
  approve: true,
  reject: false,
  approvedBy: (question) => question.before === "pay",
  build: ({ checkpointer, pay }) =>
    chain({ prepare: () => ({}), pay: ({ order }) => pay(order) }).compile({ checkpointer, ...where }),
});

export const shapes = {
  ...Object.fromEntries(
    Object.entries(builders).map(([name, builder]) => [
      name,
      { ...plain, approvedBy: byOrder, build: ({ checkpointer, pay }) => builder(pay).compile({ checkpointer }) },
    ]),
  ),
  tasks: {
    ...plain,
    approvedBy: byOrder,
    build({ checkpointer, pay }) {
      const payTask = task({ name: "pay", retry: retryPolicy }, (order) => pay(order));
      return entrypoint({ name: "main", checkpointer }, async () =>
        interrupt({ all: true }) === "yes" ? Promise.all([payTask(7), payTask(8)]) : [],
      );
    },
  },
  "task-then-question": {
    ...plain,
    build({ checkpointer, pay }) {
      const payTask = task("pay", (order) => pay(order));
      return entrypoint({ name: "main", checkpointer }, async ({ order }) => [
        await payTask(order),
        isYes(order) && (await payTask(order + 1)),
      ]);
    },
  },
  "tool-node": {
    input: request,
    build({ checkpointer, pay }) {
      const model = new ScriptedModel([[7, 8]]);
      return new StateGraph(MessagesAnnotation)
        .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
        .addNode("tools", new ToolNode([refundTool(pay)]))
        .addEdge("__start__", "model")
        .addConditionalEdges("model", toolsCondition)
        .addEdge("tools", "model")
        .compile({ checkpointer });
    },
  },
  agent: agent([7]),
  "agent-two-calls": agent([7, 8]),
  "agent-tool-retry": agent([7], [toolRetryMiddleware({ maxRetries: 1, initialDelayMs: 100, jitter: false })]),
  "breakpoint-before": breakpoint({ interruptBefore: ["pay"] }),
  "breakpoint-after": breakpoint({ interruptAfter: ["prepare"] }),
  "breakpoint-inside": {
    ...breakpoint(),
    build: ({ checkpointer, pay }) =>
      chain({
        inner: chain({ prepare: () => ({}), pay: ({ order }) => pay(order) }).compile({ interruptBefore: ["pay"] }),
      }).compile({ checkpointer }),
  },
};

export default family({
  name: "guarded",
  params: {
    shape: "nodes",
    starts: 1,
    deliveries: 1,
    crashes: 0,
    failures: 0,
    keyed: false,
    rejects: false,
    durability: "sync",
    answerBy: "id",
  },
  about: { shape: { choices: Object.keys(shapes) } },
  build({ params: { shape, failures, keyed, rejects, ...bounds } }) {
    const { build, approvedBy, reject, ...rest } = shapes[shape];
    const options = keyed ? { idempotentFor: "24h" } : undefined;
    return graphScenario({
      ...rest,
      ...bounds,
      reject: rejects ? reject : undefined,
      guard: true,
      effects: { pay: { approvedBy } },
      failures: failures > 0 ? { pay: failures } : {},
      build(parts) {
        const fire = (order, key) => parts.fire("pay", { about: order, key });
        const pay = async (order, name = "pay") => {
          await effect(`${name}:${order}`, (key) => fire(order, options && key), { input: order, ...options });
          return { log: [`paid ${order}`] };
        };
        return build({ ...parts, fire, pay, options });
      },
    });
  },
});
