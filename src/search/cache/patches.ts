/** How an action's answer lies in the arena. A patch is known by a link, which is minus its offset. */
export interface PatchFormat {
  /** The words that a patch takes if it writes these bits, or at most. */
  sizeOf(written?: Int32Array): number;
  /** Makes a patch take the `written` bits from `next`. */
  fill(link: number, next: Int32Array, written: Int32Array): void;
  /** Writes a patched state at `out[to]`. */
  apply(link: number, state: Int32Array, out: Int32Array, to: number): void;
}

/** For each word of a state, the bits to keep and then the bits to set. */
export function densePatches(arena: Int32Array, width: number): PatchFormat {
  return {
    sizeOf: () => 2 * width,
    fill(link, next, written) {
      for (let word = 0; word < width; word++) {
        arena[2 * word - link] = ~written[word];
        arena[2 * word + 1 - link] = next[word] & written[word];
      }
    },
    apply(link, state, out, to) {
      for (let word = 0; word < width; word++) {
        out[to + word] = (state[word] & arena[2 * word - link]) | arena[2 * word + 1 - link];
      }
    },
  };
}

/** The offset at which it ends, and then for each word that it writes: which, the bits to keep and the bits to set. */
export function sparsePatches(arena: Int32Array, width: number): PatchFormat {
  return {
    sizeOf: (written) => 1 + 3 * (written?.reduce((count, bits) => count + Number(bits !== 0), 0) ?? width),
    fill(link, next, written) {
      let at = 1 - link;
      for (let word = 0; word < width; word++) {
        if (written[word] === 0) continue;
        arena[at++] = word;
        arena[at++] = ~written[word];
        arena[at++] = next[word] & written[word];
      }
      arena[-link] = at;
    },
    apply(link, state, out, to) {
      out.set(state, to);
      for (let at = 1 - link; at < arena[-link]; at += 3) {
        out[to + arena[at]] = (state[arena[at]] & arena[at + 1]) | arena[at + 2];
      }
    },
  };
}
