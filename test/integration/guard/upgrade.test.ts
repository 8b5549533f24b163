// Tables with records of format 1, as an earlier rmc left them. See format-1/programs.mjs.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { createGuard, listEffects, listRuns, postgresStore, pruneRuns, resolveEffect } from "rmc/guard";
import * as forLangGraph from "rmc/langgraph";
import { describe, expect, onTestFinished, test } from "vitest";
import { folder } from "../../../bench/guard/packages.ts";
import { openBackend } from "../../../bench/guard/workflow.ts";
import { rmc } from "../../support/cli.ts";
import { graph, NAMES, work } from "./format-1/programs.mjs";
import { KINDS, packages, useDatabases } from "./support.ts";

const databases = useDatabases();
const IDS = ["plain", "graph", "nested"].flatMap((form) => NAMES.map((name) => `${form}/${name}`));
const STATUSES = {
  finished: "unknown",
  parked: "unknown",
  answered: "recoverable",
  "in-doubt": "in-doubt",
  unsent: "in-doubt",
  recorded: "recoverable",
  resendable: "recoverable",
  "many-in-doubt": "in-doubt",
};

/** A new database with the dump in it, and a ledger of what the receiver has been sent. */
async function restore(kind) {
  const dump = JSON.parse(gunzipSync(readFileSync(`${folder}/format-1/${kind}.json.gz`)));
  // Every owner is dead, whatever this machine's clock says.
  const script = dump.sql.replace(/"expires":\d{13}/g, '"expires":1');
  const where = await databases.create(kind);
  const db =
    kind === "sqlite"
      ? new packages.Database(where)
      : new packages.pg.Pool({ connectionString: where }).on("error", () => {});
  onTestFinished(() => void (db.close ? db.close() : db.end()));
  const exec = async (text) => (db.exec ? db.exec(text) : db.query(text));
  const select = async (text) => (db.prepare ? db.prepare(text).all() : (await db.query(text)).rows);
  await exec(script);
  const rows = () =>
    Promise.all(["runs", "entries"].map((table) => select(`SELECT * FROM rmc_guard_${table} ORDER BY 1, 2`)));
  return { where, sent: dump.sent, exec, select, rows };
}

/** Each run as its application drives it. */
function application({ saver, store }, sent) {
  const hooks = { send: (run, name, key) => sent.push({ run, name, key }), point() {} };
  const guard = createGuard({ store });
  const checkpointer = forLangGraph.guardSaver(saver, { store });
  return (id) => {
    if (id.startsWith("plain/")) {
      return {
        recover: () => guard.run(id, work(id, hooks)),
        approve: async () =>
          guard.resume(id, { question: (await guard.read(id)).question, answer: "yes" }, work(id, hooks)),
        state: async () => (await guard.read(id)).state,
      };
    }
    const compiled = graph(packages.langgraph, forLangGraph, checkpointer, hooks, id.startsWith("nested/"));
    const config = { configurable: { thread_id: id } };
    const question = async () => (await compiled.getState(config)).tasks[0].interrupts[0].id;
    return {
      recover: () => compiled.invoke(null, config),
      approve: async () =>
        compiled.invoke(new packages.langgraph.Command({ resume: { [await question()]: "yes" } }), config),
      state: async () => (await compiled.getState(config)).values,
      resend: () => compiled.invoke({ id }, config),
    };
  };
}

async function open(where) {
  const backend = await openBackend(packages, where);
  onTestFinished(backend.close);
  return backend;
}

/** Settles each doubt by the ledger, answers each question, and checks that every effect happened once. */
async function finishAll(backend, sent) {
  const runOf = application(backend, sent);
  for (const { key, run, name, status } of await listEffects(backend.store)) {
    if (status !== "in-doubt") continue;
    const happened = sent.some((each) => each.key === key);
    await resolveEffect(backend.store, key, happened ? { happened, result: `${name} of ${run}` } : { happened });
  }
  for (const id of IDS) {
    await (id.endsWith("/parked") ? runOf(id).approve() : runOf(id).recover());
    expect(await runOf(id).state()).toMatchObject({
      answer: "yes",
      receipt: `charge of ${id}`,
      notice: `notify of ${id}`,
    });
    const own = sent.filter(({ run }) => run === id);
    const payouts = Array.from({ length: id.endsWith("/many-in-doubt") ? 12 : 0 }, (_item, index) => `payout ${index}`);
    const notices = id.endsWith("/resendable") ? ["notify", "notify"] : ["notify"];
    expect(
      own.map(({ name }) => name),
      id,
    ).toEqual(["quote", "reserve", ...payouts, "charge", ...notices]);
    expect(new Set(own.filter(({ name }) => name === "notify").map(({ key }) => key)).size).toBe(1);
  }
  expect(await listRuns(backend.store, { status: "finished" })).toHaveLength(IDS.length);
}

