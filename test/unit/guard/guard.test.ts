import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { createGuard, memoryStore, postgresStore, sqliteStore } from "../../../src/entries/guard.ts";
import { effect, guardGraph, guardSaver } from "../../../src/entries/langgraph.ts";
import { chooseHead } from "../../../src/guard/core/order.ts";
import { latch, refused, storeSuite } from "./suite.ts";

const shared = memoryStore();
storeSuite("memory", async () => shared);

const inRun = (work, options = {}) => createGuard({ store: memoryStore(), ...options }).run("r", work);

test("a lease ends by the store's clock, not the caller's", async () => {
  let now = 0;
  const guard = createGuard({ store: memoryStore({ now: () => now }), lease: "1h" });
  const [entered, left] = [latch(), latch()];
  const first = guard.run("r", async (run) => {
    entered.open();
    await left.opened;
    await run.commit("stale");
  });
  await entered.opened;
  now = 3_599_999;
  await expect(guard.run("r", vi.fn())).rejects.toMatchObject({ code: "busy", retryAfter: 1 });
  now++;
  await guard.run("r", (run) => run.commit("new"));
  left.open();
  await refused(first, "lease-lost");
});

test("an owner that stalls between its intent and a second attempt does not send a key that has lapsed", async () => {
  let now = 0;
  const store = memoryStore({ now: () => now });
  const fire = vi.fn().mockRejectedValue(new Error("timed out"));
  const pay = (run) => run.effect("pay", fire, { idempotentFor: "1h" });
  await expect(inRun(pay, { store })).rejects.toThrow("timed out");
  const clock = vi.spyOn(Date, "now");
  const write = async (change) => {
    if (change.durable) {
      now = 7_200_000;
      clock.mockReturnValue(Date.now() + now);
    }
    return store.write(change);
  };
  await refused(inRun(pay, { store: { ...store, write } }), "in-doubt").finally(() => clock.mockRestore());
  expect(fire).toHaveBeenCalledOnce();
});

describe("mistakes", () => {
  test.each([
    [undefined, /must be an object/],
    [{}, /needs a store/],
    [{ store: shared, leese: 5 }, /Unknown option "leese"/],
    [{ store: shared, lease: "30" }, /needs a duration with a unit/],
    [{ store: shared, lease: Number.NaN }, /above 0/],
    [{ store: shared, lease: 5 }, /from 30 ms to 24 hours/],
    [{ store: shared, validate: {} }, /Standard Schema/],
  ])("options %#", (options, message) => expect(() => createGuard(options)).toThrow(message));

  test.each(["", "a\0b", "\ud800", "x".repeat(513), 7, undefined])("the run id %#", (id) =>
    refused(createGuard({ store: shared }).run(id, vi.fn()), "bad-usage"),
  );

  test("a misspelt option of an effect", () =>
    refused(
      inRun((run) => run.effect("pay", () => expect.unreachable(), { idempotent: true })),
      "bad-usage",
    ));

  test("one name for two effects, which would have skipped the second", async () => {
    const fire = vi.fn();
    const twice = async (run) => [await run.effect("pay", fire), await run.effect("pay", fire)];
    await expect(inRun(twice)).rejects.toThrow(/already has an effect named "pay"/);
    expect(fire).toHaveBeenCalledOnce();
  });

  test("a commit that does not wait for an effect", async () => {
    const hasty = (run) => Promise.all([run.effect("pay", vi.fn()).catch(() => {}), run.commit(1)]);
    await expect(inRun(hasty)).rejects.toThrow(/Await every effect/);
  });

  test("a run that is used after its call has ended", async () => {
    const run = await inRun((given) => given);
    await refused(
      run.effect("pay", () => expect.unreachable()),
      "lease-lost",
    );
    await refused(run.commit(1), "lease-lost");
  });

  test("state that is not JSON, or is invalid once it is", async () => {
    await refused(
      inRun((run) => run.commit(undefined)),
      "bad-usage",
    );
    const validate = z.object({ due: z.date() });
    await expect(inRun((run) => run.commit({ due: new Date() }), { validate })).rejects.toThrow(/invalid.*due: /);
  });

  test("a validator whose verdict is an object", () =>
    refused(
      inRun((run) => run.commit(1), { validate: (state) => z.string().safeParse(state) }),
      "invalid-state",
    ));

  test("stores, savers and graphs that are no such thing", async () => {
    for (const make of [sqliteStore, postgresStore]) {
      for (const bad of ["", undefined, {}])
        expect(() => make(bad)).toThrow(expect.objectContaining({ code: "bad-usage" }));
    }
    expect(() => guardSaver({}, { store: shared })).toThrow(/needs a LangGraph.js checkpointer/);
    expect(() => guardGraph({})).toThrow(/needs a compiled/);
    await refused(
      effect("pay", () => expect.unreachable()),
      "unguarded",
    );
  });
});

describe("the head", () => {
  const links = (text) =>
    text
      .split(" ")
      .filter(Boolean)
      .map((pair) => ({ id: pair[0], parent: pair[2] }));

  test.each([
    ["is the anchor if nothing is newer", true, "", "b"],
    ["is the anchor's newest descendant", true, "d<c c<b", "d"],
    ["is not on another branch, however new", true, "e<d d<a c<b", "c"],
    ["is the newest if the anchor was pruned", false, "e<d", "e"],
    ["is missing if the store has gone backwards", false, "", { refused: "missing-checkpoint" }],
  ])("%s", (_name, isStored, newer, head) =>
    expect(chooseHead({ call: {} }, "b", isStored, links(newer))).toEqual(head),
  );
});
