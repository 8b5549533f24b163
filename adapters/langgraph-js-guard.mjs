// LangGraph.js under rmc's guard, whose store is in the saver's own database.
import { Command } from "@langchain/langgraph";
import { serve } from "rmc/adapter";
import { GuardError, listEffects, postgresStore, resolveEffect, sqliteStore } from "rmc/guard";
import { effect, guardGraph, guardSaver } from "rmc/langgraph";
import * as langgraph from "./support/langgraph.mjs";

async function open(request, harness) {
  const saver = await langgraph.openSaver(request, harness);
  const store = request.store.postgres ? postgresStore(saver.pool) : sqliteStore(saver.db);
  return { store, checkpointer: guardSaver(saver, { store, lease: request.leaseMs, validate: langgraph.State }) };
}

/** An operation that `invoke` performs on the guarded graph. No effect is declared idempotent. */
const operation = (invoke) => async (request, harness) => {
  const { store, checkpointer } = await open(request, harness);
  const fire = (step, value) =>
    effect(step, async () => {
      await harness.point(`${step}:firing`);
      await harness.effect(step, value);
    });
  const graph = guardGraph(langgraph.buildGraph(request, harness, fire).compile({ checkpointer }));
  await harness.point("ready");
  return invoke(graph, langgraph.threadConfig(request), request).then(
    (output) => langgraph.resultOf(output, checkpointer, request),
    (error) => refusalFor(error, store),
  );
};

/** The codes by which the guard declines a call. Any other means that something broke. */
const REFUSALS = ["busy", "lease-lost", "already-answered", "not-waiting", "duplicate", "unfinished", "invalid-state"];

async function refusalFor(error, store) {
  if (!(error instanceof GuardError)) return langgraph.refusalFor(error);
  if (REFUSALS.includes(error.code)) return { status: "refused", code: error.code, message: error.message };
  if (error.code !== "in-doubt") throw error;
  const { name } = (await listEffects(store)).find(({ key }) => key === error.key);
  return { status: "in-doubt", step: name };
}

const answer = (graph, config, request) => graph.invoke(new Command({ resume: request.answer }), config);

await serve({
  describe: (request) => ({
    ...langgraph.describe(request),
    framework: "LangGraph.js with rmc's guard",
    // The guard refuses to run under "exit".
    settings: { ...langgraph.SETTINGS, durability: ["sync", "async"] },
    lease: "adjustable",
    namedForks: true,
  }),
  start: operation((graph, config) => graph.invoke(langgraph.input(), config)),
  resume: operation(answer),
  recover: operation((graph, config) => graph.invoke(null, config)),
  fork: operation((graph, config, request) =>
    answer(graph, { ...config, configurable: { ...config.configurable, fork_id: request.branch } }, request),
  ),
  async resolve(request, harness) {
    const { store } = await open(request, harness);
    await harness.point("ready");
    const { key } = (await listEffects(store)).find(({ run, name }) => run === request.run && name === request.step);
    await resolveEffect(store, key, { happened: request.fired });
    return { status: "resolved" };
  },
  async inspect(request, harness) {
    const { checkpointer } = await open(request, harness);
    await harness.point("ready");
    return langgraph.inspect(checkpointer, request);
  },
});
