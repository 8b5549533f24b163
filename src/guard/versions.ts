// Loads and saves runs. Every save is a compare-and-swap on the revision that was loaded.
import { randomUUID } from "node:crypto";
import { type Intent, NEW_RUN, type RunRecord } from "./core/run.ts";
import { decodeRecord, encodeRecord, rowLabelOf, spills } from "./record.ts";
import { type Entry, type RowReading, type Store, unavailable } from "./store.ts";

/** A run as it was at one revision. Revisions are random, so none comes round again, even after a run is removed. */
export interface Version {
  readonly run: RunRecord;
  readonly revision: string | null;
  /** The store's clock, when the run was read or written. */
  readonly now: number;
  /** When it last became unsettled or settled, if that is known. */
  readonly since: number | null;
  /** The open intents that are kept as entries. */
  readonly spilled: readonly Intent[];
}

export interface RunSnapshot extends Version {
  /** The values of the keys that were asked for, in their order. */
  readonly entries: readonly (string | null)[];
}

const INTENT = "open:";

/** `known` spares the work of decoding a run that has not changed. */
export async function load(
  store: Store,
  id: string,
  keys: readonly string[] = [],
  known?: Version,
): Promise<RunSnapshot> {
  let reading = await store.read(id, keys).catch(unavailable);
  let contents = known?.revision === reading.revision ? known : contentsOf(id, reading, false);
  if (contents === null) {
    reading = await store.read(id, keys, INTENT).catch(unavailable);
    contents = contentsOf(id, reading, true) as Version;
  }
  const { revision, now, entries } = reading;
  const { run, since, spilled } = contents;
  return { run, since, spilled, revision, now, entries: keys.map((key) => entries.get(key) ?? null) };
}

/** Null if the record needs intents that were not read with it. */
function contentsOf(id: string, reading: RowReading, hasIntents: boolean): Omit<Version, "revision" | "now"> | null {
  if (reading.record === null) return { run: NEW_RUN, since: null, spilled: [] };
  const { run, since, isSpilled } = decodeRecord(id, reading.record);
  if (!isSpilled) return { run, since, spilled: [] };
  if (!hasIntents) return null;
  const open = [...reading.entries]
    .filter(([key]) => key.startsWith(INTENT))
    .map(([, value]) => JSON.parse(value) as Intent)
    .sort((a, b) => a.startedAt - b.startedAt || (a.key < b.key ? -1 : 1));
  return { run: { ...run, open }, since, spilled: open };
}

export interface SaveOptions {
  /** Written with the record, or not at all. Of two with one key, the later stands. */
  entries?: readonly Entry[];
  durable?: boolean;
}

/** Replaces `from` with `run`. Gives null if someone else has replaced it first. */
export async function save(
  store: Store,
  id: string,
  from: Version,
  run: RunRecord,
  { entries = [], durable = false }: SaveOptions = {},
): Promise<Version | null> {
  const revision = randomUUID();
  const spilled = spills(run) ? run.open : [];
  const isUnsettled = rowLabelOf(run) === "unsettled";
  // Renewals and failed recoveries do not make an unfinished call any younger.
  const since = (isUnsettled && rowLabelOf(from.run) === "unsettled" ? from.since : null) ?? from.now;
  const change = {
    run: id,
    expected: from.revision,
    revision,
    record: encodeRecord(run, since),
    isUnsettled,
    entries: [...new Map([...entries, ...intentEntries(from.spilled, spilled)])],
    durable,
  };
  return (await store.write(change).catch(unavailable)) ? { run, revision, now: from.now, since, spilled } : null;
}

/** Deletes the intents that have gone, then writes those that have come. It is quick if the rest keep their order. */
function intentEntries(before: readonly Intent[], after: readonly Intent[]): Entry[] {
  const entries: Entry[] = [];
  let kept = 0;
  for (const intent of before) {
    if (intent === after[kept]) kept++;
    else entries.push([INTENT + intent.key, null]);
  }
  for (const intent of after.slice(kept)) entries.push([INTENT + intent.key, JSON.stringify(intent)]);
  return entries;
}
