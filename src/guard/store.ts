// What a store does. It keeps a row and some entries for each run, and knows nothing of what they mean.
import { messageOf } from "../base/errors.ts";
import { GuardError } from "./errors.ts";

/**
 * Where claims and effects are kept. Every process that works on a run must use the same one. Make one with
 * `sqliteStore`, `postgresStore` or `memoryStore`.
 */
export interface Store {
  /** Closes the connections that the store opened. One that was handed in stays open. */
  close(): Promise<void>;
  /**
   * A run's row, with the entries that have one of `keys` or begin with `prefix`, as of one moment.
   * @internal
   */
  read(run: string, keys: readonly string[], prefix?: string): Promise<RowReading>;
  /**
   * Makes the whole change if the row is still at the expected revision, and says whether it was.
   * @internal
   */
  write(change: RowChange): Promise<boolean>;
  /**
   * Removes the row and its entries if it is still at `revision`, and says whether it was.
   * @internal
   */
  remove(run: string, revision: string): Promise<boolean>;
  /**
   * Every row that was last written with `isUnsettled`, and every unfinished one of the first format.
   * @internal
   */
  unsettled(): Promise<Row[]>;
  /**
   * Up to `limit` rows whose record begins with `prefix`: those that follow the run `after` in the store's own order.
   * @internal
   */
  page(prefix: string, after: string, limit: number): Promise<Row[]>;
  /**
   * Replaces each row that is still at its expected revision and removes its entries. Gives the runs that were.
   * @internal
   */
  clear(rows: readonly Replacement[]): Promise<string[]>;
}

export interface RowReading {
  /** The store's clock, in milliseconds since 1970. */
  now: number;
  revision: string | null;
  record: string | null;
  entries: ReadonlyMap<string, string>;
}

export interface Row {
  now: number;
  run: string;
  revision: string;
  record: string;
}

export interface RowChange extends Omit<Row, "now"> {
  /** Null if there must be no row yet. */
  expected: string | null;
  /** Whether the run has an owner, an unfinished call or an open effect. Such rows are indexed. */
  isUnsettled: boolean;
  /** No key comes twice. */
  entries: readonly Entry[];
  /** Whether it must be on disk before the store answers. */
  durable: boolean;
}

export type Replacement = Omit<Row, "now"> & { expected: string };

/** A value that belongs to a run, such as the result of an effect or a checkpoint. Writing null deletes it. */
export type Entry = readonly [key: string, value: string | null];

/** Gives any failure of a store's driver one code. */
export function unavailable(error: unknown): never {
  if (error instanceof GuardError) throw error;
  // A refused connection to a name with several addresses has its reasons in `errors`, and no message.
  const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  throw new GuardError("store-unavailable", `The guard's store failed: ${reason}`, { cause: error });
}
