import { randomUUID } from "node:crypto";
import { messageOf } from "../errors.ts";
import { NEW_RUN, type Run } from "./core/run.ts";
import { GuardError } from "./errors.ts";

/** The version of the tables, and of the records in them. */
export const STORE_VERSION = 1;

/**
 * Where claims and effects are kept. Every process that works on a run must use the same one. Make one with
 * `sqliteStore`, `postgresStore` or `memoryStore`.
 */
export interface Store {
  /** Closes the connection if the store opened it. One that was handed in stays open. */
  close(): Promise<void>;
  /**
   * A run's row and one of its entries, as of one moment.
   * @internal
   */
  read(run: string, entry: string | null): Promise<Reading>;
  /**
   * Makes the whole change if the row is still at the expected revision, and says whether it was.
   * @internal
   */
  write(change: Change): Promise<boolean>;
  /**
   * Removes the row and its entries if it is still at `revision`, and says whether it was.
   * @internal
   */
  remove(run: string, revision: string): Promise<boolean>;
  /**
   * The rows that were last written with `hasOpen`.
   * @internal
   */
  unsettled(): Promise<{ run: string; record: string; now: number }[]>;
}

export interface Reading {
  /** The store's clock, in milliseconds since 1970. */
  now: number;
  revision: string | null;
  record: string | null;
  entry: string | null;
}

export interface Change {
  run: string;
  /** Null if there must be no row yet. */
  expected: string | null;
  revision: string;
  record: string;
  hasOpen: boolean;
  entry: Entry | null;
  /** Whether it must be on disk before the store answers. */
  durable: boolean;
}

/** A value that belongs to a run: the result of an effect, the receipt for a fork, or a checkpoint. */
export type Entry = readonly [key: string, value: string];

/** A run as it was at one revision. Revisions are random, so none comes round again, even after a run is removed. */
export interface Version {
  readonly run: Run;
  readonly revision: string | null;
}

export interface Snapshot extends Version {
  readonly now: number;
  readonly entry: string | null;
}

export async function load(store: Store, id: string, entry: string | null = null): Promise<Snapshot> {
  const reading = await store.read(id, entry).catch(unavailable);
  const run = reading.record === null ? NEW_RUN : (JSON.parse(reading.record) as Run);
  return { run, revision: reading.revision, now: reading.now, entry: reading.entry };
}

export interface SaveOptions {
  entry?: Entry | null;
  durable?: boolean;
}

/** Replaces `from` with `run`. Gives null if someone else has replaced it first. */
export async function save(
  store: Store,
  id: string,
  from: Version,
  run: Run,
  { entry = null, durable = false }: SaveOptions = {},
): Promise<Version | null> {
  const revision = randomUUID();
  const row = { run: id, expected: from.revision, revision, record: JSON.stringify(run), hasOpen: run.open.length > 0 };
  return (await store.write({ ...row, entry, durable }).catch(unavailable)) ? { run, revision } : null;
}

/** Gives any failure of a store's driver one code. */
export function unavailable(error: unknown): never {
  if (error instanceof GuardError) throw error;
  // A refused connection to a name with several addresses has its reasons in `errors`, and no message.
  const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  throw new GuardError("store-unavailable", `The guard's store failed: ${reason}`, { cause: error });
}
