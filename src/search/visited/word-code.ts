import { scatter } from "../../base/random.ts";
import { recentCache } from "../../base/recent.ts";

/** Operations on runs of words, unrolled for one width. */
export interface WordCode {
  /** Writes a quick 32-bit hash of each of `count` runs, from `words[at]` on. */
  readonly hashAll: (words: Int32Array, at: number, count: number, hashes: Int32Array) => void;
  readonly equal: (a: Int32Array, aAt: number, b: Int32Array, bAt: number) => boolean;
  readonly copy: (from: Int32Array, at: number, to: Int32Array, toAt: number) => void;
}

/** Code for more words than this is a loop. V8 takes long to optimise a large function, and past some size never does. */
export const MOST_UNROLLED_WORDS = 32;

const cached = recentCache<WordCode>(32);

export function wordCodeFor(width: number): WordCode {
  const source = `return {
    hashAll(words, at, count, hashes) {
      for (let run = 0; run < count; run++, at += ${width}) {
        let hash = 0x243f6a88;
        ${eachWord(width, (i) => `hash = Math.imul(hash ^ words[at + ${i}], 0x9e3779b1 | 0); hash ^= hash >>> 15;`)}
        hash = Math.imul(hash, 0x85ebca6b | 0);
        hash ^= hash >>> 16;
        hashes[run] = hash;
      }
    },
    equal(a, aAt, b, bAt) {
      let differs = 0;
      ${eachWord(width, (i) => `differs |= a[aAt + ${i} | 0] ^ b[bAt + ${i}];`)}
      return differs === 0;
    },
    copy(from, at, to, toAt) { ${eachWord(width, (i) => `to[toAt + ${i}] = from[at + ${i} | 0];`)} },
  };`;
  return cached(String(width), () => new Function(source)());
}

/** Statements that declare a `hash` of some words, of which the high bits are good. No step waits for another word's. */
export function hashSource(words: readonly string[]): string {
  const terms = words.map((word, i) => `Math.imul(${word} ^ ${word} >>> 16, ${scatter(i + 1) | 1})`);
  return `const sum = ${terms.join(" + ")} | 0, hash = Math.imul(sum ^ sum >>> 15, 0x2c1b3c6d);`;
}

/** Statements for each word of a run. */
export function eachWord(width: number, text: (index: number | string) => string): string {
  return width > MOST_UNROLLED_WORDS ? `for (let i = 0; i < ${width}; i++) { ${text("i")} }` : times(width, text);
}

/** Source text repeated for 0, 1, … `count - 1`. */
export function times(count: number, text: (index: number) => string, separator = "\n"): string {
  return Array.from({ length: count }, (_, index) => text(index)).join(separator);
}
