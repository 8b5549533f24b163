/** Scatters the bits of a 32-bit number: the finaliser of MurmurHash3. */
export function scatter(value: number): number {
  const first = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return (second ^ (second >>> 16)) >>> 0;
}

/** Gives a whole number from 0 up to, but not including, `bound`. */
export type Random = (bound: number) => number;

/** A generator that gives the same numbers for the same seed, on every platform. */
export function seeded(seed: number): Random {
  let counter = scatter(seed);
  return (bound) => {
    counter = (counter + 0x9e3779b9) | 0;
    return Math.floor((scatter(counter) / 2 ** 32) * bound);
  };
}
