import { type Container, containerOf, MAX_DEPTH, OBJECT, RECORD, recordName } from "../../base/containers.ts";
import { MAX_BYTES } from "../../base/encoder.ts";
import { scatter } from "../../base/random.ts";
import { TextMemo } from "./memo.ts";
import { type KnownPart, type KnownParts, knownPart, membersOf } from "./parts.ts";

/** Tags from 16 on are the kinds of object. */
const TAG = { undefined: 1, null: 2, false: 3, true: 4, integer: 5, number: 6, bigint: 7, string: 8 } as const;

/** A value's fingerprint, and a hash that tells apart equal values whose members are in another order. */
export interface Hashed {
  readonly a: number;
  readonly b: number;
  readonly order: number;
}

/**
 * Gives 64 bits that stand for a value, and are equal for the values that `Encoder` finds equal. Saved searches hold them.
 *
 * A container's bits follow from its members' alone, so a part that is known costs one lookup. Members with an order are
 * stirred in one by one. Others are added up, so nothing is sorted.
 */
export class Hasher implements Hashed {
  /** These are of the last value. */
  a = 0;
  b = 0;
  order = 0;
  /** At most the bytes of its encoding. */
  size = 0;
  /** Raising it makes every known hash doubtful. */
  epoch = 1;
  private deepest = 0;
  private known: KnownParts | undefined;
  private last: KnownPart | undefined;
  private isLearning = false;
  private readonly strings = new TextMemo<string, { readonly a: number; readonly b: number }>();

  /** Gives false if the value is not data, or is too deep or too large. */
  hash(value: unknown, known?: KnownParts): boolean {
    this.known = known;
    this.last = undefined;
    this.size = 0;
    this.deepest = 0;
    return this.value(value, 0);
  }

  /** `hash`, which also notes the result for each object of the value. */
  learn(value: unknown, known: KnownParts): boolean {
    this.isLearning = true;
    const isData = this.hash(value, known);
    this.isLearning = false;
    return isData;
  }

  private value(value: unknown, depth: number): boolean {
    this.order = 0;
    this.size++;
    if (typeof value === "string") this.string(value);
    else if (typeof value === "number") {
      if ((value | 0) === value) this.stir(TAG.integer, value | 0);
      else this.text(TAG.number, String(value));
    } else if (value === null) this.stir(TAG.null, 0);
    else if (typeof value === "object") return this.object(value, depth + 1);
    else if (typeof value === "boolean") this.stir(value ? TAG.true : TAG.false, 0);
    else if (value === undefined) this.stir(TAG.undefined, 0);
    else if (typeof value === "bigint") this.text(TAG.bigint, String(value));
    else return false;
    return this.size <= MAX_BYTES;
  }

  private object(value: object, depth: number): boolean {
    const { last } = this;
    let part = last?.next?.object === value ? last.next : this.known?.get(value);
    if (part !== undefined) {
      if (last !== undefined) last.next = part;
      this.last = part;
    }
    if (part !== undefined && part.epoch === this.epoch) {
      this.a = part.a;
      this.b = part.b;
      this.order = part.order;
      this.size += part.size;
      this.deepest = Math.max(this.deepest, depth - 1 + part.height);
      return this.deepest <= MAX_DEPTH && this.size <= MAX_BYTES;
    }
    const { size, deepest } = this;
    const kind = containerOf(value);
    this.deepest = depth;
    if (kind === undefined || depth > MAX_DEPTH || !this.contents(value, kind, depth)) return false;
    if (this.isLearning) {
      part ??= knownPart(value, 0);
      if (part.word === 0) this.known?.set(value, part);
      part.epoch = this.epoch;
      part.a = this.a;
      part.b = this.b;
      part.order = this.order;
      part.size = this.size - size;
      part.height = this.deepest - depth + 1;
    }
    this.deepest = Math.max(deepest, this.deepest);
    return true;
  }

  /** It leaves the sum, or the stirred result, in `a` and `b`, and gives how many members there are or else -1. */
  private members(value: object, kind: Container, depth: number): number {
    const members = membersOf(value, kind);
    const step = kind.keyed ? 2 : 1;
    let a = 0;
    let b = 0;
    let order = 0;
    for (let at = 0; at < members.length; at += step) {
      if (!this.value(members[at], depth)) return -1;
      if (kind.keyed) {
        order = ordered(order, this.order);
        if (!this.entry(members[at + 1], depth)) return -1;
      }
      order = ordered(order, kind.ordered ? this.order : this.order + this.a);
      if (kind.ordered) this.stir((a + this.b) | 0, b ^ this.a);
      a = kind.ordered ? this.a : (a + this.a) | 0;
      b = kind.ordered ? this.b : (b + this.b) | 0;
    }
    this.a = a;
    this.b = b;
    this.order = order;
    return members.length;
  }

  /** The same for a plain object, without a list of its members. */
  private fields(value: Record<string, unknown>, depth: number): number {
    let a = 0;
    let b = 0;
    let order = 0;
    let count = 0;
    for (const key in value) {
      // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 drops this form of the test inside `for … in`.
      if (!Object.prototype.hasOwnProperty.call(value, key)) continue;
      this.string(key);
      if (!this.entry(value[key], depth)) return -1;
      order = ordered(order, this.order + this.a);
      a = (a + this.a) | 0;
      b = (b + this.b) | 0;
      count++;
    }
    this.a = a;
    this.b = b;
    this.order = order;
    return count;
  }

  /** Joins a value to the key that was just hashed. */
  private entry(value: unknown, depth: number): boolean {
    const { a, b } = this;
    if (!this.value(value, depth)) return false;
    this.stir((a + this.b) | 0, b ^ this.a);
    return true;
  }

  private contents(value: object, kind: Container, depth: number): boolean {
    const count =
      kind === OBJECT ? this.fields(value as Record<string, unknown>, depth) : this.members(value, kind, depth);
    const { a, b } = this;
    if (count < 0) return false;
    if (kind === RECORD) this.text(kind.tag, recordName(value));
    else this.stir(kind.tag, count);
    this.stir((a + this.b) | 0, b ^ this.a);
    return true;
  }

  private string(text: string): void {
    const known = this.strings.get(text);
    if (known === undefined) {
      this.text(TAG.string, text);
      this.strings.set(text, { a: this.a, b: this.b }, text);
    } else {
      this.a = known.a;
      this.b = known.b;
      this.size += text.length;
    }
  }

  /** Four code units go in at a time. */
  private text(tag: number, text: string): void {
    const { length } = text;
    this.size += length;
    this.stir(tag, length);
    for (let at = 0; at < length && length <= MAX_BYTES; at += 4) {
      this.stir(this.a ^ unitsAt(text, at), this.b ^ unitsAt(text, at + 2));
    }
  }

  /** Three rounds of a Feistel network, so no two inputs give the same result. */
  private stir(left: number, right: number): void {
    const first = (right + scatter(left ^ 0x243f6a88)) | 0;
    const second = left ^ scatter(first);
    this.a = second;
    this.b = (first + scatter(second ^ 0x13198a2e)) | 0;
  }
}

function ordered(order: number, next: number): number {
  return (Math.imul(order ^ (order >>> 15), 0x9e3779b1) + next) | 0;
}

function unitsAt(text: string, at: number): number {
  return (at < text.length ? text.charCodeAt(at) : 0) | (at + 1 < text.length ? text.charCodeAt(at + 1) << 16 : 0);
}
