// Cached and plain searches against a naive checker, on models that use real libraries.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { build } from "esbuild";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as rmc from "../../../src/entries/index.ts";
import { effort } from "../../support/effort.ts";
import { essence, naive } from "../../support/naive.ts";
import { modelFrom, partsFrom, recipes } from "./fixtures/library-models.mjs";

const cases = fc
  .sample(recipes, { seed: Number(process.env.SEED ?? 2608), numRuns: 120 })
  .map((recipe) => ({ recipe, expected: naive(partsFrom(recipe), 2500) }))
  .filter(({ expected }) => expected?.states > 350);

test("the models are long enough for the cache to take over, and their verdicts vary", () => {
  expect(cases.length).toBeGreaterThan(25);
  const verdicts = cases.flatMap(({ expected }) => expected.properties.map(({ verdict }) => verdict));
  expect(new Set(verdicts)).toEqual(new Set(["holds", "violated"]));
});

test.each([{}, { cache: false }])("a search with %o agrees with the naive checker, traces included", (options) => {
  for (const { recipe, expected } of cases.slice(0, effort(6, Infinity))) {
    expect(essence(rmc.checkSync(modelFrom(rmc, recipe), options)), JSON.stringify(recipe)).toEqual(expected);
  }
});

const SOURCE = fileURLToPath(new URL("../../../src/", import.meta.url));

/** The checker, built with some of its lines replaced. */
async function sabotaged(edits) {
  const unused = new Set(edits);
  const load = ({ path }) => {
    let contents = readFileSync(path, "utf8");
    for (const edit of edits.filter(([file]) => path.endsWith(file))) {
      if (contents.includes(edit[1])) unused.delete(edit);
      contents = contents.replace(edit[1], edit[2]);
    }
    return { contents, loader: "ts" };
  };
  const { outputFiles } = await build({
    stdin: {
      contents: 'export * from "./model/index.ts"; export { checkHere } from "./search/check-here.ts";',
      resolveDir: SOURCE,
    },
    bundle: true,
    write: false,
    format: "iife",
    globalName: "built",
    define: { "import.meta.url": '""' },
    plugins: [{ name: "sabotage", setup: ({ onLoad }) => onLoad({ filter: /\.ts$/ }, load) }],
  });
  expect([...unused]).toEqual([]);
  return new Function(`${outputFiles[0].text}; return built;`)();
}

const FAULTS = {
  "the guard and the action share one watched state": [
    ["footprint.ts", "    view.close();\n", ""],
    ["footprint.ts", "const draft = new WatchedState(calls, words, footprint, watching);", "const draft = view;"],
  ],
  "a watched state shows a symbol": [
    ["watched-state.ts", ".filter((key) => key !== INSPECT)", ""],
    ["watched-state.ts", "key === INSPECT ? undefined : Reflect", "Reflect"],
  ],
  "conditions read a frozen state": [
    ["calls.ts", "this.asked.length = 0;", "this.asked.length = 0; Object.values(this.view).forEach(Object.freeze);"],
  ],
};
const NO_DEFENCE = [
  ["misses.ts", "word === successor[i] && ", ""],
  ["misses.ts", "distrust(): never {", "distrust(): never { return;"],
  ["spot-checks.ts", "if (this.isOver) return false;", "return false;"],
];

describe.each(Object.entries(FAULTS))("if %s", (_, fault) => {
  test("these models show it", async () => {
    const faulty = await sabotaged([...fault, ...NO_DEFENCE]);
    const isWrong = ({ recipe, expected }) => {
      try {
        return !isDeepStrictEqual(essence(faulty.checkHere(modelFrom(faulty, recipe))), expected);
      } catch {
        return false;
      }
    };
    expect(cases.some(isWrong)).toBe(true);
  });
});