describe.each(KINDS)("%s", (kind) => {
  test("every run is listed as it stood, stops at its doubt, and finishes with no effect repeated", async () => {
    const { where, sent } = await restore(kind);
    const backend = await open(where);
    const runs = await listRuns(backend.store);
    expect(Object.fromEntries(runs.map(({ run, status }) => [run, status]))).toEqual(
      Object.fromEntries(IDS.map((id) => [id, STATUSES[id.split("/")[1]]])),
    );
    const answered = runs.filter(({ run }) => run.endsWith("/answered"));
    expect(answered.flatMap(({ answers }) => Object.values(answers))).toEqual(["yes", "yes", "yes"]);
    expect(await listRuns(backend.store, { stuck: true })).toHaveLength(18);
    expect(await pruneRuns(backend.store, { olderThan: 0 })).toEqual([]);

    const [runOf, before] = [application(backend, sent), sent.length];
    for (const { run, status } of runs) {
      if (status === "in-doubt") await expect(runOf(run).recover(), run).rejects.toMatchObject({ code: "in-doubt" });
      if (status === "unknown") await runOf(run).recover();
    }
    expect(await listRuns(backend.store, { status: "waiting" })).toHaveLength(3);
    expect(sent).toHaveLength(before);
    await finishAll(backend, sent);
  });

  test("the input of a turn that has paid is a duplicate", async () => {
    const { where, sent } = await restore(kind);
    const runOf = application(await open(where), sent);
    for (const id of ["graph/finished", "graph/parked"]) {
      await expect(runOf(id).resend(), id).rejects.toMatchObject({ code: "duplicate" });
    }
  });

  test("opening and listing change no row, so processes of the earlier rmc go on", async () => {
    const { where, rows } = await restore(kind);
    const before = await rows();
    const cli = async (...args) =>
      JSON.parse((await rmc(["guard", ...args, "--json", "--store", where], { cwd: folder })).stdout);
    expect((await cli("runs", "--stuck")).runs).toHaveLength(18);
    expect((await cli("list")).effects).toHaveLength(3 * 15);
    await listRuns((await open(where)).store);
    expect(await rows()).toEqual(before);
  });

  test("a run that this rmc has touched cannot be parsed by the earlier one, which must parse before it writes", async () => {
    const { where, sent, select } = await restore(kind);
    await application(await open(where), sent)("graph/parked").recover();
    for (const { run, record } of await select("SELECT run, record FROM rmc_guard_runs")) {
      if (run === "graph/parked") expect(() => JSON.parse(record)).toThrow(SyntaxError);
      else expect(JSON.parse(record)).toHaveProperty("token");
    }
  });

  test("a kill just before or after a record changes its format loses nothing", async () => {
    const { where, sent } = await restore(kind);
    const before = await listEffects((await open(where)).store);
    for (const [id, when] of [
      ["plain/many-in-doubt", "before"],
      ["plain/many-in-doubt", "after"],
      ["plain/answered", "after"],
    ]) {
      const program = `
        import * as rmc from ${JSON.stringify(new URL("../../../dist/esm/guard.js", import.meta.url))};
        const store = rmc.${kind}Store(${JSON.stringify(where)});
        const write = async (change) => {
          ${when === "after" ? "await" : "void"} store.write(change);
          process.kill(process.pid, "SIGKILL");
        };
        await rmc.createGuard({ store: { ...store, write }, lease: 30 }).run("${id}", () => {});`;
      const { signal } = spawnSync(process.execPath, ["--input-type=module"], { input: program, cwd: folder });
      expect(signal).toBe("SIGKILL");
    }
    const backend = await open(where);
    await expect.poll(() => listRuns(backend.store, { status: "running" })).toEqual([]);
    expect(await listEffects(backend.store)).toEqual(before);
    await finishAll(backend, sent);
  });
});

test("PostgreSQL: runs in a later schema of the search path are not hidden behind new tables", async () => {
  const { where, exec } = await restore("postgres");
  await exec("CREATE SCHEMA tenant");
  const runsIn = (options) => {
    const store = postgresStore(
      new packages.pg.Pool({ connectionString: where, options: "-csearch_path=tenant,public" }).on("error", () => {}),
      options,
    );
    return listRuns(store).finally(store.close);
  };
  await expect(runsIn()).rejects.toThrow(/"public", later in the search_path, has runs/);
  expect(await runsIn({ schema: "public" })).toHaveLength(IDS.length);
  expect(await runsIn({ schema: "tenant" })).toEqual([]);
  expect(await runsIn()).toEqual([]);
});
