// A database that rmc has to itself: PGlite, or a scratch database on a server.
import { RmcError } from "../../../base/errors.ts";
import { answerIn, packetOf, type SqlAnswer, type WireMessage } from "../protocol/wire.ts";

export interface Backend {
  /** 0 on PGlite. */
  readonly pid: number;
  /** Gives the messages up to the next ReadyForQuery. Several packets may be under way. */
  send(packet: Buffer): Promise<WireMessage[]>;
}

export interface SqlEngine {
  /** For rmc's own statements. PGlite has only this one. */
  readonly own: Backend;
  connect(): Promise<Backend>;
  close(): Promise<void>;
}

/** Runs SQL of rmc's own. */
export async function ask(backend: Backend, sql: string): Promise<SqlAnswer["rows"]> {
  const { error, rows } = answerIn(await backend.send(packetOf({ sql })));
  if (error) throw new RmcError("postgres", `PostgreSQL refused a statement of rmc's own: ${error.message}.`);
  return rows;
}

/** All that DISCARD ALL does, except to drop the plans. */
const AFRESH =
  "close all; set session authorization default; reset role; reset all; deallocate all; " +
  "select pg_advisory_unlock_all(); discard temp; discard sequences";

export async function resetBackend(backend: Backend, isInTransaction: boolean): Promise<void> {
  await ask(backend, isInTransaction ? `rollback; ${AFRESH}` : AFRESH);
}
