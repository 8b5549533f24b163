import { RmcError } from "../../../base/errors.ts";
import { clipped } from "../../../base/text.ts";
import { partsOfSql } from "../protocol/sql.ts";
import { answerIn, packetOf } from "../protocol/wire.ts";
import { ask, type Backend, resetBackend } from "./engine.ts";
import { limitMetBy } from "./limits.ts";
import { REPEATABLE_FUNCTIONS, repeatable } from "./repeatable.ts";

/** Files that were joined may each begin with a byte order mark. `pg_dump` writes these two commands of psql's. */
const NOT_SQL = /^\uFEFF|(?<=;\s*)\uFEFF|^\\(un)?restrict \w+/gm;

/** Runs the user's set-up SQL a statement at a time, as psql would. */
export async function runSetup(backend: Backend, given: string, isOnServer: boolean): Promise<void> {
  await ask(backend, REPEATABLE_FUNCTIONS);
  const sql = given.replace(NOT_SQL, "");
  let status = "I";
  for (const { text, start } of partsOfSql(sql)) {
    const refuse = (problem: string, position = 1): RmcError => {
      const lines = sql.split("\n");
      const line = sql.slice(0, start + Math.min(position, text.length)).split("\n").length;
      return new RmcError(
        "bad-model",
        `Line ${line} of the set-up SQL ${problem}.\n    ${clipped(lines[line - 1].trim(), 100)}`,
      );
    };
    const limit = limitMetBy(text, isOnServer, false);
    if (limit) throw refuse(limit);
    const rewritten = repeatable(text);
    const answer = answerIn(await backend.send(packetOf({ sql: rewritten })));
    if (answer.error) throw refuse(`failed: ${answer.error.message}`, rewritten === text ? answer.error.position : 1);
    status = answer.status;
  }
  if (status !== "I") throw new RmcError("bad-model", "The set-up SQL begins a transaction, and does not commit it.");
  await resetBackend(backend, false);
}
