// Reads many runs, for an operator.
import { decodeRecord } from "./record.ts";
import { type Row, type Store, unavailable } from "./store.ts";
import { load, type Version } from "./versions.ts";

export interface Listed extends Omit<Version, "spilled"> {
  readonly id: string;
}

const PAGE = 1000;

/** Every run that has an owner, an unfinished call or an open effect. It costs the same however many others there are. */
export async function unsettledRuns(store: Store): Promise<Listed[]> {
  return decodeAll(store, await store.unsettled().catch(unavailable));
}

/** The runs whose record begins with `prefix`, a page at a time. No lock is held between two pages. */
export async function* pagesOfRuns(store: Store, prefix: string): AsyncGenerator<Listed[]> {
  for (let after = ""; ; ) {
    const rows = await store.page(prefix, after, PAGE).catch(unavailable);
    yield await decodeAll(store, rows);
    if (rows.length < PAGE) return;
    after = rows[PAGE - 1].run;
  }
}

async function decodeAll(store: Store, rows: readonly Row[]): Promise<Listed[]> {
  const runs: Listed[] = [];
  for (const { run: id, revision, record, now } of rows) {
    const { run, since, isSpilled } = decodeRecord(id, record);
    runs.push(isSpilled ? { ...(await load(store, id)), id } : { id, run, revision, now, since });
  }
  return runs;
}
