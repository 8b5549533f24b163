// Plays a log of statements on as many connections as it names. After each it waits until every statement has ended or is
// blocked, which `pg_blocking_pids` tells, as in PostgreSQL's own isolation tester.
import { setTimeout as sleep } from "node:timers/promises";
import type { SentStatement } from "../protocol/calls.ts";
import type { Finished, PlayResult, SqlLogEntry } from "../protocol/jobs.ts";
import { framed, packetOf, WireFields, type WireMessage } from "../protocol/wire.ts";
import { ask, type Backend, resetBackend, type SqlEngine } from "./engine.ts";
import { CLOCK_NOTICE, CLOCK_SETTINGS, repeatable } from "./repeatable.ts";

interface Line {
  readonly name: number;
  readonly backend: Backend;
  status: string;
  /** The clock when its transaction began. */
  began: number;
  mayHold: boolean;
  /** Not after SET ROLE. */
  isSuperuser: boolean;
  /** Its statement, until that has ended. */
  running: Promise<void> | undefined;
  reply: WireMessage[] | undefined;
  /** The backends that it waits for, when that was last asked. */
  blockers: number[];
}

/** What can outlast a transaction on a connection, other than a setting. */
export const MAY_HOLD = /advisory_lock|\b(temp|temporary|pg_temp|prepare|with\s+hold)\b/i;
const IS_HOLDING = `select exists (select from pg_locks where locktype = 'advisory' and (pid = pg_backend_pid() or pid is null))
  or exists (select from pg_class where relnamespace = pg_my_temp_schema())
  or exists (select from pg_prepared_statements) or exists (select from pg_cursors where is_holdable)`;

export class Player {
  private readonly engine: SqlEngine;
  /** Whether a function of the user's may take a lock or make a temporary table. */
  private readonly mayHold: boolean;
  private readonly spare: Backend[] = [];
  private readonly lines = new Map<number, Line>();
  private readonly packets = new Map<string, Buffer>();
  private hasBlocked = false;
  /** The highest id of a relation after the set-up. Any higher one is temporary. */
  private lastRelation = 0;

  constructor(engine: SqlEngine, mayHold: boolean) {
    this.engine = engine;
    this.mayHold = mayHold;
  }

  /** Afterwards every connection is rolled back. */
  async play(log: readonly SqlLogEntry<number>[]): Promise<Omit<PlayResult, "committed">> {
    const finished: Finished<number>[][] = [];
    this.hasBlocked = false;
    this.lastRelation ||= Number(await ask(this.engine.own, "select max(oid) from pg_class"));
    for (const entry of log) {
      if ("closes" in entry) await this.close(entry.closes);
      else await this.start(entry.connection, entry.statement, entry.clock);
      await this.settle();
      finished.push(await this.collect());
    }
    const busy = [...this.lines.keys()];
    await this.close(busy);
    return { finished, busy };
  }

  private async start(name: number, statement: SentStatement, clock: number): Promise<void> {
    const line = this.lines.get(name) ?? (await this.connect(name, statement));
    const { backend } = line;
    if (line.status === "I") line.began = clock;
    line.mayHold ||= MAY_HOLD.test(statement.sql);
    // The statement that closes a circle of waits is the one to fail, and it need not wait a second to find that out.
    const patience = this.running().length > 0 ? "1ms" : "1s";
    const settings = [
      ...(statement.opens ? ["begin"] : []),
      ...(clock > 0 ? [line.began, clock].map((reading, at) => `set "${CLOCK_SETTINGS[at]}" = ${reading}`) : []),
      ...(this.hasBlocked && line.isSuperuser ? [`set deadlock_timeout = '${patience}'`] : []),
    ];
    const set = settings.length > 0 && line.status !== "E" && backend.send(packetOf({ sql: settings.join(";") }));
    line.running = Promise.all([backend.send(this.packetOf(statement)), set]).then(([reply]) => {
      [line.running, line.reply, line.status] = [undefined, reply, String(reply.at(-1)?.body)];
      line.isSuperuser = isSuperuserAfter(reply, line.isSuperuser);
    });
  }

  private async connect(name: number, { settings = [] }: SentStatement): Promise<Line> {
    const backend = this.spare.pop() ?? (await this.engine.connect());
    const replies = await Promise.all(settings.map((setting) => backend.send(this.packetOf(setting))));
    const line = {
      name,
      backend,
      status: "I",
      began: 0,
      mayHold: this.mayHold,
      isSuperuser: isSuperuserAfter(replies.flat(), true),
      running: undefined,
      reply: undefined,
      blockers: [],
    };
    this.lines.set(name, line);
    return line;
  }

