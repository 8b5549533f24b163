// A LangChain agent refunds an order once a person approves. The approval may arrive twice, as after a double click,
// and each arrival runs the tool. The guard lets only one of them through.
//
//   npm install langchain @langchain/core @langchain/langgraph zod
//   rmc explore examples/scenarios/refund-agent.ts
//   rmc explore examples/scenarios/refund-agent.ts --fault no-guard
//   rmc explore examples/scenarios/refund-agent.ts --fault no-approval
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, type BaseMessage, createAgent, type HITLRequest, humanInTheLoopMiddleware, tool } from "langchain";
import { family } from "rmc";
import { guardTools } from "rmc/langgraph";
import { graphScenario } from "rmc/scenario/langgraph";
import { z } from "zod";

/** A run is replayed many times, so the model's reply must be a function of its messages, and not of a counter. */
function replyTo(messages: BaseMessage[]): AIMessage {
  if (messages.at(-1)?.type === "tool") return new AIMessage("That is settled.");
  return new AIMessage({ content: "", tool_calls: [{ id: "call_1", name: "refund", args: { order: 7 } }] });
}

class ScriptedModel extends BaseChatModel {
  _llmType() {
    return "scripted";
  }
  override bindTools() {
    return this;
  }
  async _generate(messages: BaseMessage[]) {
    return { generations: [{ text: "", message: replyTo(messages) }] };
  }
}

const refundTool = (refund: (order: number) => Promise<void>) =>
  tool(
    async ({ order }) => {
      await refund(order);
      return `Refunded order ${order}.`;
    },
    { name: "refund", description: "Refunds an order.", schema: z.object({ order: z.number() }) },
  );

export default family({
  name: "refund-agent",
  params: { deliveries: 2 },
  about: { deliveries: { summary: "times that the person's answer may arrive", min: 1, max: 3 } },
  faults: {
    "no-guard": "The agent runs on a plain checkpointer",
    "no-approval": "The list of tools that need approval has the tool under an old name",
  },
  build: ({ params: { deliveries }, faults }) =>
    graphScenario({
      build: ({ checkpointer, fire }) =>
        createAgent({
          model: new ScriptedModel({}),
          tools: [refundTool((order) => fire("refund", { about: order }))],
          middleware: [
            humanInTheLoopMiddleware({
              interruptOn: faults["no-approval"] ? { issue_refund: true } : { refund: true },
            }),
            ...(faults["no-guard"] ? [] : [guardTools(["refund"])]),
          ],
          checkpointer,
        }),
      guard: !faults["no-guard"],
      input: { messages: [{ role: "user", content: "Refund order 7" }] },
      approve: { decisions: [{ type: "approve" }] },
      reject: { decisions: [{ type: "reject" }] },
      effects: {
        refund: {
          approvedBy: (question: HITLRequest, order) =>
            question.actionRequests.some(({ args }) => args.order === order),
        },
      },
      deliveries,
    }),
});
