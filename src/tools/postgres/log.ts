// What can be told of statements from their text and their replies.
import type { LogEntry, OpenResult, PlayResult } from "./protocol/jobs.ts";
import { masked } from "./protocol/sql.ts";
import { answerIn, messagesIn, type SqlAnswer, type SqlStatement } from "./protocol/wire.ts";

export const COMPARES_CLOCK = /\b(where|when)\b.*\b(now|current_timestamp|current_date|clock_timestamp)\b/is;

export function answerOfBytes(bytes: string): SqlAnswer {
  return answerIn(messagesIn(Buffer.from(bytes, "latin1")));
}

/** Whether it surely writes nothing. It may take locks. */
export function isPlainRead({ sql }: SqlStatement, schema: OpenResult): boolean {
  const lower = sql.toLowerCase();
  const isQuery = /^\s*(select|show)\b[^;]*;?\s*$/i.test(masked(sql)) && !/\b(into|nextval|setval)\b/.test(lower);
  return isQuery && !callsFunction(sql, schema);
}

/** Whether any statement or setting in a log, or only on one connection, has this in its text. */
export function mentions(log: readonly LogEntry[], pattern: RegExp, connection?: string): boolean {
  return log.some(
    (entry) =>
      "statement" in entry &&
      (connection ?? entry.connection) === entry.connection &&
      [entry.statement, ...(entry.statement.settings ?? [])].some(({ sql }) => pattern.test(sql)),
  );
}

/**
 * The positions of a connection's entries since it last held nothing, if the log's last entry has ended those with no
 * committed write. Under serializable isolation even a read can doom another transaction, so there it gives none.
 */
export function spentEntries(
  log: readonly LogEntry[],
  { finished, busy }: PlayResult<string>,
  schema: OpenResult,
): number[] {
  const last = log.at(-1) as LogEntry;
  const [name, other] = "closes" in last ? last.closes : [last.connection];
  if (other !== undefined || busy.includes(name) || isSerializable(log, schema)) return [];
  const own: number[] = [];
  let [hasWritten, hasCommittedWrite] = [false, false];
  for (const [at, entry] of log.entries()) {
    if ("closes" in entry ? !entry.closes.includes(name) : entry.connection !== name) continue;
    if ("closes" in entry && entry.closes.length > 1) return [];
    if ("statement" in entry && entry.statement.settings)
      [own.length, hasWritten, hasCommittedWrite] = [0, false, false];
    own.push(at);
    if ("closes" in entry) continue;
    const reply = finished[at].find(({ connection }) => connection === name);
    if (!reply) return [];
    const { tags, status, error } = answerOfBytes(reply.bytes);
    hasWritten ||=
      !isPlainRead(entry.statement, schema) && !tags.every((tag) => /^(BEGIN|START|SET|COMMIT|ROLLBACK)/.test(tag));
    const isUndone = error !== undefined || String(tags) === "ROLLBACK";
    hasCommittedWrite ||= hasWritten && (tags.includes("COMMIT") || (status === "I" && !isUndone));
  }
  return hasCommittedWrite ? [] : own;
}

/** What lets a statement tell who else holds a lock, or gives one up. */
const SEES_LOCKS = /\b(skip\s+locked|nowait|pg_try_\w+|pg_advisory_unlock\w*|rollback|commit|end|abort|pg_locks)\b/i;

/**
 * Whether the last entry can change places with its neighbours from other connections that also can. Neither of two open
 * transactions sees what the other does, so if neither waits, their order shows only in the numbers that they draw.
 */
export function commutes(log: readonly LogEntry[], { finished }: PlayResult<string>, schema: OpenResult): boolean {
  const [entry, ended] = [log.at(-1) as LogEntry, finished.at(-1) ?? []];
  if ("closes" in entry || ended.length !== 1 || ended[0].connection !== entry.connection) return false;
  const { sql } = entry.statement;
  const { status, tags } = answerOfBytes(ended[0].bytes);
  if (status !== "T" || SEES_LOCKS.test(sql) || callsFunction(sql, schema)) return false;
  return tags.every((tag) => /^(BEGIN|START|SET)/.test(tag)) || !(schema.hasTriggers || isSerializable(log, schema));
}

function isSerializable(log: readonly LogEntry[], schema: OpenResult): boolean {
  return schema.isSerializable || mentions(log, /serializable/i);
}

function callsFunction(sql: string, { functions }: OpenResult): boolean {
  return functions.some((name) => new RegExp(`${name.replace(/\W/g, ".")}"?\\s*\\(`, "i").test(sql));
}
