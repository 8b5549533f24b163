// Graphs that go wrong on plain LangGraph.js. Each has what a scenario needs, and `byHand`, which drives the library in
// the order of the counterexample with no part of rmc. That gets `app` from counterexamples.test.ts.
import { Command, entrypoint, interrupt, Send, StateGraph, task } from "@langchain/langgraph";
import { createAgent, humanInTheLoopMiddleware } from "langchain";
import { chain, decide, refundTool, request, retryPolicy, ScriptedModel, State } from "./parts.mjs";

const resume = (value) => new Command({ resume: value });
const input = { order: 7 };
const byOrder = (question, order) => question.order === order;

/** `make` takes a node that pays, and gives a builder. */
const graph = (make, options) => ({
  input,
  approve: "yes",
  build: ({ checkpointer, fire }) =>
    make(async ({ order }) => (await fire("pay", { about: order })) ?? {}).compile({ checkpointer, ...options }),
});

const ask = ({ order }) => ({ log: [interrupt({ order })] });
const askThenPay = (pay) => chain({ ask, pay });
const askAndPay = (pay, order) => (interrupt({ order }) === "yes" ? pay({ order }) : {});

const twoAnswers = (first, answer) => async (app) => {
  await app.invoke(first);
  await Promise.all([app.invoke(resume(answer)), app.invoke(resume(answer))]);
};

async function crashWhilePaying(app) {
  await app.invoke(input);
  await app.crashAfterEffect(resume("yes"));
  await app.invoke(null);
}

const fanIn = (a, edges) => ({
  ...graph((pay) => {
    const idle = () => ({});
    const builder = new StateGraph(State).addNode({ a, b: idle, c: idle, pay }).addEdge("__start__", "a");
    for (const [from, to] of edges) builder.addEdge(from, to);
    return builder;
  }),
  fired: [7, 7],
  byHand: (app) => app.invoke(input),
});

// biome-ignore format: an edge is easier to read on one line
const fanIns = {
  "a goto beside a static edge": fanIn(() => new Command({ goto: "pay" }), [["a", "b"], ["b", "c"], ["c", "pay"]]),
  "two joins into one node": fanIn(() => ({}), [["__start__", "b"], ["b", "c"], [["a", "b"], "pay"], [["a", "c"], "pay"]]),
  "branches of uneven length": fanIn(() => ({}), [["__start__", "b"], ["b", "c"], ["a", "pay"], ["c", "pay"]]),
};

/** `fired` is what each effect was about, at the end of the counterexample. */
export const bugs = {
  ...fanIns,
  "an answer arrives twice at once": {
    ...graph(askThenPay),
    deliveries: 2,
    fired: [7, 7],
    byHand: twoAnswers(input, "yes"),
  },
  "a crash between the effect and its record": {
    ...graph(askThenPay),
    crashes: 1,
    fired: [7, 7],
    byHand: crashWhilePaying,
  },
  "the same within a subgraph": {
    ...graph((pay) => chain({ inner: askThenPay(pay).compile() })),
    crashes: 1,
    fired: [7, 7],
    byHand: crashWhilePaying,
  },
  "the same in a task that Send started": {
    ...graph((pay) =>
      chain({ ask })
        .addNode("pay", pay)
        .addConditionalEdges("ask", ({ order }) => [new Send("pay", { order })]),
    ),
    crashes: 1,
    fired: [7, 7],
    byHand: crashWhilePaying,
  },
  "the same in the functional API": {
    input,
    approve: "yes",
    build({ checkpointer, fire }) {
      const pay = task("pay", ({ order }) => fire("pay", { about: order }));
      return entrypoint({ name: "main", checkpointer }, async ({ order }) => askAndPay(pay, order));
    },
    crashes: 1,
    fired: [7, 7],
    byHand: crashWhilePaying,
  },
  "an effect before its node's question": {
    ...graph((pay) => chain({ both: (state) => pay(state).then(() => ask(state)) })),
    fired: [7, 7],
    byHand: (app) => app.invoke(input).then(() => app.invoke(resume("yes"))),
  },
  "the input arrives again": {
    ...graph((pay) => chain({ pay })),
    starts: 2,
    fired: [7, 7],
    byHand: (app) => Promise.all([app.invoke(input), app.invoke(input)]),
  },
  "a retry policy after a lost reply": {
    ...graph((pay) => chain({ pay }, { pay: { retryPolicy } })),
    failures: { pay: 1 },
    fired: [7, 7],
    byHand: (app) => app.loseReply(input),
  },
  "in a loop, a late copy of one answer approves the next question": {
    ...graph((pay) =>
      chain({ pay: async ({ order }) => ({ ...(await askAndPay(pay, order)), order: order + 1 }) }).addConditionalEdges(
        "pay",
        ({ order }) => (order < 9 ? "pay" : "__end__"),
      ),
    ),
    deliveries: 2,
    approvedBy: byOrder,
    fired: [7, 8],
    async byHand(app) {
      for (const message of [input, resume("yes"), resume("yes")]) await app.invoke(message);
    },
  },
  "a bare answer is taken by another of two parallel questions": {
    ...graph((pay) =>
      new StateGraph(State)
        .addNode({ one: () => askAndPay(pay, 7), other: () => askAndPay(pay, 8) })
        .addEdge("__start__", "one")
        .addEdge("__start__", "other"),
    ),
    approvedBy: byOrder,
    // The scenario stops at the first effect that nobody approved.
    found: [8],
    fired: [7, 8],
    byHand: (app) => app.invoke(input).then(() => app.invoke(resume("yes"))),
  },
  "recovery passes a static breakpoint": {
    ...graph((pay) => chain({ prepare: () => ({}), pay }), { interruptBefore: ["pay"] }),
    crashes: 1,
    approvedBy: (question) => question.before === "pay",
    fired: [7],
    byHand: (app) => app.invoke(input).then(() => app.invoke(null)),
  },
  "an agent's approval arrives twice at once": {
    input: request,
    approve: decide("approve"),
    build: ({ checkpointer, fire }) =>
      createAgent({
        model: new ScriptedModel([[7]]),
        tools: [refundTool((order) => fire("pay", { about: order }))],
        middleware: [humanInTheLoopMiddleware({ interruptOn: { refund: true } })],
        checkpointer,
      }),
    deliveries: 2,
    fired: [7, 7],
    byHand: twoAnswers(request, { decisions: [{ type: "approve" }] }),
  },
};
