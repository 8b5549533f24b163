import { type Container, containerOf, OBJECT } from "../../base/containers.ts";
import { TextMemo } from "../../model/system/memo.ts";
import { membersOf } from "../../model/system/parts.ts";
import { canBeRemade } from "./classes.ts";
import { FROZEN, HOLE, type KeptOrigin, KIND, KIND_BITS, LITERALS, SMALL, ZERO } from "./format.ts";
import type { RecordHeap } from "./heap.ts";
import { MOST_SHAPES } from "./reader.ts";

/** What a writer must be told of the state that it is given. */
export interface Provenance {
  /** The word of an object that is a part of its parent, or else 0. */
  wordOf(object: object): number;
  /** Whether an object was there before the step, as a constant of the user's is. */
  isOlder(object: object, members: readonly unknown[]): boolean;
  originOf(object: object): KeptOrigin;
}

/** A list of keys: its word, or 0 if it has not been written, and the lists with one more key. */
interface KeyList {
  word: number;
  readonly longer: Map<string, KeyList>;
}

const KINDS = new Map<unknown, number>([
  [Array.prototype, KIND.array],
  [Object.prototype, KIND.object],
  [Set.prototype, KIND.set],
  [Map.prototype, KIND.map],
]);

/**
 * Writes states into the heap. A part of the parent is there already. An object that was there before the step is kept and
 * not copied, since the user's code may know it by `===`. If a copy would not do justice to some object, the whole state
 * is kept, so that the object still shares its parts with the rest.
 */
export class RecordWriter {
  /** This thread's own kept objects, by their word. */
  readonly kept = new Map<number, object>();
  /** Whether the latest state was kept whole. */
  isKeptWhole = false;
  private readonly heap: RecordHeap;
  private readonly keptWords = new Map<object, number>();
  /** For each other class, by its prototype, the word of one kept instance. */
  private readonly samples = new Map<unknown, number>();
  private readonly texts = new TextMemo<string, number>();
  private shapes: KeyList = { word: 0, longer: new Map() };
  private shapeCount = 0;
  /** The latest state, and the objects in it that have been written. */
  private root: unknown;
  private written = new Map<object, number>();

  constructor(heap: RecordHeap) {
    this.heap = heap;
  }

  /** Gives the word for a state, which must be data. */
  write(state: unknown, provenance: Provenance): number {
    if (this.written.size > 0) this.written = new Map();
    this.root = state;
    this.isKeptWhole = false;
    const word = this.value(state, provenance);
    return this.isKeptWhole ? this.keep(state as object, provenance) : word;
  }

  private value(value: unknown, provenance: Provenance): number {
    if (typeof value === "number") {
      const isSmall = (value | 0) === value && Math.abs(value) <= SMALL && !Object.is(value, -0);
      return isSmall ? ZERO - value : this.text(KIND.number, Object.is(value, -0) ? "-0" : String(value));
    }
    if (typeof value === "string") return this.string(value);
    if (typeof value === "bigint") return this.text(KIND.bigint, String(value));
    if (typeof value !== "object" || value === null) return -1 - LITERALS.indexOf(value);
    const word = provenance.wordOf(value) || this.written.get(value) || this.keptWords.get(value);
    return word ?? this.object(value, provenance);
  }

  private object(value: object, provenance: Provenance): number {
    const prototype = Object.getPrototypeOf(value);
    const container = containerOf(value) as Container;
    const keys = container === OBJECT ? Object.keys(value) : undefined;
    const kind = KINDS.get(prototype) ?? KIND.other;
    const members = kind === KIND.other && keys ? Object.entries(value).flat() : membersOf(value, container);
    if (provenance.isOlder(value, members)) return this.keep(value, provenance);
    this.isKeptWhole ||= keys ? hidesSome(value, keys) : kind === KIND.other && !canBeRemade(value, container, members);
    if (this.isKeptWhole) return HOLE;
    const words: number[] = [];
    if (kind === KIND.object) words.push(this.shape(keys as string[]));
    if (kind === KIND.other) {
      if (!this.samples.has(prototype)) this.samples.set(prototype, this.keptNode(value, provenance));
      words.push(this.samples.get(prototype) as number);
    }
    for (let at = 0; at < members.length; at++) {
      words.push(members[at] !== undefined || at in members ? this.value(members[at], provenance) : HOLE);
    }
    const word = this.node(Object.isFrozen(value) ? kind | FROZEN : kind, words);
    if (value !== this.root) this.written.set(value, word);
    return word;
  }

  private keep(object: object, provenance: Provenance): number {
    const word = this.keptNode(object, provenance);
    this.keptWords.set(object, word);
    return word;
  }

  private keptNode(object: object, provenance: Provenance): number {
    const { parent, position, check, fingerprint, occurrence } = provenance.originOf(object);
    const word = this.node(KIND.kept, [parent, position, check, ...fingerprint, occurrence]);
    this.kept.set(word, object);
    return word;
  }

  private shape(keys: readonly string[]): number {
    if (this.shapeCount > MOST_SHAPES) [this.shapes, this.shapeCount] = [{ word: 0, longer: new Map() }, 0];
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
    return this.texts.get(text) ?? this.texts.set(text, this.text(KIND.string, text), text);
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

/** Whether an object has more than its keys show, or a key that a literal cannot have. */
function hidesSome(value: object, keys: readonly string[]): boolean {
  return (
    Object.getOwnPropertyNames(value).length > keys.length ||
    Object.getOwnPropertySymbols(value).length > 0 ||
    keys.includes("__proto__")
  );
}
