// DBOS Transact on Postgres, set up as its documentation asks for several servers: no two live executors share an id.
//
// A DBOS run waits inside a live process, and here every process ends. So `start` and `recover` run as the executor
// KEEPER, which leaves a waiting run pending when it exits. The others have ids of their own and take over KEEPER's runs.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { DBOS } from "@dbos-inc/dbos-sdk";
import pg from "pg";
import { serve } from "rmc/adapter";
import { installedVersions } from "./support/versions.mjs";

const SDK = "@dbos-inc/dbos-sdk";
const KEEPER = "keeper";

/** The number of `recv` among the workflow's steps. A fork keeps those before it. */
const RECV_STEP = 2;

const ZOMBIE = {
  findings: ["repeated:pay", "consumed-twice"],
  says: "If an executor is wrongly taken for dead, its step can run on two executors: steps are at-least-once.",
  url: "https://docs.dbos.dev/explanations/concurrent-executions",
};

/** The running executor. DBOS Conductor recovers runs through it, but the package does not export it. */
function executor({ project }) {
  const require = createRequire(join(project, "package.json"));
  return require(join(dirname(require.resolve(SDK)), "dbos-executor.js")).DBOSExecutor.globalInstance;
}

/** `here.state` follows what the workflow's code is doing in this process. */
function registerWorkflow(request, harness, here) {
  const step = (name, body) => DBOS.runStep(body, { name });
  async function refund() {
    await step("quote", async () => {
      await harness.point("quote:enter");
      await harness.effect("quote");
      return { amount: 100 };
    });
    await step("ask", () => harness.point("pay:enter"));
    here.state = "waiting";
    const answer = await DBOS.recv("answer", 86_400);
    here.state = "running";
    await step("pay", async () => {
      await harness.point("pay:answered");
      await harness.effect("pay", answer);
    });
    await step("notify", async () => {
      await harness.point("notify:enter");
      await harness.effect("notify", answer);
    });
  }
  const tracked = () => {
    here.state = "running";
    // Take no more work. A process that the harness holds could otherwise pick up the recovery of its own run.
    void executor(request).deactivateEventReceivers();
    return refund().finally(() => {
      here.state = "idle";
    });
  };
  return DBOS.registerWorkflow(tracked, { name: "refund" });
}

/** DBOS runs workflows in the background, so watch until the run is finished, waiting, or another executor's. */
async function outcome(id, here, database) {
  for (; ; await delay(20)) {
    if (here.state === "running") continue;
    if (here.state === "waiting") {
      const answers = await database.query("SELECT 1 FROM dbos.notifications WHERE destination_uuid = $1", [id]);
      if (answers.rowCount === 0) return { status: "parked" };
      continue;
    }
    const run = await DBOS.getWorkflowStatus(id);
    if (here.state !== "idle") continue;
    if (!run) return { status: "refused", code: "missing", message: "The store has no such workflow." };
    if (run.status === "SUCCESS") return { status: "done" };
    if (!["PENDING", "ENQUEUED"].includes(run.status)) throw new Error(`The run ended as ${run.status}: ${run.error}`);
    if (run.status === "PENDING" && run.executorId !== DBOS.executorID) {
      return { status: "refused", code: "busy", message: "Another executor is running the workflow." };
    }
  }
}

const operation = (executorID, perform) => async (request, harness) => {
  const here = { state: "idle" };
  const workflow = registerWorkflow(request, harness, here);
  const systemDatabaseUrl = request.store.postgres;
  DBOS.setConfig({ name: "conform", applicationVersion: "1", systemDatabaseUrl, executorID, logLevel: "error" });
  const database = new pg.Client({ connectionString: systemDatabaseUrl });
  await database.connect();
  await harness.point("ready");
  await DBOS.launch();
  const id = request.branch ?? request.run;
  try {
    await perform(id, request, workflow);
  } catch (error) {
    if (error.constraint !== "workflow_status_pkey") throw error;
    return { status: "refused", code: "exists", message: "A workflow with this id exists." };
  }
  return outcome(id, here, database);
};

await serve({
  describe({ project, store }) {
    const message = "DBOS keeps its state in Postgres. Name a server with --postgres URL.";
    if (!store.postgres) return { status: "unsupported", message };
    return {
      framework: "DBOS",
      versions: installedVersions(project, [SDK]),
      store: "postgres",
      storage: "framework",
      namedForks: true,
      unsupported: { "invalid-state": "DBOS has no schema for a workflow's state" },
      documented: [
        { ...ZOMBIE, probes: ["late-joiner"], case: "recover@pay:answered" },
        { ...ZOMBIE, probes: ["frozen-winner"] },
      ],
      notes: ["Each process is an executor of its own. recover declares the run's executor dead, as Conductor would."],
    };
  },
  start: operation(KEEPER, (id, _request, workflow) => DBOS.startWorkflow(workflow, { workflowID: id })()),
  resume: operation(`resume-${process.pid}`, async (id, request) => {
    await DBOS.send(id, request.answer, "answer");
    await executor(request).recoverPendingWorkflows([KEEPER]);
  }),
  recover: operation(KEEPER, async (id, request) => {
    // Launching has already recovered KEEPER's own runs.
    const { executorId = KEEPER } = (await DBOS.getWorkflowStatus(id)) ?? {};
    if (executorId !== KEEPER) await executor(request).recoverPendingWorkflows([executorId]);
  }),
  fork: operation(`fork-${process.pid}`, async (id, { run, answer }) => {
    await DBOS.forkWorkflow(run, RECV_STEP, { newWorkflowID: id });
    await DBOS.send(id, answer, "answer");
  }),
});
