// What every store must do with rows and entries. `open` gives a store on one database; two of them share it.
import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { createGuard } from "../../../src/entries/guard.ts";

export function rowsSuite(name, open) {
  describe(`${name}: rows`, () => {
    const change = (run, expected, revision, more = {}) => ({
      ...{
        run,
        expected,
        revision,
        record: `v2 unknown 0 {"r":"${revision}"}`,
        isUnsettled: false,
        entries: [],
        durable: false,
      },
      ...more,
    });

    test("a write needs the present revision, and takes its entry with it or not at all", async () => {
      const [store, run] = [await open(), randomUUID()];
      expect(await store.read(run, ["k"])).toMatchObject({ revision: null, record: null, entries: new Map() });
      expect(await store.write(change(run, "a", "b"))).toBe(false);
      expect(await store.write(change(run, null, "a", { entries: [["k", "1"]], durable: true }))).toBe(true);
      expect(await store.write(change(run, null, "b", { entries: [["k", "2"]] }))).toBe(false);
      expect(await store.write(change(run, "z", "b", { entries: [["k", "3"]] }))).toBe(false);
      expect(await store.read(run, ["k"])).toMatchObject({
        revision: "a",
        record: 'v2 unknown 0 {"r":"a"}',
        entries: new Map([["k", "1"]]),
      });
      expect(await store.remove(run, "z")).toBe(false);
      expect(await store.remove(run, "a")).toBe(true);
      expect(await store.write(change(run, null, "c"))).toBe(true);
      expect(await store.read(run, ["k"])).toMatchObject({ revision: "c", entries: new Map() });
    });

    test("one write puts and deletes many entries, and a prefix finds just its own", async () => {
      const [store, run] = [await open(), randomUUID()];
      const keys = ["a:", "a:1", 'a:"{,}\\', "a:💸", "a;", "a", "A:1", "a_1", "NULL"];
      await store.write(change(run, null, "a", { entries: keys.map((key) => [key, key]) }));
      const entries = [
        ["a:1", null],
        ["a:", "new"],
        ["missing", null],
      ];
      expect(await store.write(change(run, "z", "b", { entries: [["NULL", null]] }))).toBe(false);
      expect(await store.write(change(run, "a", "b", { entries }))).toBe(true);
      expect(Object.fromEntries((await store.read(run, ["NULL", "missing"], "a:")).entries)).toEqual({
        NULL: "NULL",
        "a:": "new",
        [keys[2]]: keys[2],
        "a:💸": "a:💸",
      });
    });

    test("of many writes from one revision, one succeeds", async () => {
      const run = randomUUID();
      const stores = await Promise.all(Array.from({ length: 8 }, open));
      const first = await Promise.all(stores.map((store, index) => store.write(change(run, null, `a${index}`))));
      const from = `a${first.indexOf(true)}`;
      const second = await Promise.all(stores.map((store, index) => store.write(change(run, from, `b${index}`))));
      expect([first, second].map((all) => all.filter(Boolean).length)).toEqual([1, 1]);
    });

    test("text stays text", async () => {
      const guard = createGuard({ store: await open() });
      const id = `'; DROP TABLE rmc_guard_runs; -- $1 ? 💸 ${randomUUID()}`;
      const state = { text: "\0 \ud800 '\"\\" };
      await guard.run(id, async (run) => run.commit(await run.effect(id, () => state)));
      expect((await guard.read(id)).state).toEqual(state);
    });
  });
}
