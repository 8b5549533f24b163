// What the graphs in this folder are made of.
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { Annotation, StateGraph } from "@langchain/langgraph";
import { AIMessage, tool } from "langchain";
import { z } from "zod";

export const State = Annotation.Root({
  order: Annotation(),
  log: Annotation({ reducer: (log, more) => log.concat(more), default: () => [] }),
});

/** Its nth reply in a thread asks to refund the orders in `script[n]`. Its messages get LangChain's own ids. */
export class ScriptedModel extends BaseChatModel {
  constructor(script) {
    super({});
    this.script = script;
  }
  _llmType() {
    return "scripted";
  }
  bindTools() {
    return this;
  }
  async _generate(messages) {
    const turn = messages.filter(({ type }) => type === "ai").length;
    const tool_calls = (this.script[turn] ?? []).map((order) => ({
      id: `call_${turn}_${order}`,
      name: "refund",
      args: { order },
    }));
    return {
      generations: [{ text: "", message: new AIMessage({ content: tool_calls.length ? "" : "Done.", tool_calls }) }],
    };
  }
}

export const refundTool = (refund) =>
  tool(
    async ({ order }) => {
      await refund(order);
      return `Refunded ${order}.`;
    },
    { name: "refund", description: "Refunds an order.", schema: z.object({ order: z.number() }) },
  );

export const request = { messages: [{ role: "user", content: "Refund order 7" }] };

export const decide = (type) => (question) => ({ decisions: question.actionRequests.map(() => ({ type })) });

export const asksAbout = (question, order) => question.actionRequests.some(({ args }) => args.order === order);

/** A builder whose nodes run one after another. */
export function chain(nodes, options = {}) {
  const builder = new StateGraph(State);
  let last = "__start__";
  for (const [name, node] of Object.entries(nodes)) {
    builder.addNode(name, node, options[name]).addEdge(last, name);
    last = name;
  }
  return builder;
}

export const retryPolicy = { maxAttempts: 2, initialInterval: 100, jitter: false, logWarning: false };
