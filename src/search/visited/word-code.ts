import { recentCache } from "../../base/recent.ts";

/** Operations on packed states, unrolled for one width. */
export interface WordCode {
  /** Writes two 32-bit hashes of each state, side by side. The first is never 0. The second is 0 unless asked for. */
  readonly hashAll: (words: Int32Array, count: number, hashes: Int32Array) => void;
  readonly equal: (a: Int32Array, aAt: number, b: Int32Array, bAt: number) => boolean;
  readonly copy: (from: Int32Array, at: number, to: Int32Array, toAt: number) => void;
}

const cached = recentCache<WordCode>(32);

/**
 * An exact store compares states, so one quick 32-bit hash will do. A fingerprint stands for its state, so there each
 * word is stirred into 64 bits by steps that can be undone, and so lose nothing.
 */
export function wordCodeFor(width: number, exact: boolean): WordCode {
  const quick = (i: number): string => `a = Math.imul(a ^ words[at + ${i} | 0], 0x9e3779b1 | 0); a ^= a >>> 15;`;
  const stir = `a = Math.imul(a ^ b >>> 15, 0x85ebca6b | 0); b = Math.imul(b ^ (a << 13 | a >>> 19), 0xc2b2ae35 | 0);
    a ^= a >>> 16; b = b + a | 0; b ^= b >>> 13;`;
  const strong = (i: number): string => `a ^= words[at + ${i} | 0]; ${stir}`;
  const source = `return {
    hashAll(words, count, hashes) {
      for (let state = 0, at = 0; state < count; state++, at += ${width}) {
        let a = 0x243f6a88, b = ${exact ? 0 : 0x13198a2e};
        ${times(width, exact ? quick : strong)}
        ${exact ? "a = Math.imul(a, 0x85ebca6b | 0); a ^= a >>> 16;" : `${stir} ${stir}`}
        hashes[2 * state] = a === 0 ? 1 : a;
        hashes[2 * state + 1] = b;
      }
    },
    equal: (a, aAt, b, bAt) => (${times(width, (i) => `a[aAt + ${i} | 0] ^ b[bAt + ${i}]`, " | ")}) === 0,
    copy(from, at, to, toAt) { ${times(width, (i) => `to[toAt + ${i}] = from[at + ${i} | 0];`)} },
  };`;
  return cached(`${width} ${exact}`, () => new Function(source)());
}

/** Source text repeated for 0, 1, … `count - 1`. */
export function times(count: number, text: (index: number) => string, separator = "\n"): string {
  return Array.from({ length: count }, (_, index) => text(index)).join(separator);
}
