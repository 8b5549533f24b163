// Probes the pinned npm frameworks for real. The first run fills the cache of --install, which takes some minutes.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { expectShipped, fired, profiled } from "../../cli/conform/support.ts";
import { start } from "../../support/cli.ts";
import { root, scratch } from "../../support/files.ts";
import { skipPostgres, startPostgres } from "../../support/postgres.ts";

/** Runs the probes with the result that the docs show as their baseline. A whole run must give the shipped profile. */
async function asRecorded(id, args) {
  const baseline = join(root, "docs/results", `${id}.json`);
  const run = await profiled([...args, "--install", "--baseline", baseline]);
  expect(run.report.probes.filter(({ verdict }) => verdict === "error")).toEqual([]);
  expect(run.code, run.stderr).toBe(0);
  if (!args.includes("--probe")) expectShipped(id, run.profile);
  return { ...run, runtime: run.profile.runtime };
}

/** How often `pay` fired in a probe's case. These counts were first measured without this harness. */
const paid = (probe, index = 0) => fired(probe.cases[index], "pay");

function expectStockLangGraph({ probes, report, runtime }) {
  expect(report.versions["@langchain/langgraph"]).toBe("1.7.5");
  expect(paid(probes["crash-after-record"])).toEqual({ A: 1 });
  expect(paid(probes["crash-before-record"])).toEqual({ A: 2 });
  expect(paid(probes.fork)).toEqual({ A: 2 });
  expect([paid(probes["stray-resume"], 0), paid(probes["stray-resume"], 1)]).toEqual([{ A: 1 }, { A: 2 }]);
  expect(paid(probes.race)).toEqual({ A: 4 });
  expect(runtime).toEqual({
    durability: "sync",
    recovery: "continue",
    reenters: true,
    claim: "none",
    inDoubt: "retry",
  });
}

const AFTER_RECORD = ["--probe", "crash-after-record"];

describe("LangGraph.js on SQLite", () => {
  it("behaves as recorded", async () => {
    expectStockLangGraph(await asRecorded("langgraph-js", ["langgraph-js", "--racers", "4"]));
  });

  it("loses the paid step under durability exit", async () => {
    const { probes, runtime } = await asRecorded("langgraph-js-exit", [
      "langgraph-js",
      "--durability",
      "exit",
      ...AFTER_RECORD,
    ]);
    expect(paid(probes["crash-after-record"])).toEqual({ A: 2 });
    expect(runtime.durability).toBe("exit");
  });

  it("is never profiled as sync under durability async", async () => {
    const { runtime } = await asRecorded("langgraph-js-async", [
      "langgraph-js",
      "--durability",
      "async",
      ...AFTER_RECORD,
    ]);
    expect(runtime.durability).toBe("async");
  });

  it.each([
    ["annotation", "schema=annotation", "invalid-state", "violates"],
    ["in-place", "update=in-place", "invalid-state", "violates"],
    ["fork-replay", "fork=replay", "fork", "conforms"],
  ])("varies with %s", async (id, setting, probe, verdict) => {
    const { verdicts } = await asRecorded(`langgraph-js-${id}`, ["langgraph-js", "--set", setting, "--probe", probe]);
    expect(verdicts).toEqual({ [probe]: verdict });
  });
});

it("Mastra behaves as recorded", async () => {
  const { probes, runtime } = await asRecorded("mastra", ["mastra", "--racers", "4"]);
  expect(paid(probes["crash-before-record"])).toEqual({ A: 2 });
  expect(paid(probes.fork)).toEqual({ A: 1, B: 1 });
  expect(paid(probes.race)).toEqual({ A: 1 });
  expect(runtime).toMatchObject({ claim: "read-path", lease: true });
});

it("OpenAI Agents behaves as recorded, and its storage is known to be the adapter's", async () => {
  const { probes, runtime } = await asRecorded("openai-agents", ["openai-agents"]);
  expect(probes.race.adapterStorage).toBe(true);
  expect(Object.keys(runtime)).toEqual(["reenters"]);
});

describe.skipIf(skipPostgres)("on Postgres", () => {
  let server: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    server = await startPostgres({ fsync: "off" });
  });
  afterAll(() => server?.stop());

  const query = "SELECT count(*) FROM pg_database WHERE datname LIKE 'rmc_conform_%'";
  const databases = () => Number(execFileSync("psql", ["-XAtc", query, server.url], { encoding: "utf8" }));

  it("LangGraph.js behaves as recorded", async () => {
    const args = ["langgraph-js", "--postgres", server.url, "--racers", "4"];
    expectStockLangGraph(await asRecorded("langgraph-js-postgres", args));
    expect(databases()).toBe(0);
  });

  it("LangGraph.js loses the paid step under durability async", async () => {
    const args = ["langgraph-js", "--postgres", server.url, "--durability", "async", ...AFTER_RECORD];
    const { probes } = await asRecorded("langgraph-js-postgres-async", args);
    expect(paid(probes["crash-after-record"])).toEqual({ A: 2 });
  });

  it("DBOS behaves as recorded", async () => {
    const { probes } = await asRecorded("dbos", ["dbos", "--postgres", server.url, "--racers", "4"]);
    expect(paid(probes["crash-before-record"])).toEqual({ A: 2 });
    expect(paid(probes.fork)).toEqual({ A: 1, B: 1 });
    expect(paid(probes.race)).toEqual({ A: 1 });
  });

  it("Ctrl-C leaves no database", async () => {
    const run = start(["conform", "langgraph-js", "--install", "--postgres", server.url, "--probe", "crash-sweep"]);
    await vi.waitFor(() => expect(databases()).toBeGreaterThan(0), { timeout: 500_000, interval: 100 });
    run.child.kill("SIGINT");
    expect((await run.done).signal).toBe("SIGINT");
    expect(databases()).toBe(0);
  });

  it("an adapter with no Postgres store is refused, through psql where there is no driver", async () => {
    const { code, stderr } = await start(["conform", "reference", "--postgres", server.url], { cwd: scratch() }).done;
    expect(stderr).toContain("The reference adapter has no Postgres store.");
    expect({ code, left: databases() }).toEqual({ code: 2, left: 0 });
  });

  it("a server that is down is named, without its password", async () => {
    await server.down();
    const url = server.url.replace("postgres@", "postgres:hunter2@");
    const { code, stderr } = await start(["conform", "dbos", "--install", "--postgres", url]).done;
    await server.up();
    expect(stderr).toContain(`on ${server.url}: connect ECONNREFUSED`);
    expect(stderr).not.toContain("hunter2");
    expect(code).toBe(2);
  });
});
