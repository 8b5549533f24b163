// The settings of one connection. They go with each of its statements, so that an idle connection is no part of the
// database's state.
import { partsOfSql, sqlLiteral } from "../protocol/sql.ts";
import type { SqlAnswer, SqlStatement } from "../protocol/wire.ts";

const SETTING = /^(set\b(?!\s+(local|transaction|constraints)\b)|reset\b|discard\s+all\b)/i;
const LONE_SET_CONFIG = /^\s*select(\s*(pg_catalog\.)?set_config\s*\([^;()]*\)(\s+as\s+\S+)?\s*,?)+;?\s*$/i;
const LASTING_SET_CONFIG = /\bset_config\s*\([^;]*\bfalse\s*\)/i;
/** These run on the server's real clock. */
const TIMEOUT = /\b(statement|idle_in_transaction_session|idle_session|transaction)_timeout\b/i;

export class Settings {
  all: SqlStatement[];
  /** Those of the open transaction. */
  private pending: SqlStatement[] = [];

  /** `startup` is the client's first message: a length, a version, and then names and values. */
  constructor(startup: Buffer) {
    const fields = [...String(startup.subarray(8)).matchAll(/([^\0]+)\0([^\0]*)\0/g)];
    const options = fields.find(([, name]) => name === "options")?.[2] ?? "";
    const given = [
      ...fields.filter(([, name]) => name === "lock_timeout"),
      ...options.matchAll(/(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)/g),
    ];
    this.all = given
      .map(([, name, value]) => [name.replaceAll("-", "_"), value.replace(/\\(.)/g, "$1")].map(sqlLiteral))
      .map(([name, value]) => ({ sql: `select set_config(${name}, ${value}, false)` }))
      .filter(({ sql }) => !TIMEOUT.test(sql));
  }

  /** Call it after each statement. It gives a verb phrase if that has set something which cannot be set again. */
  note(statement: SqlStatement, { tags, status, error }: SqlAnswer): string | undefined {
    const isLone = LONE_SET_CONFIG.test(statement.sql);
    if (!isLone && LASTING_SET_CONFIG.test(statement.sql)) {
      return "calls set_config for the whole connection, within a larger statement. rmc follows that only on its own.";
    }
    const mayMatter = this.pending.length > 0 || isLone || tags.some((tag) => /^(SET|RESET|DISCARD)/.test(tag));
    if (!mayMatter) return undefined;
    for (const [at, { text, code }] of partsOfSql(statement.sql).slice(0, tags.length).entries()) {
      if (isLone || (SETTING.test(code) && !TIMEOUT.test(code))) this.pending.push(isLone ? statement : { sql: text });
      else if (tags[at] === "COMMIT") this.keep();
      else if (tags[at] === "ROLLBACK" && !/\bto\b/i.test(code)) this.pending = [];
    }
    if (status === "I" && error) this.pending = [];
    if (status === "I") this.keep();
    return undefined;
  }

  private keep(): void {
    this.all = [...this.all, ...this.pending.splice(0)];
  }
}
