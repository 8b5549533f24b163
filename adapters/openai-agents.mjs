// The OpenAI Agents SDK with a fake model. The steps are tools, and `pay` needs approval.
//
// The SDK stores nothing: it hands over a RunState when a run pauses or ends. This adapter keeps that in a file.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Agent, RunContext, Runner, RunState, tool, Usage } from "@openai/agents";
import { serve } from "rmc/adapter";
import { z } from "zod";
import { installedVersions } from "./support/versions.mjs";

const TOOLS = ["quote", "pay", "notify"];

/** Calls each tool in turn, going by the results in the conversation alone. It never uses the network. */
const model = {
  async getResponse({ input }) {
    const name = TOOLS[[input].flat().filter((item) => item.type === "function_call_result").length];
    const item = name
      ? { type: "function_call", callId: `call-${name}`, name, arguments: "{}" }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
    return { usage: new Usage(), output: [{ ...item, status: "completed" }] };
  },
};

function buildAgent({ invalid }, harness) {
  const step = (name, options) => tool({ name, description: name, parameters: z.object({}), ...options });
  const quote = step("quote", {
    outputSchema: z.object({ amount: z.number() }),
    async execute() {
      await harness.point("quote:enter");
      await harness.effect("quote");
      return { amount: invalid ?? 100 };
    },
  });
  const pay = step("pay", {
    needsApproval: () => harness.point("pay:enter").then(() => true),
    async execute(_input, { context }) {
      await harness.point("pay:answered");
      await harness.effect("pay", context.answer);
      return "paid";
    },
  });
  const notify = step("notify", {
    async execute(_input, { context }) {
      await harness.point("notify:enter");
      await harness.effect("notify", context.answer);
      return "notified";
    },
  });
  return new Agent({ name: "refund", model, tools: [quote, pay, notify] });
}

/** Runs the agent, and saves the state that it hands back under each name that applies. */
async function runAndSave(agent, input, { store }) {
  const { state, interruptions } = await new Runner({ tracingDisabled: true }).run(agent, input);
  const isParked = interruptions.length > 0;
  for (const name of isParked ? ["paused", "latest"] : ["latest"]) {
    const pending = join(store.dir, `pending-${process.pid}`);
    writeFileSync(pending, state.toString());
    renameSync(pending, join(store.dir, name));
  }
  return { status: isParked ? "parked" : "done" };
}

/** An operation on the state saved as `name`. The answer travels in the run's context. */
const fromSaved = (name, perform) => async (request, harness) => {
  const agent = buildAgent(request, harness);
  await harness.point("ready");
  const file = join(request.store.dir, name);
  if (!existsSync(file)) return { status: "refused", code: "missing", message: "No state was saved." };
  const context = new RunContext({ answer: request.answer });
  try {
    return await perform(
      agent,
      await RunState.fromStringWithContext(agent, readFileSync(file, "utf8"), context),
      request,
    );
  } catch (error) {
    if (!/serialized terminal state/.test(error.message)) throw error;
    return request.op === "recover" ? { status: "done" } : { status: "refused", message: error.message };
  }
};

function approve(agent, state, request) {
  for (const interruption of state.getInterruptions()) state.approve(interruption);
  return runAndSave(agent, state, request);
}

await serve({
  describe: ({ project }) => ({
    framework: "OpenAI Agents",
    versions: installedVersions(project, ["@openai/agents", "@openai/agents-core"]),
    store: "file",
    storage: "adapter",
    unsupported: { "crash-resend-input": "a run has no id, so input always starts a new one" },
    notes: ["The adapter saves the state when a run pauses or ends, and takes no lock."],
  }),
  async start(request, harness) {
    const agent = buildAgent(request, harness);
    await harness.point("ready");
    return runAndSave(agent, "Refund the order.", request).catch((error) => {
      if (error.error?.name !== "InvalidToolOutputError") throw error;
      return { status: "refused", code: "invalid", message: error.message };
    });
  },
  resume: fromSaved("latest", approve),
  fork: fromSaved("paused", approve),
  recover: fromSaved("latest", runAndSave),
  inspect: fromSaved("latest", (_agent, { history }) => {
    const quotes = history.filter(({ type, name }) => type === "function_call_result" && name === "quote");
    return { status: "inspected", amounts: quotes.map(({ output }) => JSON.parse(output.text).amount) };
  }),
});
