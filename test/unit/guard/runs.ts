// What an operator can see and prune, on every store. `open` gives a store on a new, empty database.
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { createGuard, listEffects, listRuns, pruneRuns, resolveEffect } from "../../../src/entries/guard.ts";
import { latch, refused, severable } from "./support.ts";

const fail = () => Promise.reject(new Error("timed out"));
const statuses = async (store, filter) =>
  Object.fromEntries((await listRuns(store, filter)).map(({ run, status }) => [run, status]));

/** One run of each kind. Gives the way to end the one that is running. */
export async function populate(store) {
  const guard = createGuard({ store });
  const ask = (id) => guard.run(id, (run) => run.ask("approve?"));
  const ignore = () => {};
  await guard.run("paid", async (run) => run.commit(await run.effect("charge", () => "card 4242")));
  await ask("parked");
  await guard.run("timed-out", (run) => run.effect("charge", fail)).catch(ignore);
  await guard.run("resendable", (run) => run.effect("charge", fail, { idempotentFor: "1h" })).catch(ignore);
  await guard.resume("threw", { question: await ask("threw"), answer: { amount: 10 } }, fail).catch(ignore);

  const line = severable(store);
  const die = () => {
    line.isCut = true;
  };
  const reply = { question: await ask("died"), answer: "yes" };
  await createGuard({ store: line.store, lease: 30 }).resume("died", reply, die).catch(ignore);
  await sleep(50);

  const [begun, ended] = [latch(), latch()];
  const call = guard.run("working", (run) => run.effect("charge", () => begun.open() ?? ended.opened));
  await begun.opened;
  return () => ended.open() ?? call;
}

export function runsSuite(name, open) {
  describe(`${name}: runs`, () => {
    const STUCK = { "timed-out": "in-doubt", resendable: "recoverable", threw: "recoverable", died: "recoverable" };

    test("each run has its status, owner, claimed answer and age", async () => {
      const store = await open();
      const end = await populate(store);
      expect(await statuses(store)).toEqual({ ...STUCK, working: "running", paid: "finished", parked: "waiting" });
      expect(await statuses(store, { stuck: true })).toEqual(STUCK);
      expect(Object.keys(await statuses(store, { stuck: false }))).toEqual(["working", "paid", "parked"]);
      expect(await statuses(store, { status: "waiting" })).toEqual({ parked: "waiting" });
      expect(await statuses(store, { status: "in-doubt" })).toEqual({ "timed-out": "in-doubt" });
      expect(await listRuns(store, { limit: 6 })).toHaveLength(6);
      expect(await listRuns(store, { olderThan: "1h" })).toEqual([]);
      expect(await listRuns(store, { run: "absent" })).toEqual([]);

      const [[died], [threw]] = await Promise.all(["died", "threw"].map((run) => listRuns(store, { run })));
      expect([died.owner, Object.values(died.answers)]).toEqual([expect.any(String), ["yes"]]);
      expect([threw.owner, Object.values(threw.answers)]).toEqual([null, [{ amount: 10 }]]);
      expect(died.age).toBeGreaterThanOrEqual(45);
      expect(Math.abs(Date.parse(died.since) + died.age - Date.now())).toBeLessThan(10_000);
      await end();
    });

    test("pruning takes only finished runs, whose ids then fire nothing until they are freed", async () => {
      const store = await open();
      const end = await populate(store);
      const { paid: _paid, ...others } = await statuses(store);
      expect(await pruneRuns(store, { olderThan: "1h" })).toEqual([]);
      expect(await pruneRuns(store, { olderThan: 0, dryRun: true })).toEqual(["paid"]);
      expect((await store.read("paid", [], "effect:")).entries.size).toBe(1);

      expect(await pruneRuns(store, { olderThan: 0 })).toEqual(["paid"]);
      expect(await pruneRuns(store, { olderThan: 0 })).toEqual([]);
      for (const kind of ["effect:", "checkpoint:"]) expect((await store.read("paid", [], kind)).entries.size).toBe(0);
      expect(await statuses(store)).toEqual(others);
      expect(await statuses(store, { status: "pruned" })).toEqual({ paid: "pruned" });
      expect(await listEffects(store)).toHaveLength(3);

      const [guard, work] = [createGuard({ store }), vi.fn(() => "anew")];
      await refused(guard.run("paid", work), "pruned");
      await refused(guard.resume("paid", { question: "q", answer: "yes" }, work), "pruned");
      await refused(guard.read("paid"), "pruned");
      expect(work).not.toHaveBeenCalled();
      await guard.forget("paid");
      expect(await guard.run("paid", work)).toBe("anew");
      await end();
    });

    test("a run that gets a doubt after the pruner has read it is left alone", async () => {
      const store = await open();
      const guard = createGuard({ store });
      await guard.run("order", (run) => run.commit("kept"));
      const clear = async (rows) => {
        await refused(
          guard.run("order", (run) => run.effect("refund", fail)),
          "in-doubt",
        );
        return store.clear(rows);
      };
      expect(await pruneRuns({ ...store, clear }, { olderThan: 0 })).toEqual([]);
      expect([await listEffects(store), (await guard.read("order")).state]).toMatchObject([
        [{ name: "refund" }],
        "kept",
      ]);
    });

    test("many effects in doubt are all listed, settled one by one, and fired only if they did not happen", async () => {
      const store = await open();
      const names = Array.from({ length: 20 }, (_item, index) => `pay ${index}`);
      const pay = (fire) =>
        createGuard({ store }).run("payroll", async (run) => {
          const calls = names.map((each) => run.effect(each, () => fire(each)));
          await Promise.allSettled(calls);
          return Promise.all(calls);
        });
      await refused(
        pay(() => sleep(5).then(fail)),
        "in-doubt",
      );
      for (const [index, each] of names.entries()) {
        const open = await listEffects(store);
        expect(open.map((effect) => effect.name).sort()).toEqual(names.slice(index).sort());
        expect(await statuses(store, { stuck: true })).toEqual({ payroll: "in-doubt" });
        const { key } = open.find((effect) => effect.name === each);
        await resolveEffect(store, key, index % 2 === 0 ? { happened: true, result: "settled" } : { happened: false });
      }
      expect((await store.read("payroll", [], "open:")).entries.size).toBe(0);
      expect(await pay(() => "fired")).toEqual(names.map((_name, index) => (index % 2 === 0 ? "settled" : "fired")));
    });
  });
}
