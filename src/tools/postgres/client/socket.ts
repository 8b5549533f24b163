// Takes the place of `pg`'s socket. All that lies above the wire, such as pools, row modes and type parsers, stays real.
import { Duplex } from "node:stream";
import type { CallingLife } from "../../../host/scenario/driver.ts";
import { answerOfBytes } from "../log.ts";
import { BLOCKED, type SentStatement, type SqlReply } from "../protocol/calls.ts";
import { framed, messagesIn, type SqlStatement, WireFields, type WireMessage } from "../protocol/wire.ts";
import { ConnectionSettings } from "./settings.ts";

const NOT_YET_DEFINED = "55000";

const connections = new WeakMap<CallingLife, number>();

export class DatabaseSocket extends Duplex {
  /** For each query that the client has been given and has not sent, what leads to the user's line. */
  readonly sites: (Error | undefined)[] = [];
  private readonly caller: CallingLife;
  private readonly service: number;
  private readonly name: string;
  /** From the client's first message on. */
  private settings: ConnectionSettings | undefined;
  private readonly prepared = new Map<string, { sql: string; types: number[] }>();
  private batch: WireMessage[] = [];
  private lastTurn: Promise<void> = Promise.resolve();
  private status = "I";
  private isHolding = false;
  private hasDrawn = false;

  constructor(caller: CallingLife, service: number) {
    super();
    this.caller = caller;
    this.service = service;
    connections.set(caller, (connections.get(caller) ?? 0) + 1);
    this.name = `${caller.id}/${connections.get(caller)}`;
  }

  connect(): void {
    process.nextTick(() => this.emit("connect"));
  }

  setNoDelay(): void {}
  setKeepAlive(): void {}
  ref(): void {}
  unref(): void {}
  override _read(): void {}

  override _write(chunk: Buffer, _: string, done: () => void): void {
    if (this.settings === undefined) {
      this.settings = new ConnectionSettings(chunk);
      this.inTurn(
        () => void this.push(Buffer.concat([framed("R", "\0\0\0\0"), framed("K", "\0".repeat(8)), framed("Z", "I")])),
      );
    } else for (const message of messagesIn(chunk)) this.hear(message);
    done();
  }

  override _final(done: () => void): void {
    this.inTurn(() => void this.destroy());
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.inTurn(async () => {
      if (this.isHolding) await this.caller.send(this.service, "close", [this.name]);
    });
    done(error);
  }

  private hear(message: WireMessage): void {
    const { type, body } = message;
    if (type === "H") {
      this.caller.fail(
        "unsupported",
        "reads rows a few at a time, as a cursor or a stream does, which rmc does not answer.",
      );
    } else if (type === "Q") this.run({ sql: new WireFields(body).text() });
    else if (type !== "S") this.batch.push(message);
    else {
      const statement = this.statementIn(this.batch.splice(0));
      if (statement) this.run(statement);
      else this.inTurn(() => void this.push(framed("Z", this.status)));
    }
  }

  private statementIn(batch: readonly WireMessage[]): SqlStatement | undefined {
    let statement: SqlStatement | undefined;
    for (const { type, body } of batch) {
      const fields = new WireFields(body);
      if (type === "P")
        this.prepared.set(fields.text(), { sql: fields.text(), types: fields.list(() => fields.int(4)) });
      if (type !== "B") continue;
      const [, name, formats] = [fields.text(), fields.text(), fields.list(() => fields.int(2))];
      const values = fields.list((at) => {
        const value = fields.value();
        return value && (formats[at] ? { hex: value.toString("hex") } : value.toString());
      });
      const { sql, types } = this.prepared.get(name) ?? { sql: "", types: [] };
      statement = { sql, bound: { types, values, binary: fields.list(() => fields.int(2))[0] === 1 } };
    }
    return statement;
  }

  private run(statement: SqlStatement): void {
    const { caller } = this;
    const settings = this.settings as ConnectionSettings;
    const site = this.sites.shift();
    this.inTurn(async () => {
      if (this.destroyed) return;
      let sent: SentStatement = this.isHolding ? statement : { ...statement, settings: settings.all };
      if (this.status !== "I") sent = { ...sent, inTransaction: true };
      try {
        const { bytes, isHolding, hasDrawn } = await this.replyTo(sent, site);
        const answer = answerOfBytes(bytes);
        [this.status, this.isHolding] = [answer.status, isHolding];
        const problem = settings.note(statement, answer);
        if (problem) caller.fail("unsupported", problem);
        if (this.hasDrawn && answer.error?.code === NOT_YET_DEFINED && /\b(curr|last)val\b/.test(answer.error.message))
          caller.fail(
            "unsupported",
            "calls currval or lastval, which rmc answers only in the transaction that took the number. Use RETURNING.",
          );
        this.hasDrawn ||= hasDrawn === true;
        // Its next life would take other numbers, and so counts as a retry.
        if (hasDrawn) Math.random();
        if (!this.destroyed) this.push(Buffer.from(bytes, "latin1"));
      } catch {
        // The failure has already ended the server's side.
        this.isHolding = false;
        this.destroy(Object.assign(new Error("read ECONNRESET"), { code: "ECONNRESET", syscall: "read" }));
      }
    });
  }

  /** If the service has put the statement in a transaction, this commits that, and the client gets one reply. */
  private async replyTo(statement: SentStatement, site: Error | undefined): Promise<SqlReply> {
    const { caller, service, name } = this;
    let sent = await caller.send(service, "query", [name, statement], site);
    if (sent === BLOCKED) sent = await caller.send(service, "wait", [name], site);
    const reply = sent as SqlReply;
    const { status, tags } = answerOfBytes(reply.bytes);
    if (!statement.settings || status === "I" || tags.some((tag) => /^(BEGIN|START)/.test(tag))) return reply;
    const end = await this.replyTo({ sql: status === "T" ? "commit" : "rollback", inTransaction: true }, site);
    const without = (type: string, { bytes }: SqlReply): Buffer[] =>
      messagesIn(Buffer.from(bytes, "latin1")).flatMap((message) => (message.type === type ? [] : [message.whole]));
    const bytes = Buffer.concat([...without("Z", reply), ...without("C", end)]).toString("latin1");
    return { bytes, isHolding: end.isHolding, hasDrawn: reply.hasDrawn || end.hasDrawn };
  }

  /** A connection answers in the order that it was asked. */
  private inTurn(work: () => void | Promise<void>): void {
    this.lastTurn = this.lastTurn.then(work);
  }
}
