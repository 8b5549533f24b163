// When a store is compressed, and the room for its parts. No thread may be at work during any of this.
import type { Allocator } from "./allocator.ts";
import { CONTROL, keyWidthOf, type VisitedArrays } from "./arrays.ts";
import { type KeyCode, keyCodeFor } from "./key-code.ts";
import { moveParts, type Parts, partsIn, type Tree } from "./parts.ts";
import { planFor } from "./plan.ts";

const SAMPLE = { mostStates: 2 ** 14, leastStates: 2 ** 8, words: 2 ** 20 };
/** Parts that take less than this for each state are left as they are. */
const GOOD_BYTES = 2;
/** A tree must promise to take at most this share of what the states take now. It costs time, so a small store asks more. */
const WORTHWHILE = { small: 0.5, large: 0.85 };
const MOST_PART_WORDS = 2 ** 31 - 2 ** 24;
const LEAST_PART_SLOTS = 2 ** 12;
/** While parts take fewer words than this, their slots are kept sparse, so that most lookups end at the first. */
const SPARSE_PART_WORDS = 2 ** 20;
const RECODED_WORDS = 2 ** 14;

export function bytesOfParts({ parts, control }: VisitedArrays): number {
  return 4 * (control[CONTROL.parts] + parts.slots.length);
}

/** A tree that would hold the states in much less than they take now. */
export function betterTreeFor(arrays: VisitedArrays, count: number, size: "small" | "large"): Tree | undefined {
  const { width, coding } = arrays;
  if (width <= 2 || coding === "fingerprint") return undefined;
  if (coding !== "whole" && bytesOfParts(arrays) < GOOD_BYTES * count) return undefined;
  const states = Math.min(count, SAMPLE.mostStates, Math.max(SAMPLE.leastStates, Math.floor(SAMPLE.words / width)));
  const sample = new Int32Array(states * width);
  const copy = readerOf(arrays);
  for (let each = 0; each < states; each++) {
    const index = Math.floor((each * count) / states);
    copy(index, index + 1, sample.subarray(each * width));
  }
  const { tree, bytes } = planFor(sample, width, count);
  const isNew = JSON.stringify(tree) !== JSON.stringify(coding);
  const now = 4 * keyWidthOf(arrays) * count + bytesOfParts(arrays);
  return isNew && 8 * count + bytes < WORTHWHILE[size] * now ? tree : undefined;
}

/** Rewrites every key for another tree, in place. The table must then be filled again. */
export function recoded(arrays: VisitedArrays, count: number, tree: Tree, allocator: Allocator): VisitedArrays {
  const { width, control, keys } = arrays;
  const copy = readerOf(arrays);
  const none = allocator.allocate(0);
  allocator.discarded += bytesOfParts(arrays);
  control[CONTROL.parts] = 1;
  let next: VisitedArrays = { ...arrays, coding: tree, parts: { words: none, slots: none, room: 0 } };
  const step = Math.ceil(RECODED_WORDS / width);
  const states = new Int32Array(step * width);
  const { encode } = keyCodeFor(tree, width) as KeyCode;
  for (let from = 0; from < count; from += step) {
    const to = Math.min(count, from + step);
    copy(from, to, states);
    next = { ...next, parts: partsWithRoom(next, to - from, allocator) };
    encode(states, to - from, keys.subarray(2 * from), next.parts, control);
  }
  return next;
}

/** The parts, with room for those of `more` states that have nothing in common. */
export function partsWithRoom({ coding, parts, control }: VisitedArrays, more: number, allocator: Allocator): Parts {
  if (typeof coding === "string") return parts;
  const sizes = [...partsIn(coding.halves)].map((part) => 1 + part.length);
  const used = control[CONTROL.parts];
  const needed = used + more * sizes.reduce((sum, size) => sum + size);
  if (needed <= parts.room) return parts;
  if (needed > MOST_PART_WORDS) throw new RangeError("Too many parts");
  const wordsPerSlot = (used < SPARSE_PART_WORDS ? 0.25 : 0.7) * Math.min(...sizes);
  const length = 2 ** Math.ceil(Math.log2(Math.max(LEAST_PART_SLOTS, needed / wordsPerSlot)));
  const slots = length > parts.slots.length ? allocator.allocate(length) : parts.slots;
  if (slots !== parts.slots) {
    moveParts(parts, slots);
    allocator.discarded += parts.slots.byteLength;
  }
  const words = allocator.enlarge(parts.words, used, needed, MOST_PART_WORDS);
  // The budget is looked at only when room runs out, so that must happen often enough.
  return { words, slots, room: Math.floor(Math.min(words.length, slots.length * wordsPerSlot, 1.25 * needed)) };
}

function readerOf({ coding, width, keys, parts }: VisitedArrays): (from: number, to: number, into: Int32Array) => void {
  const code = keyCodeFor(coding, width);
  if (code) return (from, to, into) => code.decode(keys, from, to, into, parts.words);
  return (from, to, into) => into.set(keys.subarray(from * width, to * width));
}
