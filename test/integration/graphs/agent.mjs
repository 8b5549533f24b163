// For the benchmark: `createAgent` with one approved tool, 2 deliveries and 1 crash.
import { createAgent, humanInTheLoopMiddleware } from "langchain";
import { graphScenario } from "rmc/scenario/langgraph";
import { asksAbout, decide, refundTool, request, ScriptedModel } from "./parts.mjs";

export default graphScenario({
  build: ({ checkpointer, fire }) =>
    createAgent({
      model: new ScriptedModel([[7]]),
      tools: [refundTool((order) => fire("refund", { about: order }))],
      middleware: [humanInTheLoopMiddleware({ interruptOn: { refund: true } })],
      checkpointer,
    }),
  input: request,
  approve: decide("approve"),
  effects: { refund: { approvedBy: asksAbout } },
  deliveries: 2,
  crashes: 1,
});
