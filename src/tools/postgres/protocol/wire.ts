// PostgreSQL's frontend/backend protocol, version 3. A message is a letter, a length, and a body.
import { serialize } from "pg-protocol";

export interface WireMessage {
  readonly type: string;
  readonly body: Buffer;
  /** With its letter and length. */
  readonly whole: Buffer;
}

/** What a client sends before it waits for an answer. It names no prepared statement, and so runs on any connection. */
export interface SqlStatement {
  readonly sql: string;
  /** Absent for a simple query, which may hold several statements. */
  readonly bound?: {
    readonly types: readonly number[];
    readonly values: readonly (string | null | { readonly hex: string })[];
    /** Whether results are wanted in binary. */
    readonly binary: boolean;
  };
}

const HEADER = 5;

/** The whole messages at the start of some bytes. */
export function messagesIn(bytes: Buffer): WireMessage[] {
  const messages: WireMessage[] = [];
  for (let at = 0; at + HEADER <= bytes.length; ) {
    const end = at + 1 + bytes.readInt32BE(at + 1);
    if (end > bytes.length) break;
    const whole = bytes.subarray(at, end);
    messages.push({ type: String.fromCharCode(bytes[at]), body: whole.subarray(HEADER), whole });
    at = end;
  }
  return messages;
}

export function framed(type: string, body = ""): Buffer {
  const message = Buffer.from(`${type}\0\0\0\0${body}`, "latin1");
  message.writeInt32BE(message.length - 1, 1);
  return message;
}

export function packetOf({ sql, bound }: SqlStatement): Buffer {
  if (!bound) return serialize.query(sql);
  const values = bound.values.map((value) =>
    typeof value === "object" && value ? Buffer.from(value.hex, "hex") : value,
  );
  return Buffer.concat([
    serialize.parse({ text: sql, types: [...bound.types] }),
    serialize.bind({ values, binary: bound.binary }),
    serialize.describe({ type: "P" }),
    serialize.execute(),
    serialize.sync(),
  ]);
}

/** Reads the fields of a body in turn. */
export class WireFields {
  private readonly body: Buffer;
  private at = 0;

  constructor(body: Buffer) {
    this.body = body;
  }

  text(): string {
    return this.take(this.body.indexOf(0, this.at) + 1 - this.at)
      .subarray(0, -1)
      .toString();
  }

  int(size: 2 | 4): number {
    return size === 2 ? this.take(2).readUInt16BE() : this.take(4).readInt32BE();
  }

  /** A count, and that many items. */
  list<T>(item: (position: number) => T): T[] {
    return Array.from({ length: this.int(2) }, (_, position) => item(position));
  }

  value(): Buffer | null {
    const length = this.int(4);
    return length < 0 ? null : this.take(length);
  }

  take(length: number): Buffer {
    this.at += length;
    return this.body.subarray(this.at - length, this.at);
  }
}

/** What an answer says, in text. */
export interface SqlAnswer {
  /** Of its last result that has any. */
  readonly columns: readonly string[];
  readonly rows: readonly (readonly (string | null)[])[];
  /** One for each statement that succeeded, such as "UPDATE 1". */
  readonly tags: readonly string[];
  readonly error?: { readonly code: string; readonly message: string; readonly position: number };
  /** "I" outside a transaction, "T" in one, and "E" in one that has failed. */
  readonly status: string;
}

export function answerIn(messages: readonly WireMessage[]): SqlAnswer {
  let [columns, rows]: [string[], (string | null)[][]] = [[], []];
  const tags: string[] = [];
  let error: SqlAnswer["error"];
  for (const { type, body } of messages) {
    const fields = new WireFields(body);
    if (type === "T") [columns, rows] = [fields.list(() => [fields.text(), fields.take(18)][0] as string), []];
    else if (type === "D") rows.push(fields.list(() => fields.value()?.toString() ?? null));
    else if (type === "C") tags.push(fields.text());
    else if (type === "E") {
      const named = new Map(
        String(body)
          .split("\0")
          .map((field) => [field[0], field.slice(1)]),
      );
      error = { code: named.get("C") ?? "", message: named.get("M") ?? "", position: Number(named.get("P") ?? 1) };
    }
  }
  return { columns, rows, tags, error, status: String(messages.at(-1)?.body) };
}
