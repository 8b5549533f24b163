// The statements that rmc refuses, because it could not undo them or could not answer them truthfully.
import { hasBody, partsOfSql, withBodyOpen } from "../protocol/sql.ts";

type Limit = readonly [pattern: RegExp, why: string];

const ALWAYS: readonly Limit[] = [
  [/\b(alter\s+system|(create|alter|drop)\s+(database|tablespace|subscription))\b/i, "reaches beyond its own database"],
  [/^copy\b/i, "is a COPY, which rmc does not answer. Use INSERT, as `pg_dump --inserts` writes"],
];
const ON_SERVER: readonly Limit[] = [
  [/\b(create|alter|drop)\s+(role|user|group)\b/i, "changes a role, which would outlive the scratch database"],
  [/\b(dblink\w*|pg_(terminate|cancel)_backend)\s*\(/i, "reaches beyond its own database"],
];
const IN_RUN: readonly Limit[] = [
  [/^listen\b/i, "waits for notifications, which rmc does not deliver. Wait with `until`"],
  [
    /^(refresh\s+materialized|prepare\s+transaction)\b|\blo_(creat|import|put|from_bytea|unlink)/i,
    "changes something other than rows",
  ],
];

/** Why rmc refuses some SQL, as a verb phrase, if it does. */
export function limitMetBy(sql: string, isOnServer: boolean, isInRun: boolean): string | undefined {
  const limits = [...ALWAYS, ...(isOnServer ? ON_SERVER : []), ...(isInRun ? IN_RUN : [])];
  const codes = partsOfSql(sql).map((part) => (hasBody(part) ? withBodyOpen(part) : part.code));
  return limits.find(([pattern]) => codes.some((code) => pattern.test(code)))?.[1];
}
