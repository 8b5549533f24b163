import { readSync, writeSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as delay } from "node:timers/promises";
import { isatty } from "node:tty";
import { type AdapterMessage, MESSAGE_PREFIX, type Request } from "./protocol.ts";

/**
 * An adapter's line to the harness. It blocks the event loop until the harness replies, so that a kill lands exactly
 * at the point: no write that the framework has in hand can slip through in between.
 */
export class HarnessChannel {
  readonly #decoder = new StringDecoder();
  #unread = "";
  #sent = 0;
  /** Set while the harness holds a message. Later ones queue behind it. */
  #held: Promise<void> | null = null;

  readRequest(): Request {
    if (isatty(0)) quit("This is an adapter. Run it with: rmc conform FILE");
    return JSON.parse(this.#readLine()) as Request;
  }

  async send(message: AdapterMessage): Promise<void> {
    while (this.#held) await this.#held;
    const bytes = Buffer.from(`\n${MESSAGE_PREFIX}${JSON.stringify({ ...message, id: ++this.#sent })}\n`);
    for (let written = 0; written < bytes.length; ) written += patiently(() => writeSync(1, bytes, written));
    if ((JSON.parse(this.#readLine()) as { type: string }).type === "go") return;
    this.#held = this.#waitForGo();
    await this.#held;
    this.#held = null;
  }

  /** From here on stdin is non-blocking, so it can be polled while the event loop turns. */
  async #waitForGo(): Promise<void> {
    void process.stdin;
    while (!this.#unread.includes("\n")) {
      await delay(5);
      attempt(() => this.#fill());
    }
    this.#readLine();
  }

  #readLine(): string {
    while (!this.#unread.includes("\n")) patiently(() => this.#fill());
    const [line] = this.#unread.split("\n", 1);
    this.#unread = this.#unread.slice(line.length + 1);
    return line;
  }

  #fill(): number {
    const buffer = Buffer.allocUnsafe(16_384);
    const length = readSync(0, buffer);
    if (length === 0) quit("The harness has gone.");
    this.#unread += this.#decoder.write(buffer.subarray(0, length));
    return length;
  }
}

/** Gives undefined where a non-blocking descriptor is not ready. */
function attempt(io: () => number): number | undefined {
  try {
    return io();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EAGAIN") return undefined;
    throw error;
  }
}

/** Blocks, even on a descriptor that has been made non-blocking. */
function patiently(io: () => number): number {
  for (;;) {
    const count = attempt(io);
    if (count !== undefined) return count;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
  }
}

function quit(reason: string): never {
  console.error(reason);
  process.exit(1);
}
