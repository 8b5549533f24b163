import { impure } from "../../model/callbacks.ts";
import { type Hashed, Hasher } from "../../model/system/hasher.ts";
import { hasItsMembers, type KnownPart, type KnownParts, objectsIn } from "../../model/system/parts.ts";
import type { SystemStepper } from "../../model/system/stepper.ts";
import type { StoreView } from "../expand/expander.ts";
import { LINK, STATE_RECORD, type StateOrigin } from "./format.ts";
import type { RecordHeap } from "./heap.ts";
import { KeptObjects } from "./kept.ts";
import { RecordReader } from "./reader.ts";
import { RecordWriter } from "./writer.ts";

/** Few enough for most to die young. */
const MOST_KNOWN = 1024;

/** An initial state, or a successor. `position` is where `next` gave it. */
export interface FoundState extends Hashed {
  readonly state: unknown;
  readonly binding: number;
  readonly position: number;
}

/** A system's states, as one thread sees them. The store has their fingerprints, and links each to its record in the heap. */
export class StoredStates {
  readonly hasher = new Hasher();
  readonly store: StoreView;
  readonly heap: RecordHeap;
  private readonly system: SystemStepper;
  private readonly reader: RecordReader;
  /** For copies that share nothing with the open state. */
  private readonly spareReader: RecordReader;
  private readonly writer: RecordWriter;
  private readonly kept: KeptObjects;
  private readonly fingerprint = new Int32Array(2);
  /** The state that was last opened, and its record. */
  private parent: { readonly state: unknown; readonly record: number } | undefined;
  /** What a second call of `next` on that state gave. */
  private again: ((position: number) => unknown) | undefined;
  /** Whether the reader's objects must not be used for another state. */
  private isStale = false;

  constructor(system: SystemStepper, store: StoreView, heap: RecordHeap) {
    this.system = system;
    this.store = store;
    this.heap = heap;
    this.writer = new RecordWriter(heap);
    this.reader = new RecordReader(heap, this.writer.kept);
    this.spareReader = new RecordReader(heap, this.writer.kept);
    this.kept = new KeptObjects(system, heap, this.writer.kept);
  }

  /** The objects of the open state, among others. */
  get known(): KnownParts {
    return this.reader.known;
  }

  get openRecord(): number {
    return this.parent?.record ?? 0;
  }

  /** The number of the stored state that has a fingerprint, or -1. */
  numberAt(a: number, b: number): number {
    this.fingerprint[0] = a;
    this.fingerprint[1] = b;
    return this.store.indexOf(this.fingerprint, 0);
  }

  /** It is 0 for a state that is not stored, and until the thread that stored one has written it. */
  recordOf(number: number): number {
    return number < 0 ? 0 : this.store.links()[LINK.words * number + LINK.record];
  }

  orderOf(number: number): number {
    return this.heap.words[this.recordOf(number) + STATE_RECORD.order];
  }

  /** A fresh copy of a stored state. */
  at(number: number): unknown {
    this.spareReader.forget();
    return this.kept.read(this.spareReader, this.recordOf(number));
  }

  /** The state of a record, as the parent of those that are written next. With 0, those are the initial states. */
  open(record: number): unknown {
    if (this.known.size > MOST_KNOWN || this.isStale) this.reader.forget();
    this.isStale = false;
    this.again = undefined;
    this.hasher.epoch++;
    this.parent = record === 0 ? undefined : { state: this.kept.read(this.reader, record), record };
    return this.parent?.state;
  }

  /** Hashes the open state and its parts, as they are now. The result is left in the hasher. */
  hashOpen(): boolean {
    const root = this.known.get(this.parent?.state as object);
    if (root) this.confirm(root);
    return this.hasher.learn(this.parent?.state, this.known);
  }

  /** Hashes a successor of the open state, or any other. It throws if that is not data. */
  hashed(state: unknown, binding: number, position: number): FoundState {
    const { hasher, system } = this;
    if (!hasher.hash(state, this.known)) system.requireData(state, system.bindings[binding]?.action);
    return { state, binding, position, a: hasher.a, b: hasher.b, order: hasher.order };
  }

  /** Gives a number's state its record. Says whether this was the first to do so. */
  add(number: number, found: FoundState): boolean {
    return Atomics.compareExchange(this.store.links(), LINK.words * number + LINK.record, 0, this.write(found)) === 0;
  }

  /** Takes a step again, and gives the state that it leads to a record. */
  revive({ parent, position }: StateOrigin): (FoundState & { readonly record: number }) | undefined {
    const { hasher } = this;
    this.open(parent);
    const state = this.kept.statesFrom(this.parent)[position];
    if (state === undefined || !this.hashOpen() || !hasher.hash(state, this.known)) return undefined;
    const found = { state, binding: -1, position, a: hasher.a, b: hasher.b, order: hasher.order };
    return { ...found, record: this.write(found) };
  }

  private write({ state, position, order }: FoundState): number {
    const origin = { parent: this.openRecord, position };
    let others: Set<object> | undefined;
    const value = this.writer.write(state, {
      wordOf: this.wordOf,
      // What two calls of `next` both give was made by neither.
      isOlder: (object, members) => {
        if (this.parent === undefined || this.partOf(object)) return true;
        if (this.holdsCopy(members)) return false;
        if (object === state) return this.secondAt(position) === state;
        others ??= objectsIn(this.secondAt(position), this.wordOf);
        return others.has(object);
      },
      originOf: (object) => this.kept.originOf(object, state, origin),
    });
    // From now on its parts are a kept object's, and no longer copies.
    this.isStale ||= this.writer.isKeptWhole;
    const record = this.heap.allocate(STATE_RECORD.words);
    this.heap.words[record + STATE_RECORD.value] = value;
    this.heap.words[record + STATE_RECORD.order] = order;
    return record;
  }

  private secondAt(position: number): unknown {
    try {
      this.again ??= this.system.successorsOnDemand(this.parent?.state);
      return this.again(position);
    } catch {
      throw impure("`next`", this.system.site);
    }
  }

  /** What is known of an object, if it is a part of the open state. */
  private partOf(object: object): KnownPart | undefined {
    const part = this.known.get(object);
    return part?.epoch === this.hasher.epoch ? part : undefined;
  }

  private readonly wordOf = (object: object): number => this.partOf(object)?.word ?? 0;

  /** No constant holds an object that was made from the heap. */
  private holdsCopy(members: readonly unknown[]): boolean {
    for (const member of members) if (typeof member === "object" && this.partOf(member as object)?.inner) return true;
    return false;
  }

  /** Keeps the hash of each copy that still has the members that it was made with. Says whether this one does. */
  private confirm(part: KnownPart): boolean {
    const { epoch } = this.hasher;
    if (part.epoch === epoch) return true;
    if (part.inner === undefined) return false;
    let isSame = true;
    for (const inner of part.inner) isSame = this.confirm(inner) && isSame;
    if (part.epoch === 0) return false;
    const hasChanged = !hasItsMembers(part);
    this.isStale ||= hasChanged;
    if (isSame && !hasChanged) part.epoch = epoch;
    return part.epoch === epoch;
  }
}
