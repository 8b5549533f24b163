import { scatter } from "../../base/random.ts";
import { impure } from "../../model/callbacks.ts";
import { type Hashed, Hasher } from "../../model/system/hasher.ts";
import { hasItsMembers, type KnownPart, type KnownParts, objectsIn } from "../../model/system/parts.ts";
import type { SystemStepper } from "../../model/system/stepper.ts";
import type { StoreView } from "../expand/expander.ts";
import { type KeptOrigin, STATE_RECORD } from "./format.ts";
import type { RecordHeap } from "./heap.ts";
import { NotHere, RecordReader } from "./reader.ts";
import { type Provenance, RecordWriter } from "./writer.ts";

/** What a kept object takes on a heap that cannot be measured: this much, and then so much for each byte of its encoding. */
const KEPT_BYTES = { object: 96, encoded: 4 };
/** Few enough for most to die young. */
const MOST_KNOWN = 1024;
const FRESH_SLOTS = 2 ** 14;

/** An initial state, or a successor. `position` is where `next` gave it. */
export interface FoundState extends Hashed {
  readonly state: unknown;
  readonly binding: number;
  readonly position: number;
}

/** A system's states, as one thread sees them. The store has their fingerprints, and links each to its record in the heap. */
export class StoredStates {
  readonly hasher = new Hasher();
  readonly heap: RecordHeap;
  private readonly system: SystemStepper;
  private readonly store: StoreView;
  private readonly reader: RecordReader;
  /** For copies that share nothing with the open state. */
  private readonly spareReader: RecordReader;
  private readonly writer: RecordWriter;
  private readonly fingerprint = new Int32Array(2);
  private initial: readonly unknown[] | undefined;
  /** The state that was last opened, and its record. */
  private parent: { readonly state: unknown; readonly record: number } | undefined;
  /** The objects that a second call of `next` on that state gave. */
  private again: Set<object> | undefined;
  /** Hashes of a label, a place and a value, for which that call has given another object. */
  private readonly freshBefore = new Int32Array(FRESH_SLOTS);
  /** Whether some known part may no longer be as it was made. */
  private isStale = false;

  constructor(system: SystemStepper, store: StoreView, heap: RecordHeap) {
    this.system = system;
    this.store = store;
    this.heap = heap;
    this.writer = new RecordWriter(heap);
    this.reader = new RecordReader(heap, this.writer.kept);
    this.spareReader = new RecordReader(heap, this.writer.kept);
  }

  /** The objects of the open state, among others. */
  get known(): KnownParts {
    return this.reader.known;
  }

  /** The number of the stored state that has a fingerprint, or -1. */
  numberAt(a: number, b: number): number {
    this.fingerprint[0] = a;
    this.fingerprint[1] = b;
    return this.store.indexOf(this.fingerprint, 0);
  }

  /** The same, unless the thread that stored it has yet to give it a record. */
  recordedAt(a: number, b: number): number {
    const number = this.numberAt(a, b);
    return number >= 0 && this.hasRecord(number) ? number : -1;
  }

  hasRecord(number: number): boolean {
    return this.store.links()[number] !== 0;
  }

  orderOf(number: number): number {
    return this.heap.words[this.store.links()[number] + STATE_RECORD.order];
  }

  isNovel(number: number): boolean {
    return this.heap.words[this.store.links()[number] + STATE_RECORD.isNovel] === 1;
  }

  markNovel(number: number): void {
    this.heap.words[this.store.links()[number] + STATE_RECORD.isNovel] = 1;
  }

  /** A fresh copy of a stored state. */
  at(number: number): unknown {
    this.spareReader.forget();
    return this.read(this.spareReader, this.store.links()[number]);
  }

  /** A stored state, as the parent of the states that are added next. Without a number, those are the initial states. */
  open(number?: number): unknown {
    if (this.known.size > MOST_KNOWN || this.isStale) this.reader.forget();
    this.isStale = false;
    this.again = undefined;
    const record = number === undefined ? 0 : this.store.links()[number];
    this.parent = record === 0 ? undefined : { state: this.read(this.reader, record), record };
    return this.parent?.state;
  }

  /** Whether the open state still has this fingerprint. If so, all its parts are now hashed. */
  isIntact(a: number, b: number): boolean {
    const { hasher, known } = this;
    const state = this.parent?.state;
    const root = known.get(state as object);
    if (root && !this.isAsMade(root)) {
      this.isStale = true;
      for (const part of known.values()) part.height = 0;
    }
    return hasher.learn(state, known) && hasher.a === a && hasher.b === b;
  }

