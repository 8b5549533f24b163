import { describe, expect, test, vi } from "vitest";
import {
  createGuard,
  listEffects,
  listRuns,
  memoryStore,
  postgresStore,
  pruneRuns,
  resolveEffect,
  sqliteStore,
} from "../../../src/entries/guard.ts";
import { rowsSuite } from "./rows.ts";
import { runsSuite } from "./runs.ts";

const shared = memoryStore();
const HOUR = 3_600_000;

rowsSuite("memory", async () => shared);
runsSuite("memory", async () => memoryStore());

test("an age runs from the start of the unfinished call, or from the end of the last", async () => {
  let now = 0;
  const store = memoryStore({ now: () => now });
  const guard = createGuard({ store });
  const age = async () => (await listRuns(store))[0].age;
  for (; now <= 2 * HOUR; now += HOUR) await guard.run("r", vi.fn().mockRejectedValue("down")).catch(() => {});
  expect(await age()).toBe(3 * HOUR);
  await guard.run("r", (run) => run.commit("done"));
  now += HOUR - 1;
  expect(await pruneRuns(store, { olderThan: "1h" })).toEqual([]);
  now += 1;
  expect(await pruneRuns(store, { olderThan: "1h" })).toEqual(["r"]);
});

test("listing and pruning go on past a page", async () => {
  const store = memoryStore();
  const ids = Array.from({ length: 2000 }, (_item, index) => `r${index}`).sort();
  await Promise.all(ids.map((id) => createGuard({ store }).run(id, () => {})));
  expect((await listRuns(store)).map(({ run }) => run)).toEqual(ids);
  expect(await pruneRuns(store, { olderThan: 0 })).toEqual(ids);
});

test("a record of a later format is refused", async () => {
  const store = memoryStore();
  await store.write({ run: "r", expected: null, revision: "a", record: "v3 {}", entries: [] });
  await expect(createGuard({ store }).run("r", vi.fn())).rejects.toThrow(/later rmc/);
});

describe("mistakes", () => {
  const URL = "postgres://app:s3cr3t@127.0.0.1/shop";

  test.each([
    [() => listRuns(URL), /needs a store first/],
    [() => listEffects(URL), /needs a store first/],
    [() => listEffects(shared, { run: "r" }), /Too many arguments/],
    [() => listRuns(shared, { stuk: true }), /Did you mean "stuck"/],
    [() => listRuns(shared, { stuck: "false" }), /true or false/],
    [() => listRuns(shared, { status: "parked" }), /Did you mean "waiting"/],
    [() => listRuns(shared, { limit: 0 }), /above 0/],
    [() => pruneRuns(shared), /Say how old/],
    [() => pruneRuns(shared, { olderThan: "30" }), /with a unit/],
    [() => pruneRuns(shared, { olderThan: "6M" }), /minutes or months/],
    [() => pruneRuns(shared, { olderThan: -1 }), /needs an age/],
    [() => pruneRuns(shared, { olderThan: new Date() }), /not a date/],
    [() => pruneRuns(shared, { olderThan: Date.now() - HOUR }), /not a date/],
    [() => pruneRuns(shared, { olderThan: "1d", dryrun: true }), /Did you mean "dryRun"/],
    [() => pruneRuns(shared, { olderThan: "1d" }, { dryRun: true }), /Too many arguments/],
    [() => resolveEffect(shared, "k", { happened: true, reslut: 1 }), /Did you mean "result"/],
    [() => resolveEffect(shared, URL, { happened: true }), /No open effect/],
    [() => memoryStore({ clock: Date.now }), /Did you mean "now"/],
    [() => sqliteStore("a.db", { creat: false }), /Did you mean "create"/],
    [() => postgresStore(URL, { schema: "" }), /1 to 63 bytes/],
    [() => postgresStore(URL, "s3cr3t"), /must be an object/],
    [() => postgresStore(URL, {}, "s3cr3t"), /Too many arguments/],
    [() => postgresStore({ connectionString: URL }), /needs a connection URL/],
  ])("%s", async (call, message) => {
    const error = await (async () => call())().catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "bad-usage", message: expect.stringMatching(message) });
    expect(error.message).not.toContain("s3cr3t");
  });
});
