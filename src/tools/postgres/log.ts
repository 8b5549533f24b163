// What can be told of statements from their text and their replies.
import type { SentStatement } from "./protocol/calls.ts";
import type { OpenResult, PlayResult, SqlLogEntry } from "./protocol/jobs.ts";
import { masked, partsOfSql, SEES_LOCKS } from "./protocol/sql.ts";
import { answerIn, messagesIn, type SqlAnswer, type SqlStatement } from "./protocol/wire.ts";

export const COMPARES_CLOCK = /\b(where|when)\b.*\b(now|current_timestamp|current_date|clock_timestamp)\b/is;
/** The tags of statements that touch no row. */
const CONTROL = /^(BEGIN|START|SET|COMMIT|ROLLBACK)/;

export function answerOfBytes(bytes: string): SqlAnswer {
  return answerIn(messagesIn(Buffer.from(bytes, "latin1")));
}

/** Whether it surely writes nothing. It may take locks. */
function isPlainRead({ sql }: SqlStatement, schema: OpenResult): boolean {
  const lower = sql.toLowerCase();
  const isQuery = /^\s*(select|show)\b[^;]*;?\s*$/i.test(masked(sql)) && !/\b(into|nextval|setval)\b/.test(lower);
  return isQuery && !callsFunction(sql, schema);
}

/** Whether it may leave a write behind, even if its client goes away before the reply. */
export function mayLandLate(statement: SentStatement, schema: OpenResult): boolean {
  if (statement.inTransaction) return partsOfSql(statement.sql).some(({ code }) => /^(commit|end)\b/i.test(code));
  return !isPlainRead(statement, schema) && !/^\s*(begin|start|set)\b[^;]*;?\s*$/i.test(statement.sql);
}

/** What may be a table that is read. It is no function, and no part of DELETE FROM, DISTINCT FROM or EXTRACT. */
const SOURCE = /(?<!\b(?:delete|distinct|extract\s*\(\s*\w+)\s+)\b(?:from|join|using)\s+([\w.]+)(?![\w.]|\s*\()/gi;
const TARGET = /\b(?:into|update|delete\s+from)\s+(?:only\s+)?([\w.]+)/gi;
const tableOf = (name: string): string => name.replace(/.*\./, "").toLowerCase();

/**
 * Whether it writes by what it has read and has not locked, as INSERT … WHERE NOT EXISTS does. Two of those can both read
 * before either commits, even outside any transaction. With `onlyItself`, that is only if it may race with its own copy.
 */
export function mayRace({ sql }: SqlStatement, { routines }: OpenResult, onlyItself: boolean): boolean {
  if (!partsOfSql(sql).every(({ code }) => /^(select|with|insert|update|delete|merge)\b/i.test(code))) return false;
  if (routines.length > 0 && callsFunction(sql, { functions: routines })) return true;
  const code = masked(sql).replace(/"+/g, ({ length }, at) => sql.slice(at + 1, at + length - 1).replace(/\W/g, "_"));
  if (!/\b(insert|(?<!\b(for|key)\s+)update|delete|merge)\b/i.test(code)) return false;
  const own = [...code.matchAll(/(\w+)\s+as\s*\(/gi)].map(([, name]) => name);
  const reads = [...code.matchAll(SOURCE)].filter(([, name]) => !own.includes(name));
  const written = [...code.matchAll(TARGET)].map(([, name]) => tableOf(name));
  if (onlyItself && !reads.some(([, name]) => written.includes(tableOf(name)))) return false;
  return reads.length > (code.match(/\bfor\s+(no\s+key\s+)?update\b/gi)?.length ?? 0);
}

/** Whether any statement or setting in a log, or only on one connection, has this in its text. */
export function mentions(log: readonly SqlLogEntry[], pattern: RegExp, connection?: string): boolean {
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
  log: readonly SqlLogEntry[],
  { finished, busy }: PlayResult<string>,
  schema: OpenResult,
): number[] {
  const last = log.at(-1) as SqlLogEntry;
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
    hasWritten ||= !isPlainRead(entry.statement, schema) && !tags.every((tag) => CONTROL.test(tag));
    const isUndone = error !== undefined || String(tags) === "ROLLBACK";
    hasCommittedWrite ||= hasWritten && (tags.includes("COMMIT") || (status === "I" && !isUndone));
  }
  const isSteered = (entry: SqlLogEntry, at: number): boolean => {
    if (at < own[0] || own.includes(at) || "closes" in entry) return false;
    const reply = finished
      .slice(at)
      .flat()
      .find(({ connection }) => connection === entry.connection);
    return mayHideLocks(entry.statement, reply && answerOfBytes(reply.bytes), schema);
  };
  return hasCommittedWrite || log.some(isSteered) ? [] : own;
}

/** Whether others' locks may have decided what it wrote or locked, in a way that its reply does not show. */
function mayHideLocks(statement: SqlStatement, answer: SqlAnswer | undefined, schema: OpenResult): boolean {
  if (answer?.tags.every((tag) => / 0$/.test(tag) || CONTROL.test(tag))) return false;
  const pattern = isPlainRead(statement, schema) ? /\bskip\s+locked\b/i : SEES_LOCKS;
  return schema.seesLocks || pattern.test(statement.sql);
}

const GIVES_UP_LOCKS = /\b(pg_advisory_unlock\w*|rollback|commit|end|abort)\b/i;

/**
 * Whether the last entry can change places with its neighbours from other connections that also can. Neither of two open
 * transactions sees what the other does, so if neither waits, their order shows only in the numbers that they draw.
 */
export function commutes(log: readonly SqlLogEntry[], { finished }: PlayResult<string>, schema: OpenResult): boolean {
  const [entry, ended] = [log.at(-1) as SqlLogEntry, finished.at(-1) ?? []];
  if ("closes" in entry || ended.length !== 1 || ended[0].connection !== entry.connection) return false;
  const { sql } = entry.statement;
  const { status, tags } = answerOfBytes(ended[0].bytes);
  if (status !== "T" || SEES_LOCKS.test(sql) || GIVES_UP_LOCKS.test(sql) || callsFunction(sql, schema)) return false;
  const mayFire = schema.hasTriggers && !isPlainRead(entry.statement, schema);
  const mayInteract = mayFire || schema.seesLocks || isSerializable(log, schema);
  return !mayInteract || tags.every((tag) => CONTROL.test(tag));
}

function isSerializable(log: readonly SqlLogEntry[], schema: OpenResult): boolean {
  return schema.isSerializable || mentions(log, /serializable/i);
}

function callsFunction(sql: string, { functions }: Pick<OpenResult, "functions">): boolean {
  return functions.some((name) => new RegExp(`${name.replace(/\W/g, ".")}"?\\s*\\(`, "i").test(sql));
}
