// The guard's store, as a service. Its clock stands still while a claim's owner lives, and jumps past the lease once that
// owner is known to be dead. So no heartbeat is needed, and a takeover comes only after a crash.

import { EPOCH } from "../../base/units.ts";
import { GuardError } from "../../guard/errors.ts";
import { decodeRecord, prefixOf } from "../../guard/record.ts";
import type { Row, RowChange, RowReading, Store } from "../../guard/store.ts";
import type { Remote } from "../../model/scenario/spec.ts";
import type { Writer } from "./checkpoints.ts";

export class GuardRows {
  /** Who holds the claim, until it is released or its lease is over. */
  holder: Writer | undefined;
  wantsOperator = false;
  /** For each caller that has started again, its present life. */
  private readonly lives: (number | undefined)[] = [];
  private readonly writers: number[] = [];
  private now = EPOCH;
  private expires = 0;
  private readonly rows = new Map<string, { revision: string; record: string; entries: Map<string, string> }>();

  read(run: string, keys: readonly string[], prefix?: string): RowReading {
    const { revision = null, record = null, entries = [] } = this.rows.get(run) ?? {};
    const wanted = [...entries].filter(
      ([key]) => keys.includes(key) || (prefix !== undefined && key.startsWith(prefix)),
    );
    return { now: this.now, revision, record, entries: new Map(wanted) };
  }

  write(writer: Writer, { run, expected, revision, record, entries: changes }: RowChange): boolean {
    const before = this.rows.get(run);
    if ((before?.revision ?? null) !== expected) return false;
    const entries = new Map(before?.entries);
    for (const [key, value] of changes) {
      if (value === null) entries.delete(key);
      else entries.set(key, value);
    }
    this.rows.set(run, { revision, record, entries });
    const decoded = decodeRecord(run, record).run;
    const isClaim = decoded.owner !== null && decoded.owner !== (before && decodeRecord(run, before.record).run.owner);
    if (isClaim && !this.writers.includes(writer[0]))
      this.writers.splice(this.writers.filter((each) => each < writer[0]).length, 0, writer[0]);
    if (isClaim || decoded.owner === null) this.holder = isClaim ? writer : undefined;
    this.expires = decoded.expires;
    this.expireTheDead();
    return true;
  }

  unsettled(): Row[] {
    const rows = [...this.rows].map(([run, { revision, record }]) => ({ now: this.now, run, revision, record }));
    return rows.filter(({ record }) => record.startsWith(prefixOf("unsettled")));
  }

  /** A caller has started again. Gives whether an earlier life of it claimed the run. */
  announce([caller, life]: Writer): boolean {
    this.lives[caller] = life;
    this.expireTheDead();
    return this.writers.includes(caller);
  }

  callOperator(isWanted: boolean): void {
    this.wantsOperator = isWanted;
  }

  presentLives(): readonly (number | undefined)[] {
    return this.lives;
  }

  private expireTheDead(): void {
    if (this.holder === undefined || this.holder[1] >= (this.lives[this.holder[0]] ?? 0)) return;
    this.holder = undefined;
    this.now = Math.max(this.now, this.expires + 1);
  }
}

/** The store as one life of a caller has it. */
export class CallerStore implements Store {
  readonly read: Store["read"];
  readonly unsettled: Store["unsettled"];
  hasWritten = false;
  private readonly rows: Remote<GuardRows>;
  private readonly writer: Writer;

  constructor(rows: Remote<GuardRows>, writer: Writer) {
    ({ read: this.read, unsettled: this.unsettled } = rows);
    this.rows = rows;
    this.writer = writer;
  }

  /** A first claim that loses its race makes the guard begin again. Ending the call does the same, in fewer histories. */
  async write(change: RowChange): Promise<boolean> {
    const isStored = await this.rows.write(this.writer, change);
    if (!isStored && !this.hasWritten) throw new GuardError("busy", "Another caller claimed the thread first.");
    this.hasWritten = true;
    return isStored;
  }

  remove = refuse;
  page = refuse;
  clear = refuse;
  async close(): Promise<void> {}
}

function refuse(): never {
  throw new Error("In a graph scenario, the guard's store cannot remove, list or prune runs.");
}
