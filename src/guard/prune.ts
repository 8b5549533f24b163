// Deletes what is kept about finished runs.
import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { prunedRecord } from "./core/run.ts";
import { badUsage } from "./errors.ts";
import { type Listed, pagesOfRuns } from "./listing.ts";
import type { TimeSpan } from "./options.ts";
import { encodeRecord, prefixOf } from "./record.ts";
import { type Replacement, type Store, unavailable } from "./store.ts";
import { ageOf, checkCall, checkFlag, checkStore } from "./usage.ts";

export interface PruneOptions {
  /** How long ago a run's last call must have ended. */
  olderThan: TimeSpan;
  /** Gives the runs that would be pruned, and changes nothing. */
  dryRun?: boolean;
}

/**
 * Deletes the results, receipts and other records of finished runs, and gives their ids. Each id stays behind, so a
 * later call on it throws `pruned` and cannot fire its effects again. A run that changes meanwhile is left alone.
 */
export async function pruneRuns(store: Store, options: PruneOptions, ...stray: never[]): Promise<string[]> {
  checkStore(store, "pruneRuns");
  const synonyms = { before: "olderThan", age: "olderThan", maxAge: "olderThan" };
  checkCall("pruneRuns", options ?? {}, stray, ["olderThan", "dryRun"], synonyms);
  if (options?.olderThan === undefined) {
    throw badUsage('Say how old a finished run must be, such as { olderThan: "30d" }.');
  }
  checkFlag(options.dryRun, "dryRun");
  const leastAge = ageOf(options.olderThan);

  const pruned: string[] = [];
  for await (const page of pagesOfRuns(store, prefixOf("finished"))) {
    const old = page.filter(({ now, since }) => since !== null && now - since >= leastAge);
    if (options.dryRun) pruned.push(...old.map(({ id }) => id));
    else if (old.length > 0) pruned.push(...(await store.clear(old.flatMap(tombstoneOf)).catch(unavailable)));
    // SQLite answers at once, and this process may have leases to renew.
    await nextTurn();
  }
  return pruned;
}

function tombstoneOf({ id, run, revision, now }: Listed): Replacement | [] {
  const left = prunedRecord(run);
  return left ? { run: id, expected: revision as string, revision: randomUUID(), record: encodeRecord(left, now) } : [];
}
