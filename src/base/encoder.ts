import type { BagLike } from "./bags.ts";
import { ARRAY, BAG, type Container, containerOf, MAX_DEPTH, OBJECT, RECORD, recordName } from "./containers.ts";

export const MAX_BYTES = 2 ** 24;

/** Tags from 16 on are the kinds of object. */
const TAG = { undefined: 0, null: 1, false: 2, true: 3, natural: 4, number: 5, bigint: 6, string: 7, end: 8 } as const;
const FEW_KEYS = 12;
const CHARS_PER_CALL = 4096;

/**
 * Writes a value as bytes that are equal for equal values, and only for those.
 *
 * A value is a tag and then its content. Whole numbers, lengths and UTF-16 code units take seven bits a byte. A
 * collection is its members and then an end tag. An object's members are sorted by key, and those of any other
 * collection without an order by their bytes.
 */
export class Encoder {
  /** Bytes in the last encoding. */
  length = 0;
  private bytes = new Uint8Array(256);

  /** Gives false if the value is not data, or is too deep, or if `length` went over `MAX_BYTES`. */
  encode(value: unknown): boolean {
    this.length = 0;
    return this.value(value, 0) && this.length <= MAX_BYTES;
  }

  /** The last encoding, one character a byte. */
  text(): string {
    let text = "";
    for (let at = 0; at < this.length; at += CHARS_PER_CALL) {
      const part = this.bytes.subarray(at, Math.min(this.length, at + CHARS_PER_CALL));
      text += Reflect.apply(String.fromCharCode, undefined, part);
    }
    return text;
  }

  private value(value: unknown, depth: number): boolean {
    if (typeof value === "number") {
      if (value >>> 0 === value) this.natural(value);
      else this.string(TAG.number, String(value));
    } else if (typeof value === "string") this.string(TAG.string, value);
    else if (typeof value === "boolean") this.tag(value ? TAG.true : TAG.false);
    else if (value === null) this.tag(TAG.null);
    else if (typeof value === "object") return this.collection(value, depth + 1);
    else if (value === undefined) this.tag(TAG.undefined);
    else if (typeof value === "bigint") this.string(TAG.bigint, String(value));
    else return false;
    return true;
  }

  private collection(value: object, depth: number): boolean {
    const kind = containerOf(value);
    if (kind === undefined || depth > MAX_DEPTH || this.length > MAX_BYTES) return false;
    this.tag(kind.tag);
    if (kind === OBJECT) {
      for (const key of this.sortedKeys(value)) {
        this.string(TAG.string, key);
        if (!this.value((value as Record<string, unknown>)[key], depth)) return false;
      }
    } else if (kind === ARRAY) {
      const items = value as readonly unknown[];
      for (let index = 0; index < items.length; index++) if (!this.value(items[index], depth)) return false;
    } else if (!this.members(kind, kind === BAG ? (value as BagLike).copies : (value as Iterable<unknown>), depth))
      return false;
    this.tag(TAG.end);
    return true;
  }

  private members(kind: Container, members: Iterable<unknown>, depth: number): boolean {
    if (kind === RECORD) this.string(TAG.string, recordName(members));
    const bounds = [this.length];
    for (const member of members) {
      const pair = member as readonly [unknown, unknown];
      const fits = kind.keyed ? this.value(pair[0], depth) && this.value(pair[1], depth) : this.value(member, depth);
      if (!fits) return false;
      bounds.push(this.length);
    }
    if (!kind.ordered) this.sort(bounds);
    return true;
  }

  /** Sorts the members that lie between each bound and the next. None is a prefix of another. */
  private sort(bounds: readonly number[]): void {
    const [start] = bounds;
    this.reserve(this.length - start);
    const { bytes, length } = this;
    const compare = (a: number, b: number): number => {
      for (let i = bounds[a], j = bounds[b]; i < bounds[a + 1]; i++, j++) {
        if (bytes[i] !== bytes[j]) return bytes[i] - bytes[j];
      }
      return 0;
    };
    const order: number[] = [];
    let sorted = true;
    for (let member = 0; member < bounds.length - 1; member++) {
      order.push(member);
      sorted &&= member === 0 || compare(member - 1, member) <= 0;
    }
    if (sorted) return;
    let to = length;
    for (const member of order.sort(compare)) {
      for (let from = bounds[member]; from < bounds[member + 1]; from++) bytes[to++] = bytes[from];
    }
    bytes.copyWithin(start, length, to);
  }

  /** For a few keys, insertion sort is several times faster than the built-in one. */
  private sortedKeys(value: object): string[] {
    const keys = Object.keys(value);
    if (keys.length > FEW_KEYS) return keys.sort();
    for (let index = 1; index < keys.length; index++) {
      const key = keys[index];
      let to = index;
      for (; to > 0 && keys[to - 1] > key; to--) keys[to] = keys[to - 1];
      keys[to] = key;
    }
    return keys;
  }

  private tag(tag: number): void {
    this.reserve(1);
    this.bytes[this.length++] = tag;
  }

  private natural(value: number): void {
    this.reserve(6);
    this.bytes[this.length] = TAG.natural;
    this.length = writeNatural(this.bytes, this.length + 1, value);
  }

  private string(tag: number, text: string): void {
    if (this.length + text.length > MAX_BYTES) {
      this.length = MAX_BYTES + 1;
      return;
    }
    this.reserve(6 + 3 * text.length);
    const { bytes } = this;
    bytes[this.length] = tag;
    let at = writeNatural(bytes, this.length + 1, text.length);
    for (let index = 0; index < text.length; index++) at = writeNatural(bytes, at, text.charCodeAt(index));
    this.length = at;
  }

  private reserve(more: number): void {
    if (this.length + more <= this.bytes.length) return;
    const larger = new Uint8Array(4 * ((this.length + more + 1) >> 1));
    larger.set(this.bytes);
    this.bytes = larger;
  }
}

function writeNatural(bytes: Uint8Array, start: number, value: number): number {
  let at = start;
  let rest = value;
  for (; rest > 127; rest >>>= 7) bytes[at++] = rest | 128;
  bytes[at] = rest;
  return at + 1;
}
