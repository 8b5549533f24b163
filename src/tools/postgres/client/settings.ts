// The settings of one connection. They go with each of its statements, so that an idle connection is no part of the
// database's state.
import { partsOfSql, sqlLiteral } from "../protocol/sql.ts";
import type { SqlAnswer, SqlStatement } from "../protocol/wire.ts";

const SETTING = /^(set\b(?!\s+(local|transaction|constraints)\b)|reset\b|discard\s+all\b)/i;
const LONE_SET_CONFIG = /^\s*select(\s*(pg_catalog\.)?set_config\s*\([^;()]*\)(\s+as\s+\S+)?\s*,?)+;?\s*$/i;
const LASTING_SET_CONFIG = /\bset_config\s*\([^;]*\bfalse\s*\)/i;
/** These run on the server's real clock. */
const TIMEOUT = /\b(statement|idle_in_transaction_session|idle_session|transaction)_timeout\b/i;

export class ConnectionSettings {
  all: SqlStatement[];
  /** By name, those that the connection started with. RESET goes back to them. */
  private readonly initial: ReadonlyMap<string, SqlStatement>;
  /** Those of the open transaction. */
  private pending: SqlStatement[] = [];
  /** Each has its name, and how many of those came before it. */
  private savepoints: [name: string, count: number][] = [];

  /** `startup` is the client's first message: a length, a version, and then names and values. */
  constructor(startup: Buffer) {
    const fields = [...String(startup.subarray(8)).matchAll(/([^\0]+)\0([^\0]*)\0/g)];
    const options = fields.find(([, name]) => name === "options")?.[2] ?? "";
    const given = [
      ...fields.filter(([, name]) => name === "lock_timeout" || name === "application_name"),
      ...options.matchAll(/(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)/g),
    ];
    const named = given.map(([, key, value]): [string, SqlStatement] => {
      const name = key.replaceAll("-", "_").toLowerCase();
      return [name, { sql: `select set_config(${[name, value.replace(/\\(.)/g, "$1")].map(sqlLiteral)}, false)` }];
    });
    this.initial = new Map(named.filter(([name]) => !TIMEOUT.test(name)));
    this.all = [...this.initial.values()];
  }

  /** Call it after each statement. It gives a verb phrase if that has set something which cannot be set again. */
  note(statement: SqlStatement, { tags, status, error }: SqlAnswer): string | undefined {
    const isLone = LONE_SET_CONFIG.test(statement.sql);
    if (!isLone && LASTING_SET_CONFIG.test(statement.sql)) {
      return "calls set_config for the whole connection, within a larger statement. rmc follows that only on its own.";
    }
    const mayMatter =
      this.pending.length + this.savepoints.length > 0 ||
      isLone ||
      tags.some((tag) => /^(SET|RESET|DISCARD|SAVEPOINT|RELEASE)/.test(tag));
    if (!mayMatter) return undefined;
    for (const [at, { text, code }] of partsOfSql(statement.sql).slice(0, tags.length).entries()) {
      if (isLone) this.pending.push(statement);
      else if (SETTING.test(code) && !TIMEOUT.test(code)) this.pending.push({ sql: text }, ...this.restoredBy(text));
      else if (tags[at] === "COMMIT") this.keep();
      else if (tags[at] === "ROLLBACK" && !/\bto\b/i.test(code)) [this.pending, this.savepoints] = [[], []];
      else if (/^(SAVEPOINT|RELEASE|ROLLBACK)$/.test(tags[at])) this.noteSavepoint(tags[at], text, code);
    }
    if (status === "I" && error) this.pending = [];
    if (status === "I") this.keep();
    return undefined;
  }

  private restoredBy(sql: string): SqlStatement[] {
    const reset = /^(?:reset|discard)\s+(.*)/is.exec(sql)?.[1].replace(/[\s"]/g, "").toLowerCase();
    return [...this.initial].flatMap(([name, setting]) => (reset === "all" || reset === name ? setting : []));
  }

  private noteSavepoint(tag: string, text: string, code: string): void {
    const { index, 1: word } = /("+|[^\s"]+)\s*$/.exec(code) as RegExpExecArray;
    const name = word.startsWith('"') ? text.slice(index + 1, index + word.length - 1) : word.toLowerCase();
    const at = this.savepoints.findLastIndex(([other]) => other === name);
    if (tag === "SAVEPOINT") this.savepoints.push([name, this.pending.length]);
    else if (tag === "RELEASE") this.savepoints.splice(at);
    else if (at >= 0) [this.pending.length, this.savepoints.length] = [this.savepoints[at][1], at + 1];
  }

  private keep(): void {
    this.savepoints = [];
    this.all = [...this.all, ...this.pending.splice(0)];
  }
}
