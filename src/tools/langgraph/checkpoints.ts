// The database behind a graph scenario's checkpointer. It holds only text, in sorted rows, so that the order in which
// writes landed does not tell two states apart.

import type { WriteKind } from "../../model/scenario/plan.ts";

/** One life of one caller. */
export type Writer = readonly [caller: number, life: number];

/** A thread and a namespace, as one text. */
export type Space = string;

/** A checkpoint with its metadata, and its writes as `[task, channel, value]`. All values are serialized. */
export interface StoredTuple {
  readonly id: string;
  readonly body: string;
  readonly writes: readonly string[];
}

export type WriteRow = readonly [order: string, isReplaceable: boolean, text: string];

const JOIN = "\0";

export class Checkpoints {
  private keys: string[] = [];
  private values: string[] = [];
  /**
   * The keys that may be the latest in their place. LangGraph takes the greatest id, which is the time at which it was
   * made. Among the branches of callers that raced, that can be any, so the first to ask decides.
   */
  private tips: string[] = [];
  /** For each caller: -1 once it has added to a stored checkpoint, and then its latest life to have stored a checkpoint. */
  private writers: (number | undefined)[] = [];

  /** The checkpoint with this id, or each that may be the latest. */
  read(place: Space, id: string | null): StoredTuple[] {
    const keys = id === null ? this.tips.filter((tip) => tip.startsWith(place + JOIN)) : [place + JOIN + id];
    return keys.filter((key) => this.keys.includes(key)).map((key) => this.tupleAt(key));
  }

  /** Of these rivals, only the first was the latest. */
  decide(place: Space, [, ...others]: readonly string[]): void {
    const rest = this.tips.filter((tip) => !others.some((id) => tip === place + JOIN + id));
    if (rest.some((tip) => tip.startsWith(place + JOIN))) this.tips = rest;
  }

  /** Newest first. */
  list(place: Space): StoredTuple[] {
    const keys = this.keys.filter((key) => key.startsWith(place + JOIN) && !key.includes(JOIN, place.length + 1));
    return keys.reverse().map((key) => this.tupleAt(key));
  }

  put([caller, life]: Writer, place: Space, id: string, parent: string | null, body: string): void {
    const key = place + JOIN + id;
    this.store(key, body, true);
    // One that a crash left in flight is older than any that the next life has made.
    const isOld = life < (this.writers[caller] ?? -1) && this.tips.some((tip) => tip.startsWith(place + JOIN));
    if (!isOld) this.tips = [...this.tips.filter((tip) => tip !== place + JOIN + parent && tip !== key), key].sort();
    this.writers[caller] = Math.max(life, this.writers[caller] ?? -1);
  }

  putWrites([caller]: Writer, place: Space, id: string, rows: readonly WriteRow[]): void {
    for (const [order, isReplaceable, text] of rows) this.store(place + JOIN + id + JOIN + order, text, isReplaceable);
    if (this.keys.includes(place + JOIN + id)) this.writers[caller] ??= -1;
  }

  hasStored(caller: number): boolean {
    return this.writers[caller] !== undefined;
  }

  private store(key: string, value: string, mayReplace: boolean): void {
    const after = this.keys.findIndex((other) => other >= key);
    const at = after < 0 ? this.keys.length : after;
    const isThere = this.keys[at] === key;
    if (isThere && !mayReplace) return;
    this.keys.splice(at, Number(isThere), key);
    this.values.splice(at, Number(isThere), value);
  }

  private tupleAt(key: string): StoredTuple {
    const at = this.keys.indexOf(key);
    let end = at + 1;
    while (this.keys[end]?.startsWith(key + JOIN)) end++;
    return { id: key.slice(key.lastIndexOf(JOIN) + 1), body: this.values[at], writes: this.values.slice(at + 1, end) };
  }
}

/**
 * LangGraph sends a task's writes and goes on. It waits for them only all together: at the end of a graph or a subgraph,
 * or under "sync" durability at the end of a step. Each `put`, though, waits for the one before.
 */
export function kindOfWrite(method: string, [, place, id, rows]: readonly unknown[]): WriteKind | undefined {
  if (method === "put") return { group: place as Space, isDeferred: false, slot: "", content: "" };
  if (method !== "putWrites") return undefined;
  const [[order] = [""]] = rows as WriteRow[];
  const task = order.slice(0, order.lastIndexOf(JOIN));
  return { group: place as Space, isDeferred: true, slot: [place, id, task].join(), content: JSON.stringify(rows) };
}
