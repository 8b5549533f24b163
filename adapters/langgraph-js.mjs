// LangGraph.js with its own SQLite or Postgres saver.
import { Command } from "@langchain/langgraph";
import { serve } from "rmc/adapter";
import * as langgraph from "./support/langgraph.mjs";

/** An operation that `invoke` performs on the compiled graph. */
const operation = (invoke) => async (request, harness) => {
  const checkpointer = await langgraph.openSaver(request, harness);
  const graph = langgraph.buildGraph(request, harness).compile({ checkpointer });
  await harness.point("ready");
  return invoke(graph, langgraph.threadConfig(request), request).then(
    (output) => langgraph.resultOf(output, checkpointer, request),
    langgraph.refusalFor,
  );
};

const answer = (graph, config, request) => graph.invoke(new Command({ resume: request.answer }), config);

await serve({
  describe(request) {
    const common = langgraph.describe(request);
    return { ...common, settings: { ...common.settings, fork: ["resume", "replay"] } };
  },
  start: operation((graph, config) => graph.invoke(langgraph.input(), config)),
  resume: operation(answer),
  recover: operation((graph, config) => graph.invoke(null, config)),
  fork: operation(async (graph, config, request) => {
    if (request.settings.fork === "resume") return answer(graph, config, request);
    await graph.invoke(null, config);
    return answer(graph, langgraph.threadConfig({ ...request, address: null }), request);
  }),
  async inspect(request, harness) {
    const saver = await langgraph.openSaver(request, harness);
    await harness.point("ready");
    return langgraph.inspect(saver, request);
  },
});
