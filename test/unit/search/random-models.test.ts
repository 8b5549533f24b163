import fc from "fast-check";
import { expect, test } from "vitest";
import { checkSync } from "../../../src/entries/index.ts";
import { effort } from "../../support/effort.ts";
import { essence, naive } from "../../support/naive.ts";
import { familyFrom, partsFrom, recipes } from "../../support/random-model.mjs";

const MOST_STATES = 600;

test("every way of searching agrees with a naive checker, traces included", () => {
  let grown = 0;
  const agrees = (recipe) => {
    const expected = naive(partsFrom(recipe), MOST_STATES);
    fc.pre(expected !== undefined);
    // The table starts with room for 38 states.
    if (expected.states > 72) grown++;
    const ways = [
      { cache: false },
      { tuning: { warmUp: 0 } },
      { tuning: { warmUp: 0, shortcutAfter: 20, compressAt: 0 } },
      { store: "fingerprint", tuning: { warmUp: 9 } },
    ];
    for (const options of ways) expect(essence(checkSync(familyFrom(recipe), options))).toEqual(expected);
  };
  fc.assert(fc.property(recipes, agrees), {
    seed: Number(process.env.SEED ?? 2608),
    numRuns: effort(10, 120),
    endOnFailure: true,
  });
  expect(grown).toBeGreaterThan(effort(0, 5));
});
