import { type Container, containerOf, OBJECT } from "../../base/containers.ts";
import { scatter } from "../../base/random.ts";
import { type KnownParts, membersOf } from "../../model/system/parts.ts";
import { canBeRemade } from "./classes.ts";
import { HOLE, type KeptOrigin, KIND, KIND_BITS, LITERALS, SMALL, ZERO } from "./format.ts";
import type { RecordHeap } from "./heap.ts";
import { REMEMBERED } from "./reader.ts";

/** What a writer must be told of the state that it is given. */
export interface Provenance {
  /** The objects of its parent. */
  readonly known: KnownParts;
  /** Its own that have been written, which the writer adds to. */
  readonly written: Map<object, number>;
  /** Whether an object was there before the step, as a constant of the user's is. */
  isOlder(object: object, members: readonly unknown[], place: number): boolean;
  originOf(object: object): KeptOrigin;
}

/** A list of keys: its word, or 0 if it has not been written, and the lists with one more key. */
interface KeyList {
  word: number;
  readonly longer: Map<string, KeyList>;
}

const PLAIN_SLOTS = 2 ** 12;
const KINDS = new Map<unknown, number>([
  [Array.prototype, KIND.array],
  [Object.prototype, KIND.object],
  [Set.prototype, KIND.set],
  [Map.prototype, KIND.map],
]);

/**
 * Writes values into the heap. A part of the parent is there already. An object that was there before the step is kept
 * and not copied, since the user's code may know it by `===`. So is one that a copy would not do justice to.
 */
export class RecordWriter {
  private readonly heap: RecordHeap;
  /** This thread's own kept objects, by their word. */
  readonly kept = new Map<number, object>();
  private readonly keptWords = new Map<object, number>();
  /** For each other class, by its prototype, the word of one kept instance. */
  private readonly samples = new Map<unknown, number>();
  private readonly texts = new Map<string, number>();
  private shapes: KeyList = { word: 0, longer: new Map() };
  private shapeCount = 0;
  /** Hashes of a place and a list of keys, at which an object hid nothing. */
  private readonly plainBefore = new Int32Array(PLAIN_SLOTS);
  private hasMetHidden = false;

  constructor(heap: RecordHeap) {
    this.heap = heap;
  }

  /** Gives the word for a value, which must be data. `place` is a hash of its step's label and of where it lies. */
  write(value: unknown, provenance: Provenance, place: number): number {
    if (typeof value === "number") {
      const isSmall = (value | 0) === value && Math.abs(value) <= SMALL && !Object.is(value, -0);
      return isSmall ? ZERO - value : this.text(KIND.number, Object.is(value, -0) ? "-0" : String(value));
    }
    if (typeof value === "string") return this.string(value);
    if (typeof value === "bigint") return this.text(KIND.bigint, String(value));
    if (typeof value !== "object" || value === null) return -1 - LITERALS.indexOf(value);
    const word = provenance.known.get(value)?.word || provenance.written.get(value) || this.keptWords.get(value);
    return word ?? this.object(value, provenance, place);
  }

  /** Takes note that an object is the one that a word stands for. */
  keep(object: object, word: number): void {
    this.kept.set(word, object);
    this.keptWords.set(object, word);
  }

  private object(value: object, provenance: Provenance, place: number): number {
    const prototype = Object.getPrototypeOf(value);
    const container = containerOf(value) as Container;
    const keys = container === OBJECT ? Object.keys(value) : undefined;
    const kind = KINDS.get(prototype) ?? KIND.other;
    const members = kind === KIND.other && keys ? Object.entries(value).flat() : membersOf(value, container);
    const shape = keys && this.shape(keys);
    const hidesSome = keys !== undefined && this.hidesSome(value, keys, place + (shape as number));
    const isFirst = kind === KIND.other && !this.samples.has(prototype);
    if (
      hidesSome ||
      isFirst ||
      (kind === KIND.other && !canBeRemade(value)) ||
      provenance.isOlder(value, members, place)
    ) {
      const { parent, position, fingerprint, occurrence } = provenance.originOf(value);
      const word = this.node(KIND.kept, [parent, position, ...fingerprint, occurrence]);
      this.keep(value, word);
      if (isFirst && canBeRemade(value)) this.samples.set(prototype, word);
      return word;
    }
    const words: number[] = [];
    if (kind === KIND.object) words.push(shape as number);
    if (kind === KIND.other) words.push(this.samples.get(prototype) as number);
    for (let at = 0; at < members.length; at++) {
      const inner = Math.imul(place + (keys ? at + 2 : 1), 0x9e3779b1);
      words.push(members[at] !== undefined || at in members ? this.write(members[at], provenance, inner) : HOLE);
    }
    const word = this.node(kind, words);
    provenance.written.set(value, word);
    return word;
  }

  /** Whether an object has more than its keys show. Asking is slow, so it ends where one has been seen not to. */
  private hidesSome(value: object, keys: readonly string[], place: number): boolean {
    const [slot, mark] = [scatter(place) % PLAIN_SLOTS, place | 1];
    if (this.plainBefore[slot] === mark && !this.hasMetHidden) return false;
    const hidesSome = Reflect.ownKeys(value).length > keys.length || keys.includes("__proto__");
    this.hasMetHidden ||= hidesSome;
    this.plainBefore[slot] = mark;
    return hidesSome;
  }

  private shape(keys: readonly string[]): number {
    if (this.shapeCount > REMEMBERED.count) [this.shapes, this.shapeCount] = [{ word: 0, longer: new Map() }, 0];
    let shape = this.shapes;
    for (const key of keys) {
      let longer = shape.longer.get(key);
      if (longer === undefined) {
        longer = { word: 0, longer: new Map() };
        shape.longer.set(key, longer);
        this.shapeCount++;
      }
      shape = longer;
    }
    shape.word ||= this.node(
      KIND.array,
      keys.map((key) => this.string(key)),
    );
    return shape.word;
  }

  private string(text: string): number {
    if (text.length > REMEMBERED.length) return this.text(KIND.string, text);
    let word = this.texts.get(text);
    if (word !== undefined) return word;
    if (this.texts.size === REMEMBERED.count) this.texts.clear();
    word = this.text(KIND.string, text);
    this.texts.set(text, word);
    return word;
  }

  private text(kind: number, text: string): number {
    const word = this.heap.allocate(1 + ((text.length + 1) >> 1));
    const { words } = this.heap;
    words[word] = (text.length << KIND_BITS) | kind;
    for (let at = 0; at < text.length; at++) words[word + 1 + (at >> 1)] |= text.charCodeAt(at) << (16 * at);
    return word;
  }

  private node(kind: number, contents: readonly number[]): number {
    const word = this.heap.allocate(1 + contents.length);
    const { words } = this.heap;
    words[word] = (contents.length << KIND_BITS) | kind;
    for (let at = 0; at < contents.length; at++) words[word + 1 + at] = contents[at];
    return word;
  }
}
