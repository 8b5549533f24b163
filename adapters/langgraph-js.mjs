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

const DOCS = "https://docs.langchain.com/oss/javascript/langgraph";

const NEW_INPUT = {
  probes: ["crash-resend-input"],
  findings: ["repeated:quote", "reentered:quote"],
  says: "Plain input on an existing thread starts again from __start__. The call that recovers is invoke(null).",
  url: `${DOCS}/graph-api#input-to-invoke-or-stream`,
};

const REPLAY = {
  probes: ["stray-resume"],
  case: "addressed",
  findings: ["repeated:pay", "repeated:notify"],
  says: "Invoking with an earlier checkpoint_id runs the nodes after that checkpoint again.",
  url: `${DOCS}/checkpointers#replay`,
};

/** What a crash may lose under a durability mode other than sync. */
const lostWrites = (durability) => ({
  probes: ["crash-after-record", "crash-before-record", "crash-sweep"],
  findings: ["asked-again", ...["quote", "pay"].flatMap((step) => [`repeated:${step}`, `reentered:${step}`])],
  says: {
    async: 'Under "async", a checkpoint is written while the next step runs, and a crash can lose it.',
    exit: 'Under "exit", nothing is saved until the run pauses or ends, so a crash loses the steps in between.',
  }[durability],
  url: `${DOCS}/checkpointers#durability-modes`,
});

await serve({
  describe(request) {
    const common = langgraph.describe(request);
    const isSync = common.durability === "sync";
    return {
      ...common,
      settings: { ...common.settings, fork: ["resume", "replay"] },
      documented: [NEW_INPUT, REPLAY, ...(isSync ? [] : [lostWrites(common.durability)])],
      notes: [
        isSync && "LangGraph's own default durability is async. Probe that with --durability async.",
        request.settings.fork !== "replay" &&
          "fork sends its answer straight to the old checkpoint. --set fork=replay takes the documented route instead.",
      ].filter(Boolean),
    };
  },
  start: operation((graph, config) => graph.invoke(langgraph.input(), config)),
  resume: operation(answer),
  recover: operation((graph, config) => graph.invoke(null, config)),
  fork: operation(async (graph, config, request) => {
    if (request.settings.fork === "resume") return answer(graph, config, request);
    // The route that the documentation gives: replay until the node asks again, then answer the thread's new head.
    await graph.invoke(null, config);
    return answer(graph, langgraph.threadConfig({ ...request, address: null }), request);
  }),
  async inspect(request, harness) {
    const saver = await langgraph.openSaver(request, harness);
    await harness.point("ready");
    return langgraph.inspect(saver, request);
  },
});
