// The probe workflow on LangGraph.js, apart from how it is invoked. The stock and the guarded adapter share it.
import { join } from "node:path";
import { Annotation, END, interrupt, START, StateGraph } from "@langchain/langgraph";
import { z } from "zod";
import { installedVersions, requirePackage } from "./versions.mjs";

/** The state's schema. `amount` sits in an object so that a step can also change it in place. */
export const State = z.object({
  order: z.object({ amount: z.number() }),
  answer: z.string().optional(),
});

export const input = () => ({ order: { amount: 0 } });

export const SETTINGS = {
  durability: ["sync", "async", "exit"],
  schema: ["zod", "annotation"],
  update: ["returned", "in-place"],
};

/** The graph, not yet compiled. `fire(step, value, config)` fires an effect; a guard can wrap it. */
export function buildGraph({ settings, invalid }, harness, fire = (step, value) => harness.effect(step, value)) {
  const schema = settings.schema === "zod" ? State : Annotation.Root({ order: Annotation(), answer: Annotation() });
  return new StateGraph(schema)
    .addNode("quote", async (state, config) => {
      await harness.point("quote:enter");
      await fire("quote", undefined, config);
      if (!invalid || settings.update === "returned") return { order: { amount: invalid ?? 100 } };
      state.order.amount = invalid;
      return {};
    })
    .addNode("pay", async (_state, config) => {
      await harness.point("pay:enter");
      const answer = interrupt("Pay?");
      await harness.point("pay:answered");
      await fire("pay", answer, config);
      return { answer };
    })
    .addNode("notify", async ({ answer }, config) => {
      await harness.point("notify:enter");
      await fire("notify", answer, config);
      return {};
    })
    .addEdge(START, "quote")
    .addEdge("quote", "pay")
    .addEdge("pay", "notify")
    .addEdge("notify", END);
}

const saverPackage = ({ postgres }) => `@langchain/langgraph-checkpoint-${postgres ? "postgres" : "sqlite"}`;

/** LangGraph's own saver on the case's store, set up and due to be closed. */
export async function openSaver({ store }, harness) {
  if (store.postgres) {
    const { PostgresSaver } = await import("@langchain/langgraph-checkpoint-postgres");
    const saver = PostgresSaver.fromConnString(store.postgres);
    harness.defer(() => saver.end());
    await saver.setup();
    return saver;
  }
  const { SqliteSaver } = await import("@langchain/langgraph-checkpoint-sqlite");
  const saver = SqliteSaver.fromConnString(join(store.dir, "checkpoints.db"));
  harness.defer(() => saver.db.close());
  saver.setup();
  return saver;
}

/** The config that names the run's thread, and one of its checkpoints if `address` is given. */
export function threadConfig({ run, address, settings }) {
  return {
    configurable: { thread_id: run, ...(address && { checkpoint_id: address }) },
    durability: settings.durability,
  };
}

/** What the output of `invoke` means to the harness. */
export async function resultOf(output, saver, { run }) {
  if (!output?.__interrupt__?.length) return { status: "done" };
  const { checkpoint } = await saver.getTuple({ configurable: { thread_id: run } });
  return { status: "parked", address: checkpoint.id };
}

/** The result for an error that LangGraph throws on purpose. Any other is thrown on. */
export function refusalFor(error) {
  if (error?.name === "EmptyInputError") return { status: "refused", code: "missing", message: error.message };
  if (!/ZodError|InvalidUpdateError/.test(error?.name)) throw error;
  return { status: "refused", code: "invalid", message: error.issues?.[0]?.message ?? error.message };
}

/** The answer to `inspect`. */
export async function inspect(saver, { run }) {
  const amounts = [];
  for await (const { checkpoint, pendingWrites = [] } of saver.list({ configurable: { thread_id: run } })) {
    const written = pendingWrites.filter(([, channel]) => channel === "order").map(([, , order]) => order);
    amounts.push(...[checkpoint.channel_values.order, ...written].map((order) => order?.amount ?? null));
  }
  return { status: "inspected", amounts };
}

/** The part of the answer to `describe` that does not depend on how the graph is invoked. */
export function describe({ project, store, settings }) {
  requirePackage(project, saverPackage(store));
  const packages = ["@langchain/langgraph", "@langchain/langgraph-checkpoint", saverPackage(store), "@langchain/core"];
  return {
    framework: "LangGraph.js",
    versions: installedVersions(project, packages),
    store: store.postgres ? "postgres" : "sqlite",
    storage: "framework",
    settings: SETTINGS,
    durability: settings.durability ?? SETTINGS.durability[0],
  };
}
