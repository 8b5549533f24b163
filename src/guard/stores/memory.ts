import type { Store } from "../store.ts";

interface Row {
  revision: string;
  record: string;
  hasOpen: boolean;
  entries: Map<string, string>;
}

/** A store for tests. It guards only the callers that share this very object, and ends with the process. */
export function memoryStore({ now = Date.now }: { now?: () => number } = {}): Store {
  const rows = new Map<string, Row>();
  return {
    async read(run, key) {
      const row = rows.get(run);
      const entry = key === null ? undefined : row?.entries.get(key);
      return { now: now(), revision: row?.revision ?? null, record: row?.record ?? null, entry: entry ?? null };
    },
    async write({ run, expected, revision, record, hasOpen, entry }) {
      const row = rows.get(run);
      if ((row?.revision ?? null) !== expected) return false;
      const entries = row?.entries ?? new Map<string, string>();
      if (entry) entries.set(...entry);
      rows.set(run, { revision, record, hasOpen, entries });
      return true;
    },
    async remove(run, revision) {
      return rows.get(run)?.revision === revision && rows.delete(run);
    },
    async unsettled() {
      return [...rows].filter(([, row]) => row.hasOpen).map(([run, { record }]) => ({ run, record, now: now() }));
    },
    async close() {},
  };
}
