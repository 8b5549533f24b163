// Chooses a tree from a sample of the states. Where they are split decides nearly everything: a half that differs in
// almost every state saves nothing.
import type { Subtree, Tree } from "./parts.ts";
import { Variety } from "./variety.ts";
import { MOST_UNROLLED_WORDS } from "./word-code.ts";

export interface TreePlan {
  readonly tree: Tree;
  /** What its parts are expected to take. */
  readonly bytes: number;
}

/** A part's head, and its share of the slots. */
const PART_BYTES = 16;
/** Each part costs a lookup for every transition, which is worth this many bytes a state. */
const LOOKUP_BYTES = 0.5;

interface Choice {
  readonly subtree: Subtree;
  readonly cost: number;
}

/** `sample` holds whole states, taken evenly from all the `total` that there are. It is changed. */
export function planFor(sample: Int32Array, width: number, total: number): TreePlan {
  const variety = new Variety(sample, width, total);
  const trade = variety.bestTrade();
  const ofWords = Array.from({ length: width }, (_, word) => variety.of([word]));
  const lookup = LOOKUP_BYTES * total;

  /** The most varied word against the rest takes one lookup fewer. Otherwise the halves are equally varied. */
  const split = (words: readonly number[]): readonly number[][] => {
    const most = words.reduce((best, word) => (ofWords[word] > ofWords[best] ? word : best));
    const isLong = words.length > MOST_UNROLLED_WORDS;
    const peeled = isLong && words.length < width ? [] : [[[most], words.filter((word) => word !== most)]];
    let [low, high] = [1, words.length - 1];
    // A long run is cut near its middle, which keeps the tree shallow.
    if (isLong) [low, high] = [words.length >> 2, (3 * words.length) >> 2];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (variety.of(words.slice(0, middle)) < variety.of(words.slice(middle))) low = middle;
      else high = middle;
    }
    const options = [...peeled, ...[low, high].map((at) => [words.slice(0, at), words.slice(at)])];
    const costs = options.map((halves) => flat(halves[0]).cost + flat(halves[1]).cost);
    return options[costs.indexOf(Math.min(...costs))];
  };
  const flat = (words: readonly number[], subtrees: readonly Subtree[] = words): Choice =>
    words.length === 1
      ? { subtree: words[0], cost: 0 }
      : { subtree: subtrees, cost: lookup + variety.of(words) * (PART_BYTES + 4 * subtrees.length) };
  const choose = (words: readonly number[]): Choice => {
    const whole = flat(words);
    const isCheap = words.length <= 2 || whole.cost < 2 * lookup;
    if (isCheap && words.length <= MOST_UNROLLED_WORDS) return whole;
    const halves = (isCheap ? inRuns(words) : split(words)).map(choose);
    const { subtree, cost } = flat(
      words,
      halves.map((half) => half.subtree),
    );
    const nested = { subtree, cost: halves.reduce((sum, half) => sum + half.cost, cost) };
    return words.length > MOST_UNROLLED_WORDS || nested.cost < whole.cost ? nested : whole;
  };

  const [left, right] = split([...ofWords.keys()]).map(choose);
  return { tree: { halves: [left.subtree, right.subtree], trade }, bytes: left.cost + right.cost };
}

/** As few runs as can each be one part, and as few as one part can hold. */
function inRuns(words: readonly number[]): number[][] {
  const length = Math.max(MOST_UNROLLED_WORDS, Math.ceil(words.length / MOST_UNROLLED_WORDS));
  return Array.from({ length: Math.ceil(words.length / length) }, (_, run) =>
    words.slice(run * length, (run + 1) * length),
  );
}
