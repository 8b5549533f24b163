// What a scenario asks of the process that runs its database. That process remembers nothing that matters between jobs.
import type { ErrorCode } from "../../../base/codes.ts";
import type { SentStatement, SqlReply } from "./calls.ts";

export interface OpenJob {
  readonly setupSql: string;
  /** The URL of a server, or else the path of PGlite. */
  readonly server: string | undefined;
  readonly pglite: string | undefined;
}

export interface TableShape {
  /** As a property names it. A partition goes by its parent's name. */
  readonly name: string;
  readonly columns: readonly { readonly name: string; readonly type: number }[];
  /** The columns of its primary key. */
  readonly key: readonly string[];
}

export interface OpenResult {
  /** They come first among the relations. The rest are sequences. */
  readonly tables: readonly TableShape[];
  /** For each relation, its rows as a JSON array of arrays of text. */
  readonly initial: readonly string[];
  /** The names of the user's functions that may write. */
  readonly functions: readonly string[];
  /** Those of them that both read and write rows. */
  readonly routines: readonly string[];
  /** Whether that is the default isolation level. */
  readonly isSerializable: boolean;
  /** Whether a trigger of the user's could do what a statement's text does not show. */
  readonly hasTriggers: boolean;
  /** Whether a function or a view of the user's can tell that a lock is taken. */
  readonly seesLocks: boolean;
}

/** By position, the rows of those relations that differ from the initial ones. */
export type RowChanges = Readonly<Record<number, string>>;

/** A statement on a connection, or the end of some connections. */
export type SqlLogEntry<Name = string> =
  | { readonly connection: Name; readonly statement: SentStatement; readonly clock: number }
  | { readonly closes: readonly Name[] };

/** Puts these rows in place, and plays the log. */
export interface PlayJob {
  readonly base: RowChanges;
  readonly log: readonly SqlLogEntry<number>[];
}

export interface Finished<Name = string> extends SqlReply {
  readonly connection: Name;
  readonly hasReadClock: boolean;
}

export interface PlayResult<Name = number> {
  /** For each entry, the statements that then came to an end: its own, and any that it released. */
  readonly finished: readonly (readonly Finished<Name>[])[];
  /** The connections that hold something or are blocked, at the end. */
  readonly busy: readonly Name[];
  /** What is left once those are rolled back. */
  readonly committed: RowChanges;
}

export type JobReply<T> = { readonly result: T } | { readonly code: ErrorCode; readonly message: string };
