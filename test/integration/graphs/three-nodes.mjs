// For the benchmark: three nodes, one approval, 2 deliveries and 1 crash.
import { interrupt, StateGraph } from "@langchain/langgraph";
import { graphScenario } from "rmc/scenario/langgraph";
import { State } from "./parts.mjs";

export default graphScenario({
  build: ({ checkpointer, fire }) =>
    new StateGraph(State)
      .addNode("prepare", () => ({ log: ["prepared"] }))
      .addNode("approve", ({ order }) => ({ log: [interrupt({ order })] }))
      .addNode("pay", async ({ order }) => {
        await fire("pay", { about: order });
        return { log: ["paid"] };
      })
      .addEdge("__start__", "prepare")
      .addEdge("prepare", "approve")
      .addEdge("approve", "pay")
      .compile({ checkpointer }),
  input: { order: 7 },
  approve: "yes",
  effects: { pay: { approvedBy: (question, order) => question.order === order } },
  deliveries: 2,
  crashes: 1,
});
