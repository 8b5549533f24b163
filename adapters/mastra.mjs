// Mastra's default workflow engine on its libsql store.
import { join } from "node:path";
import { Mastra } from "@mastra/core/mastra";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { LibSQLStore } from "@mastra/libsql";
import { serve } from "rmc/adapter";
import { z } from "zod";
import { installedVersions } from "./support/versions.mjs";

const Quoted = z.object({ amount: z.number() });
const Answered = z.object({ answer: z.string() });

function buildWorkflow({ invalid }, harness) {
  const quote = createStep({
    id: "quote",
    inputSchema: z.object({}),
    outputSchema: Quoted,
    async execute() {
      await harness.point("quote:enter");
      await harness.effect("quote");
      return { amount: invalid ?? 100 };
    },
  });
  const pay = createStep({
    id: "pay",
    inputSchema: Quoted,
    resumeSchema: Answered,
    outputSchema: Answered,
    async execute({ resumeData, suspend }) {
      await harness.point("pay:enter");
      if (!resumeData) return suspend({});
      await harness.point("pay:answered");
      await harness.effect("pay", resumeData.answer);
      return resumeData;
    },
  });
  const notify = createStep({
    id: "notify",
    inputSchema: Answered,
    outputSchema: Answered,
    async execute({ inputData }) {
      await harness.point("notify:enter");
      await harness.effect("notify", inputData.answer);
      return inputData;
    },
  });
  const workflow = createWorkflow({ id: "refund", inputSchema: z.object({}), outputSchema: Answered });
  return workflow.then(quote).then(pay).then(notify).commit();
}

/** An operation on the workflow, once its store is open. */
const operation = (perform) => async (request, harness) => {
  const storage = new LibSQLStore({ id: "conform", url: `file:${join(request.store.dir, "mastra.db")}` });
  const mastra = new Mastra({ workflows: { refund: buildWorkflow(request, harness) }, storage, logger: false });
  await storage.init();
  await harness.point("ready");
  return perform(mastra.getWorkflow("refund"), request).catch(refusalFor);
};

/** An operation that makes one call on the run. */
const onRun = (call) =>
  operation(async (workflow, request) =>
    resultOf(await call(await workflow.createRun({ runId: request.run }), request)),
  );

function resultOf({ status, error }) {
  if (status === "success") return { status: "done" };
  if (status === "suspended") return { status: "parked" };
  if (/validation failed/i.test(error?.message)) return { status: "refused", code: "invalid", message: error.message };
  throw new Error(`The run ended as "${status}": ${error?.message}`);
}

function refusalFor(error) {
  const { id, message } = error;
  if (/RUN_OWNED|ALREADY_CLAIMED/.test(id)) return { status: "refused", code: "busy", message };
  if (/was not suspended/.test(message)) return { status: "refused", code: "answered", message };
  throw error;
}

await serve({
  describe({ project }) {
    const versions = installedVersions(project, ["@mastra/core", "@mastra/libsql"]);
    if (versions["@mastra/core"].startsWith("0.")) {
      const advice = "On Node.js 20, npm picks 0.x unless told: npm install @mastra/core@1 @mastra/libsql@1";
      return {
        status: "unsupported",
        message: `This adapter needs Mastra 1, not ${versions["@mastra/core"]}. ${advice}`,
      };
    }
    return {
      framework: "Mastra",
      versions,
      store: "libsql",
      storage: "framework",
      lease: Number(process.env.MASTRA_AGENT_THREAD_LEASE_TTL_MS) || 15_000,
      documented: [
        {
          probes: ["frozen-winner"],
          findings: ["repeated:pay", "repeated:notify"],
          says: "The lease is advisory and fences no writes, so recovery can repeat the work of a process that stalls.",
          url: "https://mastra.ai/docs/workflows/overview#restarting-active-workflow-runs",
        },
      ],
      notes: [
        "crash-resend-input calls start() again with the same run id. The call that recovers is restart().",
        "invalid-state returns a step output that breaks the step's outputSchema. It does not test setState.",
      ],
    };
  },
  start: onRun((run) => run.start({ inputData: {} })),
  resume: onRun((run, { answer }) => run.resume({ step: "pay", resumeData: { answer } })),
  fork: onRun(async (run, { answer }) => {
    // Going back to a step that has finished makes it ask again.
    await run.timeTravel({ step: "pay" });
    return run.resume({ step: "pay", resumeData: { answer } });
  }),
  recover: operation(async (workflow, { run: runId }) => {
    const stored = await workflow.getWorkflowRunById(runId);
    if (!stored) return { status: "refused", code: "missing", message: "The store has no such run." };
    // restart() is only for a run that was active.
    if (stored.status === "suspended") return { status: "parked" };
    return resultOf(await (await workflow.createRun({ runId })).restart());
  }),
  inspect: operation(async (workflow, { run }) => {
    const { steps = {} } = (await workflow.getWorkflowRunById(run)) ?? {};
    const values = Object.values(steps).flatMap(({ payload, output }) => [payload, output]);
    return { status: "inspected", amounts: values.map((value) => value?.amount ?? null) };
  }),
});
