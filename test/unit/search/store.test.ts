// A compressed store keeps exactly the states that it is given.
import { expect, test } from "vitest";
import { seeded } from "../../../src/base/random.ts";
import { check, checkSync, contract } from "../../../src/entries/index.ts";
import { Batch } from "../../../src/search/expand/batch.ts";
import { Inserter } from "../../../src/search/visited/inserter.ts";
import { rehash } from "../../../src/search/visited/rehash.ts";
import { VisitedSet } from "../../../src/search/visited/visited-set.ts";
import { scratch } from "../../support/files.ts";

/** Stores `count` states, checks them against a Map, and gives the codings that the store went through. */
function codingsFor(width, count, stateAt) {
  const visited = new VisitedSet({
    width,
    exact: true,
    nodeWords: 0,
    linkWords: 0,
    threads: 1,
    budget: 2 ** 28,
    compressAt: 0,
  });
  const [inserter, batch, expected, codings] = [new Inserter(), new Batch(width), new Map(), new Set()];
  const random = seeded(width);
  const wrong = [];
  for (let done = 0; done < count; done += batch.count) {
    const states = Array.from({ length: 100 }, () => Int32Array.from(stateAt(random, done / count)));
    batch.count = 0;
    batch.reserve(states.length);
    for (const state of states) batch.words.set(state, batch.add(0));
    while (!inserter.insert(visited.arrays, batch)) {
      const work = visited.makeRoom(batch.count);
      for (let step = work.next([]); !step.done; ) {
        const shares = step.value.kind === "rehash" ? 30 : 1;
        step = work.next([{ left: rehash(inserter, { ...step.value, shares }) }]);
      }
    }
    codings.add(JSON.stringify(visited.arrays.coding));
    for (const [at, state] of states.entries()) {
      if (!expected.has(state.join())) expected.set(state.join(), inserter.indices[at]);
      if (expected.get(state.join()) !== inserter.indices[at]) wrong.push(state);
    }
  }
  const { words, base } = inserter.read(visited.arrays, 0, visited.count);
  for (const [state, index] of expected) {
    const at = (index - base) * width;
    if (words.subarray(at, at + width).join() !== state || inserter.indexOf(visited.arrays, words, at) !== index)
      wrong.push(state);
  }
  expect(wrong).toEqual([]);
  expect(visited.count).toBe(expected.size);
  expect(inserter.indexOf(visited.arrays, new Int32Array(width).fill(-7), 0)).toBe(-1);
  return codings.size;
}

test.each([3, 5, 11, 40, 1100])("states of %i words, of which a few vary", (width) => {
  const stateAt = (random) =>
    Array.from({ length: width }, (_, word) =>
      word === 1 ? random(500) - 250 : word % Math.ceil(width / 4) ? word : random(3) << 30,
    );
  expect(codingsFor(width, width > 100 ? 1000 : 6000, stateAt)).toBeGreaterThan(1);
});

test("states whose variety moves to other words get another tree", () => {
  const stateAt = (random, share) =>
    share < 0.02 ? [random(9000), 0, 0, 0, 0, 0] : [0, random(20), random(20), 0, random(20), random(20)];
  expect(codingsFor(6, 40_000, stateAt)).toBeGreaterThan(2);
});

test("states with nothing in common are left whole", () => {
  expect(codingsFor(6, 4000, (random) => Array.from({ length: 6 }, () => random(2 ** 31)))).toBe(1);
});

test("a compressed search gives the same report, on threads and through saves", async () => {
  const options = {
    params: { tasks: 6, gate: 3, values: 3, resumes: 3, crashes: 2, strays: 2 },
    faults: ["replay-on-crash"],
  };
  const whole = checkSync(contract, options);
  expect(whole.states).toBeGreaterThan(5000);
  expect(checkSync(contract, { ...options, tuning: { compressAt: 0 } })).toEqual(whole);
  const saved = { ...options, checkpoint: scratch(), tuning: { compressAt: 0, eagerWorkers: true }, workers: 2 };
  await check(contract, { ...saved, maxStates: 4000 });
  expect(await check(contract, saved)).toEqual(whole);
});
