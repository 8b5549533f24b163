import { badUsage } from "../errors.ts";
import type { Row, RowChange, Store } from "../store.ts";
import { checkCall } from "../usage.ts";

interface Kept extends Pick<RowChange, "revision" | "record" | "isUnsettled"> {
  entries: Map<string, string>;
}

/** A store for tests. It guards only the callers that share this very object, and ends with the process. */
export function memoryStore(options: { now?: () => number } = {}, ...stray: never[]): Store {
  checkCall("memoryStore", options, stray, ["now"], { clock: "now" });
  const { now = Date.now } = options;
  if (typeof now !== "function") throw badUsage("now must be a function that gives milliseconds.");

  const runs = new Map<string, Kept>();
  const rowsWhere = (isWanted: (kept: Kept, run: string) => boolean): Row[] =>
    [...runs]
      .filter(([run, kept]) => isWanted(kept, run))
      .map(([run, { revision, record }]) => ({ now: now(), run, revision, record }));
  return {
    async read(run, keys, prefix) {
      const kept = runs.get(run);
      const all = kept?.entries ?? new Map<string, string>();
      const more = prefix === undefined ? [] : [...all.keys()].filter((key) => key.startsWith(prefix));
      const found = [...keys, ...more].filter((key) => all.has(key));
      const entries = new Map(found.map((key) => [key, all.get(key) as string]));
      return { now: now(), revision: kept?.revision ?? null, record: kept?.record ?? null, entries };
    },
    async write({ run, expected, revision, record, isUnsettled, entries: changes }) {
      const kept = runs.get(run);
      if ((kept?.revision ?? null) !== expected) return false;
      const entries = kept?.entries ?? new Map<string, string>();
      for (const [key, value] of changes) {
        if (value === null) entries.delete(key);
        else entries.set(key, value);
      }
      runs.set(run, { revision, record, isUnsettled, entries });
      return true;
    },
    async remove(run, revision) {
      return runs.get(run)?.revision === revision && runs.delete(run);
    },
    async unsettled() {
      return rowsWhere(({ isUnsettled }) => isUnsettled);
    },
    async page(prefix, after, limit) {
      const rows = rowsWhere(({ record }, run) => run > after && record.startsWith(prefix));
      return rows.sort((a, b) => (a.run < b.run ? -1 : 1)).slice(0, limit);
    },
    async clear(rows) {
      const unchanged = rows.filter(({ run, expected }) => runs.get(run)?.revision === expected);
      for (const { run, revision, record } of unchanged) {
        runs.set(run, { revision, record, isUnsettled: false, entries: new Map() });
      }
      return unchanged.map(({ run }) => run);
    },
    async close() {},
  };
}
