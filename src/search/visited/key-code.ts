import { recentCache } from "../../base/recent.ts";
import { CONTROL, type Coding } from "./arrays.ts";
import { LENGTH_BITS, type Parts, partsIn, type Subtree, type Tree } from "./parts.ts";
import { eachWord, hashSource, times } from "./word-code.ts";

/** Turns states into keys of two words, and for a tree back again. */
export interface KeyCode {
  /**
   * Writes the keys of `count` states. Given `control`, it stores the parts that are new, and gives false if there is no
   * room for one. Without, it gives false if any is new.
   */
  encode(words: Int32Array, count: number, keys: Int32Array, parts: Parts, control: Int32Array | undefined): boolean;
  /** Writes the states from index `from` up to `to` at the start of `words`. */
  decode(keys: Int32Array, from: number, to: number, words: Int32Array, stored: Int32Array): void;
}

/** With this many slots, the parts no longer stay in the processor's cache. */
const WARM_FROM = 2 ** 20;

const cached = recentCache<KeyCode>(8);

/** A whole state is its own key, and needs no code. */
export function keyCodeFor(coding: Coding, width: number): KeyCode | undefined {
  if (coding === "whole") return undefined;
  return cached(`${width} ${JSON.stringify(coding)}`, () =>
    new Function("addPart", coding === "fingerprint" ? fingerprintSource(width) : treeSource(coding, width))(addPart),
  );
}

/** Tries to put a part into an empty slot. Gives what the slot then holds, which may be another thread's part, or 0. */
function addPart(
  { words, slots, room }: Parts,
  control: Int32Array | undefined,
  slot: number,
  ...part: number[]
): number {
  const own = control ? Atomics.add(control, CONTROL.parts, part.length) : room;
  if (own + part.length > room) return 0;
  words.set(part, own);
  return Atomics.compareExchange(slots, slot, 0, own) || own;
}

/** Each word is stirred into 64 bits by steps that can be undone, and so lose nothing. Saved searches hold the result. */
function fingerprintSource(width: number): string {
  const stir = `a = Math.imul(a ^ b >>> 15, 0x85ebca6b | 0); b = Math.imul(b ^ (a << 13 | a >>> 19), 0xc2b2ae35 | 0);
    a ^= a >>> 16; b = b + a | 0; b ^= b >>> 13;`;
  return `return {
    encode(words, count, keys) {
      for (let state = 0, at = 0; state < count; state++, at += ${width}) {
        let a = 0x243f6a88, b = 0x13198a2e;
        ${eachWord(width, (i) => `a ^= words[at + ${i} | 0]; ${stir}`)}
        ${stir} ${stir}
        keys[2 * state] = a === 0 ? 1 : a;
        keys[2 * state + 1] = b;
      }
      return true;
    },
  };`;
}

/**
 * Each part gets three functions. `pack` gives its offset, or 0 if that fails, and `unpack` writes its words into a state.
 * `guess` loads what `pack` will most likely need. It has no branch, so its cache misses overlap.
 */
function treeSource({ halves: tree, trade }: Tree, width: number): string {
  const all = [...partsIn(tree)];
  const [one, other] = trade.words.map((word) => `words[at + ${word} | 0]`);
  const traded = `((${one} ^ ${other}) & ${trade.mask})`;
  const wordAt = (word: number): string =>
    `(words[at + ${word} | 0]${trade.mask !== 0 && trade.words.includes(word) ? ` ^ ${traded}` : ""})`;
  const pack = (subtree: Subtree, name: string, failure: string): string =>
    typeof subtree === "number"
      ? `const ${name} = ${wordAt(subtree)};`
      : `const ${name} = pack${all.indexOf(subtree)}(words, at, stored, slots, parts, control); if (${name} === 0) return ${failure};`;
  const guess = (subtree: Subtree): string =>
    typeof subtree === "number" ? wordAt(subtree) : `guess${all.indexOf(subtree)}(words, at, stored, slots)`;
  const unpack = (subtree: Subtree, value: string): string =>
    typeof subtree === "number"
      ? `words[at + ${subtree} | 0] = ${value};`
      : `unpack${all.indexOf(subtree)}(words, at, stored, ${value});`;
  const functions = all.map((part, number) => {
    const each = (text: (i: number) => string, separator?: string): string => times(part.length, text, separator);
    return `
      const pack${number} = (words, at, stored, slots, parts, control) => {
        ${each((i) => pack(part[i], `p${i}`, "0"))}
        ${hashSource(part.map((_, i) => `p${i}`))}
        const head = hash & ${-1 << LENGTH_BITS} | ${part.length}, last = slots.length - 1 | 0;
        for (let slot = head >>> Math.clz32(last) | 0; ; slot = slot + 1 & last) {
          const found = slots[slot] || addPart(parts, control, slot, head, ${each((i) => `p${i}`, ", ")}) | 0;
          if (found === 0) return 0;
          if (stored[found] === head && (${each((i) => `stored[found + ${i + 1} | 0] ^ p${i}`, " | ")}) === 0) return found;
        }
      };
      const guess${number} = (words, at, stored, slots) => {
        ${each((i) => `const p${i} = ${guess(part[i])};`)}
        ${hashSource(part.map((_, i) => `p${i}`))}
        const found = slots[(hash & ${-1 << LENGTH_BITS} | ${part.length}) >>> Math.clz32(slots.length - 1)];
        touched[0] ^= stored[found + ${part.length} | 0];
        return found;
      };
      const unpack${number} = (words, at, stored, part) => {
        ${each((i) => unpack(part[i], `stored[part + ${i + 1} | 0]`))}
      };`;
  });
  return `const touched = new Int32Array(1);
    ${functions.join("")}
    function warm(words, count, stored, slots) {
      for (let state = 0, at = 0; state < count; state++, at += ${width}) { ${guess(tree[0])}; ${guess(tree[1])}; }
    }
    return {
      encode(words, count, keys, parts, control) {
        const { words: stored, slots } = parts;
        if (count > 1 && slots.length >= ${WARM_FROM}) warm(words, count, stored, slots);
        for (let state = 0, at = 0; state < count; state++, at += ${width}) {
          ${times(2, (i) => `${pack(tree[i], `half${i}`, "false")} keys[2 * state + ${i}] = half${i};`)}
        }
        return true;
      },
      decode(keys, from, to, words, stored) {
        for (let index = from, at = 0; index < to; index++, at += ${width}) {
          ${times(2, (i) => unpack(tree[i], `keys[2 * index + ${i}]`))}
          const traded = ${traded};
          ${one} ^= traded;
          ${other} ^= traded;
        }
      },
    };`;
}
