import type { Trade } from "./parts.ts";

/** The window moves by this many bits, and only if that cuts the variety to this share. */
const [WINDOW_STEP, WORTH_TRADING] = [2, 0.95];

/** Estimates from a sample how many values some of the words take together, among all the states. */
export class Variety {
  private readonly sample: Int32Array;
  private readonly width: number;
  private readonly total: number;
  /** One for each state of the sample. Counting those is near enough. */
  private readonly hashes: Int32Array;
  private readonly seen: Int32Array;
  private readonly known = new Map<string, number>();

  constructor(sample: Int32Array, width: number, total: number) {
    this.sample = sample;
    this.width = width;
    this.total = total;
    this.hashes = new Int32Array(sample.length / width);
    this.seen = new Int32Array(2 ** Math.ceil(Math.log2(2 * this.hashes.length)));
  }

  /** It is the sample's own figure where values repeat often, and nears the total as they stop doing so. */
  of(words: readonly number[]): number {
    const { hashes, total, known } = this;
    let distinct = known.get(words.join());
    if (distinct === undefined) {
      hashes.fill(0);
      for (const word of words) this.stir(hashes, word, word, 0);
      distinct = this.distinct();
      known.set(words.join(), distinct);
    }
    return distinct / (1 - (distinct / hashes.length) * (1 - hashes.length / total));
  }

  /** Slides a window of 32 bits along the most varied word, to where it leaves the least variety. It trades in the sample too. */
  bestTrade(): Trade {
    const { width, sample, hashes } = this;
    const all = Array.from({ length: width }, (_, word) => word);
    const most = all.reduce((best, word) => (this.of([word]) > this.of([best]) ? word : best));
    let [best, least] = [{ words: [most, most], mask: 0 } as Trade, Number.POSITIVE_INFINITY];
    for (const other of [most - 1, most + 1].filter((word) => word in all)) {
      const rest = new Int32Array(hashes.length);
      for (const word of all) if (word !== most && word !== other) this.stir(rest, word, word, 0);
      for (let bits = 0; bits < 32; bits += WINDOW_STEP) {
        const mask = other > most ? ~(-1 << bits) : ~(-1 >>> bits);
        this.stir(hashes, other, most, mask, rest);
        const distinct = this.distinct();
        if (distinct < least * (mask === 0 ? 1 : WORTH_TRADING))
          [best, least] = [{ words: [most, other], mask }, distinct];
      }
    }
    for (let at = 0, other = best.words[1]; at < sample.length; at += width) {
      const traded = (sample[at + most] ^ sample[at + other]) & best.mask;
      sample[at + most] ^= traded;
      sample[at + other] ^= traded;
    }
    this.known.clear();
    return best;
  }

  /** Stirs a word of each state, with the bits of `mask` from another, into some hashes. */
  private stir(into: Int32Array, word: number, other: number, mask: number, from = into): void {
    const { sample, width } = this;
    for (let state = 0, at = 0; state < into.length; state++, at += width) {
      const value = (sample[at + word] & ~mask) | (sample[at + other] & mask);
      into[state] = Math.imul(from[state] ^ (from[state] >>> 15) ^ value, 0x9e3779b1);
    }
  }

  private distinct(): number {
    const { hashes, seen } = this;
    const shift = Math.clz32(seen.length - 1);
    let distinct = 0;
    seen.fill(0);
    for (let state = 0; state < hashes.length; state++) {
      const hash = hashes[state] || 1;
      let slot = hash >>> shift;
      while (seen[slot] !== 0 && seen[slot] !== hash) slot = (slot + 1) & (seen.length - 1);
      if (seen[slot] === 0) distinct++;
      seen[slot] = hash;
    }
    return distinct;
  }
}
