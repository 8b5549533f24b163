// Sets of bits, in arrays of 32-bit words.

export function hasBit(bits: ArrayLike<number>, bit: number): boolean {
  return ((bits[bit >>> 5] >>> bit) & 1) === 1;
}

export function setBit(bits: Int32Array, bit: number, value: boolean): void {
  if (value) bits[bit >>> 5] |= 1 << bit;
  else bits[bit >>> 5] &= ~(1 << bit);
}

/** Words in a set of `bits` bits. */
export function wordsFor(bits: number): number {
  return (bits + 31) >>> 5;
}

/** An array that V8 never moves, however short, so that generated code can hold its address. */
export function fixedArray(words: number): Int32Array {
  return new Int32Array(new ArrayBuffer(4 * words));
}
