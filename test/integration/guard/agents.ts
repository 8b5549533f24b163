// Agents whose model follows a script.

import { guardGraph } from "rmc/langgraph";
import { z } from "zod";
import "./support.ts";

export const langchain = await import("langchain");
export const { ToolNode } = await import("@langchain/langgraph/prebuilt");
const { BaseChatModel } = await import("@langchain/core/language_models/chat_models");

let calls = 0;

/** A model's request for tools, each given as a name and an amount. Every call has an id of its own. */
export const toolCalls = (...wanted) =>
  new langchain.AIMessage({
    content: wanted.length === 0 ? "done" : "",
    tool_calls: wanted.map(([name, amount]) => ({ id: `call_${++calls}`, name, args: { amount } })),
  });

/** Its nth reply in a thread asks for the tools in `script[n]`. */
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
    const replies = messages.filter(({ type }) => type === "ai").length;
    return { generations: [{ text: "", message: toolCalls(...(this.script[replies] ?? [])) }] };
  }
}

export const amountTool = (name, run) =>
  langchain.tool(({ amount }, config) => run(amount, config), {
    name,
    description: name,
    schema: z.object({ amount: z.number() }),
  });

/** A tool that knows nothing of the guard. */
export const payTool = (t, name = "pay") => amountTool(name, (amount) => t.fired.push(amount) && `paid ${amount}`);

export const bareAgent = (script, options) => langchain.createAgent({ model: new ScriptedModel(script), ...options });

export const agentOf = (t, script, options) =>
  guardGraph(bareAgent(script, { tools: [payTool(t)], checkpointer: t.checkpointer, ...options }));

export const say = (content = "Pay") => ({ messages: [{ role: "user", content }] });

export const repliesIn = ({ messages }) => messages.filter(({ type }) => type === "tool").map(({ content }) => content);
