import fc from "fast-check";
import { check, checkSync, contract } from "rmc";
import { expect, test } from "vitest";
import { essence, naive } from "../support/naive.ts";
import { familyFrom, partsFrom, recipes } from "../support/random-model.mjs";
import { flip, race, torus } from "../unit/search/fixtures/models.mjs";

const tuning = { eagerWorkers: true };

test.each(["exact", "fingerprint"])("a large %s table that grows loses no state, and lassos repeat", async (store) => {
  const options = { params: { size: 70 }, store };
  const report = await check(torus, { ...options, workers: 4, tuning });
  expect(report).toMatchObject({ states: 70 ** 3, transitions: 3 * 70 ** 3, depth: 3 * 69, complete: true });
  expect(report.properties.map(({ verdict }) => verdict)).toEqual(["violated", "holds", "violated", "violated"]);
  expect(report.properties[0].trace.steps).toHaveLength(3 * 69);
  expect(checkSync(torus, options)).toEqual(report);
});

test.each([1, 4])(
  "with %i workers, a slow short path beats a quick long one, and a flip never settles",
  async (workers) => {
    const { properties } = await check(race, { workers, tuning });
    expect(properties[0].trace.steps.map(({ state }) => state.at)).toEqual(["slow", "bad"]);
    expect((await check(flip, { workers, tuning })).verdict).toBe("violated");
  },
);

test.each([
  ["throws", /only in a worker/],
  ["dies", /worker thread failed: worker exited/],
  ["differs", /came out differently/],
])("a worker that %s ends the search with an error", async (fault, message) => {
  const search = check(torus, { params: { size: 300 }, faults: [fault], liveness: false, workers: 3, tuning });
  await expect(search).rejects.toThrow(message);
});

test("a small search starts no thread, and a large one uses all that it is given", async () => {
  const threadsFor = async (options) => {
    let threads = 1;
    const controller = new AbortController();
    const onProgress = (now) => {
      threads = Math.max(threads, now.threads);
      if (threads === 3) controller.abort();
    };
    await check(contract, { ...options, workers: 3, onProgress, signal: controller.signal });
    return threads;
  };
  expect(await threadsFor({ preset: "tiny" })).toBe(1);
  expect(await threadsFor({ preset: "paper", params: { crashes: 6 } })).toBe(3);
});

test("a family whose source exports another model stays in one thread", async () => {
  const stricter = { ...torus, build: (choice) => torus.build(choice).invariant("extra", (s) => s.at[2] < 19) };
  expect(await check(stricter, { workers: 3, tuning, faults: ["dies"] })).toEqual(
    checkSync(stricter, { faults: ["dies"] }),
  );
});

test("worker threads agree with a naive checker", async () => {
  const cases = fc
    .sample(recipes, { seed: 3836, numRuns: 60 })
    .map((recipe) => [recipe, naive(partsFrom(recipe), 600)]);
  const large = cases.filter(([, expected]) => expected?.states > 72).slice(0, 4);
  expect(large).toHaveLength(4);
  for (const [recipe, expected] of large) {
    expect(essence(await check(familyFrom(recipe), { workers: 3, tuning: { eagerWorkers: true } }))).toEqual(expected);
  }
});
