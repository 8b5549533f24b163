// The five holes in the simple repair, a unique insert when a run is resumed. Kills and freezes are real.

import { listEffects, resolveEffect } from "rmc/guard";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { raceGrid } from "../../../bench/guard/grid.ts";
import { Racer, readLedger } from "../../../bench/guard/racers.ts";
import { type Backend, buildWorkflow, openBackend } from "../../../bench/guard/workflow.ts";
import { refused, whenFree } from "../../unit/guard/support.ts";
import { resume } from "./graphs.ts";
import { KINDS, packages, useDatabases } from "./support.ts";

const databases = useDatabases();

describe.each(KINDS)("%s", (kind) => {
  let where: string;
  let backend: Backend;
  beforeAll(async () => {
    where = await databases.create(kind);
    backend = await openBackend(packages, where);
  });
  afterAll(() => backend.close());

  /** A run that waits. `graph` runs it in this process, and `racer` in another. */
  async function parked(thread, lease = 400) {
    const ledger = databases.file();
    const here = [];
    const graph = buildWorkflow(
      packages,
      backend,
      {},
      { fire: (_thread, step, value, key) => here.push({ step, value, key }) },
    );
    const config = { configurable: { thread_id: thread } };
    await graph.invoke({ order: thread }, config);
    const racer = await Racer.start({ where, ledger, lease });
    onTestFinished(() => racer.kill());
    const fired = (step) => [...here, ...readLedger(ledger)].filter((entry) => entry.step === step);
    const paid = () => fired("pay").map(({ value }) => value);
    return { graph, config, racer, fired, paid, thread };
  }

  test("1: a dead winner does not block the run, and its answer stands", async () => {
    const { graph, config, racer, paid, thread } = await parked("dead");
    expect(await racer.call({ thread, answer: "A", stop: { at: "after:guard", how: "kill" } })).toBe("killed");
    await refused(
      whenFree(() => graph.invoke(resume("B"), config)),
      "already-answered",
    );
    expect(await graph.invoke(null, config)).toMatchObject({ answer: "A", done: true });
    expect(paid()).toEqual(["A"]);
  });

  test("1: a takeover does not repeat an effect that had fired", async () => {
    const { graph, config, racer, paid, thread } = await parked("fired");
    expect(await racer.call({ thread, answer: "A", stop: { at: "pay:recorded", how: "kill" } })).toBe("killed");
    expect(await whenFree(() => graph.invoke(resume("A"), config))).toMatchObject({ done: true });
    expect(paid()).toEqual(["A"]);
  });

  test("1: a frozen winner that wakes after a takeover fires nothing and writes nothing", async () => {
    const { graph, config, racer, fired, paid, thread } = await parked("frozen");
    const reply = racer.call({ thread, answer: "A", stop: { at: "pay:recorded", how: "freeze" } });
    await racer.stopped(thread);
    await whenFree(() => graph.invoke(null, config));
    const dump = async () => {
      const tuples = [];
      for await (const tuple of backend.saver.list(config)) tuples.push(tuple);
      return tuples;
    };
    const before = await dump();
    racer.thaw();
    expect(await reply).toBe("lease-lost");
    expect(await dump()).toEqual(before);
    expect([paid(), fired("notify").length]).toEqual([["A"], 1]);
  });

  test("2: recovery does not pass the claim while the winner is alive", async () => {
    const { graph, config, racer, paid, thread } = await parked("alive", 60_000);
    const reply = racer.call({ thread, answer: "A", stop: { at: "pay:answered", how: "hold" } });
    await racer.stopped(thread);
    await refused(graph.invoke(null, config), "busy");
    racer.go(thread);
    expect([await reply, paid()]).toEqual(["done", ["A"]]);
  });

  test("3: two callers that share one saver do not both pass", async () => {
    const { graph, config, paid } = await parked("shared");
    const results = await Promise.allSettled([graph.invoke(resume("A"), config), graph.invoke(resume("A"), config)]);
    expect(results.map(({ status, reason }) => reason?.code ?? status).sort()).toEqual(["busy", "fulfilled"]);
    expect(paid()).toEqual(["A"]);
  });

  test.each([
    ["pay:firing", false],
    ["pay:fired", true],
  ])("4: an effect killed at %s is held in doubt, and the run finishes once it is resolved", async (at, happened) => {
    const { graph, config, racer, paid, thread } = await parked(at);
    expect(await racer.call({ thread, answer: "A", stop: { at, how: "kill" } })).toBe("killed");
    await refused(
      whenFree(() => graph.invoke(null, config)),
      "in-doubt",
    );
    const [{ key }] = await listEffects(backend.store);
    await resolveEffect(backend.store, key, { happened });
    expect(await graph.invoke(null, config)).toMatchObject({ done: true });
    expect(paid()).toEqual(["A"]);
  });

  test("4: an idempotent effect killed in the window is sent again with its key", async () => {
    const { graph, config, racer, fired, thread } = await parked("idempotent");
    expect(await racer.call({ thread, answer: "A", stop: { at: "notify:fired", how: "kill" } })).toBe("killed");
    await whenFree(() => graph.invoke(null, config));
    const [first, ...others] = fired("notify").map(({ key }) => key);
    expect(others).toEqual([first]);
  });

  test.each(["after:guard", "after:put", "pay:recorded"])("5: recovery finishes a fork killed at %s", async (at) => {
    const { graph, config, racer, fired, paid, thread } = await parked(`fork ${at}`);
    const { checkpoint_id } = (await graph.getState(config)).config.configurable;
    await graph.invoke(resume("A"), config);
    const configurable = { checkpoint_id, fork_id: "b" };
    expect(await racer.call({ thread, answer: "B", configurable, stop: { at, how: "kill" } })).toBe("killed");
    expect(await whenFree(() => graph.invoke(null, config))).toMatchObject({ answer: "B", done: true });
    expect([paid(), fired("notify").map(({ value }) => value)]).toEqual([
      ["A", "B"],
      ["A", "B"],
    ]);
  });

  test("racing processes each fire the stock effect, and one fires the guarded one", async () => {
    expect(await raceGrid({ where, ledger: databases.file() }, [2, 4], 1)).toEqual([
      { racers: 2, stock: [2], guarded: [1] },
      { racers: 4, stock: [4], guarded: [1] },
    ]);
  });
});