  private async settle(): Promise<void> {
    for (let running = this.running(); running.length > 0; running = this.running()) {
      const anyEnd = Promise.race(running.map((line) => line.running)).then(() => true);
      const mayBeBlocked = this.lines.size > 1;
      if (await (mayBeBlocked ? Promise.race([anyEnd, sleep(1, false)]) : anyEnd)) continue;
      const blockersOf = ({ backend: { pid } }: Line): string =>
        `pg_blocking_pids(${pid}) || pg_safe_snapshot_blocking_pids(${pid})`;
      const [lists] = await ask(this.engine.own, `select ${running.map(blockersOf)}`);
      for (const [at, line] of running.entries()) line.blockers = lists[at]?.match(/\d+/g)?.map(Number) ?? [];
      const isBlocked = running.every((line) => line.running && line.blockers.length > 0);
      // In a deadlock, PostgreSQL has yet to choose which statement fails.
      if (!isBlocked || lastBlockedFirst(running).length < running.length) continue;
      this.hasBlocked = true;
      return;
    }
  }

  private async collect(): Promise<Finished<number>[]> {
    const finished: Finished<number>[] = [];
    for (const line of [...this.lines.values()].sort((a, b) => a.name - b.name)) {
      const { name, backend, reply, status, mayHold } = line;
      if (reply === undefined) continue;
      line.reply = undefined;
      const isHolding = status !== "I" || (mayHold && (await ask(backend, IS_HOLDING))[0][0] === "t");
      const isReading = ({ type, body }: WireMessage): boolean => type === "N" && body.includes(`M${CLOCK_NOTICE}\0`);
      // A report of a setting depends on what the connection had before.
      const kept = reply.filter((message) => message.type !== "S" && !isReading(message));
      const bytes = Buffer.concat(kept.map((message) => withoutIds(message, this.lastRelation))).toString("latin1");
      finished.push({ connection: name, bytes, isHolding, hasReadClock: reply.some(isReading) });
      if (!isHolding) await this.close([name]);
    }
    return finished;
  }

  private async close(names: readonly number[]): Promise<void> {
    const lines = names.flatMap((name) => this.lines.get(name) ?? []);
    // None of them must be let through by the end of another.
    for (const line of lastBlockedFirst(lines.filter(({ running }) => running))) {
      await Promise.all([line.running, ask(this.engine.own, `select pg_cancel_backend(${line.backend.pid})`)]);
    }
    await Promise.all(lines.map(({ backend, status }) => resetBackend(backend, status !== "I")));
    for (const { name, backend } of lines) {
      this.lines.delete(name);
      this.spare.push(backend);
    }
  }

  private running(): Line[] {
    return [...this.lines.values()].filter(({ running }) => running);
  }

  private packetOf({ sql, bound }: SentStatement): Buffer {
    const key = JSON.stringify([sql, bound]);
    if (!this.packets.has(key)) this.packets.set(key, packetOf({ sql: repeatable(sql), bound }));
    return this.packets.get(key) as Buffer;
  }
}

/** Each comes before those that block it. Those that block each other in a circle are left out. */
function lastBlockedFirst(lines: readonly Line[]): Line[] {
  const last = lines.filter(({ backend }) => !lines.some(({ blockers }) => blockers.includes(backend.pid)));
  return last.length === 0 ? [] : [...last, ...lastBlockedFirst(lines.filter((line) => !last.includes(line)))];
}

function isSuperuserAfter(messages: readonly WireMessage[], before: boolean): boolean {
  const report = messages.findLast(({ type, body }) => type === "S" && body.includes("is_superuser\0"));
  return report ? report.body.includes("\0on\0") : before;
}

/** Without the numbers that differ in each play: of a temporary table and its schema, a process or a transaction. */
function withoutIds({ type, body, whole }: WireMessage, lastRelation: number): Buffer {
  if (type === "T") {
    const fields = new WireFields(body);
    for (const column of fields.list(() => [fields.text(), fields.take(18)][1] as Buffer))
      if (column.readUInt32BE() > lastRelation) column.writeUInt32BE(0);
  }
  if (type !== "E") return whole;
  const text = body.toString("latin1").replace(/(pg_temp)_\d+|(Reason code: [^\0]*?) \d+/g, "$1$2");
  return framed(type, text.includes("\0C40P01\0") ? text.replace(/\0[DW][^\0]*/g, "") : text);
}
