import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { check, checkSync } from "../../../src/entries/index.ts";
import { effort } from "../../support/effort.ts";
import { countsOf, follow, graphOf, keyOf, verdictOf } from "../../support/naive-spec.ts";
import { familyFrom, recipeFrom } from "../../support/random-spec.mjs";

const FIRST_SEED = Number(process.env.SEED ?? 1);
const MOST_STEPS = effort(250, 400);
const WAYS = [
  { tuning: { warmUp: 0, shortcutAfter: 0 } },
  { tuning: { warmUp: 5 } },
  { store: "fingerprint", tuning: { warmUp: 0, shortcutAfter: 20 } },
];

/** The first `count` random models that are small enough, and that `fit`. */
function* specs(count, fits) {
  for (let seed = FIRST_SEED, found = 0; found < count; seed++) {
    const recipe = recipeFrom(seed);
    // Wide models are slow to check, so they come only when asked for.
    if ("wide" in recipe.state.fields !== (fits === isWide)) continue;
    const graph = graphOf(recipe, MOST_STEPS);
    if (!graph?.inside[0] || graph.all.length < 8 || !fits(recipe, graph)) continue;
    found++;
    yield { seed, recipe, graph };
  }
}

/** A report as plain data, in which sets and bags have no order. */
const plain = ({ collisionOdds: _, ...report }) =>
  JSON.parse(
    JSON.stringify(report, (name, part) => (["initial", "state", "args"].includes(name) ? keyOf(part) : part)),
  );

const isLiveness = ({ form }) => /ventually|leadsTo/.test(form);
const needsEveryRenaming = (property) => isLiveness(property) || (property.form === "reachable" && property.each);
const sortsUsedBy = ({ properties, sorts }) => (properties.some(needsEveryRenaming) ? [] : sorts);

function expectVerdict(graph, property, { verdict, trace, args = {} }) {
  const { id, form } = property;
  const { cases, ...expected } = verdictOf(graph, property);
  expect(verdict, id).toBe(expected.verdict);
  expect(trace !== undefined, id).toBe((verdict === "holds") === (form === "reachable"));
  if (!trace && verdict === "holds") return;
  const named = cases.find((each) => keyOf(each.args) === keyOf(args));
  const length = trace ? (trace.loop ?? trace.steps.length) : Infinity;
  expect(length, id).toBe(named.length);
  if (form !== "reachable") expect(length, id).toBe(Math.min(...cases.map((each) => each.length)));
  if (!trace) return;
  const run = follow(graph, trace);
  expect(run && named.settles(run.nodes, run.steps, trace.loop), `the trace of ${id}`).toBe(true);
}

function compare({ seed, recipe, graph }) {
  const search = (options) => checkSync(familyFrom(recipe), options);
  const whole = search({ cache: false, symmetry: false });
  expect(whole).toMatchObject({ complete: true, ...countsOf(graph.inside, []) });
  for (const [at, property] of recipe.properties.entries()) expectVerdict(graph, property, whole.properties[at]);

  const reduced = search({ cache: false });
  expect(reduced).toMatchObject(countsOf(graph.inside, sortsUsedBy(recipe)));
  expect(plain(reduced).properties).toEqual(plain(whole).properties);
  for (const options of effort([WAYS[seed % WAYS.length]], WAYS)) {
    expect(plain(search(options)), JSON.stringify(options)).toEqual(plain(reduced));
  }
  return reduced;
}

const isWide = (_, { inside }) => inside.length > 64;
const isReduced = (recipe, { inside }) => 2 * countsOf(inside, sortsUsedBy(recipe)).states < inside.length;
const isCut = (_, { all, inside }) => inside.length < all.length;
const hasGroups = (recipe) => recipe.groups.length > 0 && recipe.properties.some(isLiveness);
const isDeep = (recipe, { inside }) => countsOf(inside, recipe.sorts).depth > 2;

test.each([
  ["any features", () => true, effort(2, 12)],
  ["symmetry that more than halves the states", isReduced, effort(1, 5)],
  ["states outside a constraint", isCut, effort(1, 4)],
  ["fairness groups", hasGroups, effort(2, 8)],
  ["more members than a state first has room for", isWide, 1],
])("with %s, every way of searching agrees with a naive checker", (_, fits, count) => {
  const verdicts = new Set();
  for (const spec of specs(count, fits)) {
    try {
      for (const { verdict } of compare(spec).properties) verdicts.add(verdict);
    } catch (cause) {
      throw new Error(`They disagree on recipeFrom(${spec.seed}).`, { cause });
    }
  }
  expect([...verdicts].sort()).toEqual(["holds", "violated"]);
});

test.runIf(effort(false, true))("a search that is stopped and resumed gives the same report", async () => {
  for (const { seed, recipe, graph } of [...specs(1, isDeep), ...specs(effort(0, 1), isWide)]) {
    const checkpoint = mkdtempSync(join(tmpdir(), "rmc-specs-"));
    onTestFinished(() => rmSync(checkpoint, { recursive: true }));
    const search = (limit) =>
      check(familyFrom(recipe), { checkpoint, workers: 1, ...WAYS[seed % WAYS.length], ...limit });
    const whole = plain(checkSync(familyFrom(recipe), { cache: false }));
    for (const limit of [{ maxDepth: whole.depth >> 1 }, { maxStates: whole.states - 1 }]) {
      const part = plain(await search(limit));
      const { states, depth } = countsOf(
        graph.inside.filter(({ depth }) => depth <= part.depth),
        sortsUsedBy(recipe),
      );
      expect(part, `seed ${seed}`).toMatchObject({ complete: false, states, depth: limit.maxDepth ?? depth });
      for (const [at, { verdict }] of part.properties.entries()) {
        expect(["inconclusive", whole.properties[at].verdict], `seed ${seed}`).toContain(verdict);
      }
    }
    expect(plain(await search({})), `seed ${seed}`).toEqual(whole);
  }
});

test("two threads give the same report as one, when the second starts from the first's cache", async () => {
  for (const { seed, recipe, graph } of [...specs(1, isReduced), ...specs(effort(0, 1), isWide)]) {
    const tuning = { eagerWorkers: true, warmUp: 0, joinAt: graph.inside.length / 8 };
    const report = await check(familyFrom(recipe), { workers: 2, tuning });
    expect(plain(report), `seed ${seed}`).toEqual(plain(checkSync(familyFrom(recipe), { cache: false })));
  }
});