  /** Gives a record to a state that has a number. */
  add(number: number, { state, binding, position, order }: FoundState): void {
    const provenance: Provenance = {
      known: this.known,
      written: new Map(),
      isOlder: (object, members, place) => this.isOlder(object, members, place),
      originOf: (object) => this.originOf(object, state, position),
    };
    const value = this.writer.write(state, provenance, scatter(binding));
    const record = this.heap.allocate(STATE_RECORD.words);
    this.heap.words[record + STATE_RECORD.value] = value;
    this.heap.words[record + STATE_RECORD.order] = order;
    Atomics.compareExchange(this.store.links(), number, 0, record);
  }

  /** A part that has not been hashed yet need not be: its hash will tell. */
  private isAsMade(part: KnownPart): boolean {
    const { hasher } = this;
    if (part.inner === undefined) {
      return part.height === 0 || (hasher.hash(part.object) && hasher.a === part.a && hasher.b === part.b);
    }
    if (part.height > 0 && !hasItsMembers(part)) return false;
    for (const inner of part.inner) if (!this.isAsMade(inner)) return false;
    return true;
  }

  /** What two calls of `next` both give was made by neither. An object that holds a copy from the heap is no constant. */
  private isOlder(object: object, members: readonly unknown[], place: number): boolean {
    const { parent, known, hasher, freshBefore } = this;
    if (parent === undefined || known.has(object)) return true;
    for (const member of members) if (typeof member === "object" && known.get(member as object)?.inner) return false;
    hasher.hash(object, known);
    const [slot, mark] = [scatter(hasher.a ^ place) % FRESH_SLOTS, (hasher.b + place) | 1];
    if (freshBefore[slot] === mark) return false;
    if (this.again === undefined) {
      this.again = new Set();
      for (const next of this.successorsOf(parent.state)) objectsIn(next, known, this.again);
    }
    if (this.again.has(object)) return true;
    freshBefore[slot] = mark;
    return false;
  }

  private originOf(object: object, state: unknown, position: number): KeptOrigin {
    const { hasher } = this;
    hasher.hash(object, this.known);
    this.heap.noteKept(KEPT_BYTES.object + KEPT_BYTES.encoded * hasher.size);
    const fingerprint = [hasher.a, hasher.b] as const;
    const occurrence = object === state ? 0 : this.objectsLike(fingerprint, state).indexOf(object);
    return { parent: this.parent?.record ?? 0, position, fingerprint, occurrence };
  }

  private objectsLike([a, b]: KeptOrigin["fingerprint"], state: unknown): object[] {
    const { hasher } = this;
    const parts: KnownParts = new Map();
    if (!hasher.learn(state, parts)) return [];
    return [...objectsIn(state)].filter((object) => parts.get(object)?.a === a && parts.get(object)?.b === b);
  }

  /** It first gets each kept object that another thread met, by taking the step that gave it. That may need earlier ones. */
  private read(reader: RecordReader, record: number): unknown {
    for (const wanted: NotHere[] = []; ; ) {
      const next = wanted.at(-1);
      try {
        if (next === undefined) return reader.read(this.heap.words[record + STATE_RECORD.value]);
        this.fetch(next);
        wanted.pop();
      } catch (error) {
        if (!(error instanceof NotHere)) throw error;
        wanted.push(error);
      }
    }
  }

  private fetch({ word, origin: { parent, position, fingerprint, occurrence } }: NotHere): void {
    if (this.spareReader.known.size > MOST_KNOWN) this.spareReader.forget();
    this.initial ??= this.system.initial();
    const states =
      parent === 0
        ? this.initial
        : this.successorsOf(this.spareReader.read(this.heap.words[parent + STATE_RECORD.value]));
    const object = this.objectsLike(fingerprint, states[position])[occurrence];
    if (object === undefined) throw impure("`next`", this.system.site);
    this.hasher.hash(object);
    this.heap.noteKept(KEPT_BYTES.object + KEPT_BYTES.encoded * this.hasher.size);
    this.writer.keep(object, word);
  }

  /** It has given them once without throwing. */
  private successorsOf(state: unknown): unknown[] {
    const successors: unknown[] = [];
    try {
      this.system.forEachSuccessor(state, (_, next) => successors.push(next));
    } catch {
      throw impure("`next`", this.system.site);
    }
    return successors;
  }
}
