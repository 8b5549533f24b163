// What a connection in a process asks of the service, and what it gets.
import type { SqlStatement } from "./wire.ts";

export interface SentStatement extends SqlStatement {
  /**
   * Present if the connection holds nothing on the server, so that any other would do as well, once it has been given
   * these settings.
   */
  readonly settings?: readonly SqlStatement[];
  /** The connection is in a transaction. */
  readonly inTransaction?: true;
  /** The service adds this, to run it in a transaction that the connection then commits as a step of its own. */
  readonly opens?: true;
}

/** The arguments of each method. A connection's name is its `CallingLife`'s id, a slash and a number. */
export interface DatabaseCalls {
  query: [connection: string, statement: SentStatement];
  /** For the reply to a statement that was blocked. */
  wait: [connection: string];
  close: [connection: string];
  /** Only rmc makes these three. */
  late: [connection: string, statement: SentStatement];
  linger: [connection: string];
  hangUp: [caller: string];
}

export interface SqlReply {
  /** The server's messages, a byte to a character. */
  readonly bytes: string;
  /** Whether the connection is now in a transaction, or has a lock or a temporary table. */
  readonly isHolding: boolean;
  /** Whether it took a number from a sequence. */
  readonly hasDrawn?: boolean;
}

/** The reply to a statement that waits for a lock. */
export const BLOCKED = "blocked";
