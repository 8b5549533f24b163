import { type Container, containerOf } from "../../base/containers.ts";
import { TextMemo } from "../../model/system/memo.ts";
import { type KnownPart, type KnownParts, knownPart } from "../../model/system/parts.ts";
import { remade } from "./classes.ts";
import { FROZEN, HOLE, KIND, KIND_BITS, LITERALS, ZERO } from "./format.ts";
import type { RecordHeap } from "./heap.ts";

type Maker = (values: readonly unknown[]) => object;

interface ObjectShape {
  readonly keys: readonly string[];
  uses: number;
  make: Maker | undefined;
}

/** So many lists of keys are remembered. */
export const MOST_SHAPES = 2 ** 14;
/** A list of keys that is met this often gets code of its own, up to this many lists. */
const MAKERS = { after: 64, most: 512 };

/** Makes values from the heap. Each has the order and the sharing of objects that the written one had. */
export class RecordReader {
  /** The objects that it has made since it last forgot them. */
  known: KnownParts = new Map();
  /** The kept objects that the latest value needs and this thread lacks. If there are any, that value is of no use. */
  missing: number[] = [];
  private readonly heap: RecordHeap;
  private readonly kept: ReadonlyMap<number, object>;
  private readonly texts = new TextMemo<number, string>();
  private readonly shapes = new Map<number, ObjectShape>();
  private readonly makers = new Map<string, Maker>();
  private made = new Map<number, KnownPart>();
  /** The parts that are being collected for the container that holds them. */
  private inner: KnownPart[] = [];

  /** `kept` has this thread's own kept objects, by their word. */
  constructor(heap: RecordHeap, kept: ReadonlyMap<number, object>) {
    this.heap = heap;
    this.kept = kept;
  }

  forget(): void {
    this.known = new Map();
    this.made = new Map();
    this.missing = [];
  }

  /** A value. Those of its objects that are `known` are used again. */
  read(word: number): unknown {
    if (this.missing.length > 0) this.forget();
    this.inner = [];
    return this.value(word);
  }

  private value(word: number): unknown {
    if (word < 0) return word < HOLE ? ZERO - word : LITERALS[-1 - word];
    const kind = this.heap.words[word] & (FROZEN - 1);
    if (kind === KIND.string) return this.texts.get(word) ?? this.text(word);
    if (kind === KIND.number) return Number(this.text(word));
    if (kind === KIND.bigint) return BigInt(this.text(word));
    let part = this.made.get(word);
    if (part === undefined) {
      part = kind === KIND.kept ? knownPart(this.keptAt(word), word) : this.container(word, kind);
      if (this.heap.words[word] & FROZEN) Object.freeze(part.object);
      this.made.set(word, part);
      this.known.set(part.object, part);
    }
    this.inner.push(part);
    return part.object;
  }

  private container(word: number, kind: number): KnownPart {
    const { inner: outer, heap } = this;
    const inner: KnownPart[] = [];
    this.inner = inner;
    const members = this.values(kind >= KIND.object ? word + 2 : word + 1, word);
    this.inner = outer;
    if (kind === KIND.object) {
      const shape = this.shape(heap.words[word + 1]);
      return knownPart(
        shape.make ? shape.make(members) : this.object(shape, members),
        word,
        members,
        shape.keys,
        inner,
      );
    }
    return knownPart(this.collection(word, kind, members), word, members, undefined, inner);
  }

  /** Those of a node, from `first` on. */
  private values(first: number, node: number): unknown[] {
    const { words } = this.heap;
    const values: unknown[] = [];
    for (let at = first, end = node + 1 + (words[node] >>> KIND_BITS); at < end; at++) {
      if (words[at] === HOLE) values.length++;
      else values.push(this.value(words[at]));
    }
    return values;
  }

  private collection(word: number, kind: number, members: unknown[]): object {
    if (kind === KIND.array) return members.slice();
    if (kind === KIND.set) return new Set(members);
    if (kind === KIND.other) {
      const sample = this.keptAt(this.heap.words[word + 1]);
      return this.missing.length > 0 ? {} : remade(sample, containerOf(sample) as Container, members);
    }
    const map = new Map();
    for (let at = 0; at < members.length; at += 2) map.set(members[at], members[at + 1]);
    return map;
  }

  private shape(word: number): ObjectShape {
    let shape = this.shapes.get(word);
    if (shape !== undefined) return shape;
    if (this.shapes.size === MOST_SHAPES) this.shapes.clear();
    shape = { keys: this.values(word + 1, word) as string[], uses: 0, make: undefined };
    this.shapes.set(word, shape);
    return shape;
  }

  /** A literal gives an object the same hidden class as the user's own literals do, which keeps their code quick. */
  private object(shape: ObjectShape, values: readonly unknown[]): object {
    const { makers } = this;
    if (++shape.uses === MAKERS.after && makers.size < MAKERS.most) {
      const fields = shape.keys.map((key, at) => `${JSON.stringify(key)}: values[${at}]`).join();
      shape.make = makers.get(fields) ?? (new Function("values", `return { ${fields} };`) as Maker);
      makers.set(fields, shape.make);
    }
    const object: Record<string, unknown> = {};
    for (let at = 0; at < values.length; at++) object[shape.keys[at]] = values[at];
    return object;
  }

  private text(word: number): string {
    const { words } = this.heap;
    const length = words[word] >>> KIND_BITS;
    let text = "";
    for (let at = 0; at < length; at++) text += String.fromCharCode(words[word + 1 + (at >> 1)] >>> (16 * at));
    // As a key it is interned, so that `===` with one of the user's constants takes no time.
    [text] = Object.keys({ [text]: 0 });
    return this.texts.set(word, text, text);
  }

  private keptAt(word: number): object {
    const object = this.kept.get(word);
    if (object === undefined) this.missing.push(word);
    return object ?? {};
  }
}
