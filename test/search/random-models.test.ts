import fc from "fast-check";
import { expect, test } from "vitest";
import { check, checkSync } from "../../src/index.ts";
import { familyFrom, keyOf, partsFrom, recipes } from "../support/random-model.mjs";

const MOST_STATES = 600;

function copy(value) {
  if (value instanceof Set) return new Set(value);
  if (typeof value !== "object" || value === null) return value;
  return Array.isArray(value)
    ? value.map(copy)
    : Object.fromEntries(Object.entries(value).map(([k, v]) => [k, copy(v)]));
}

/** Breadth-first search as a textbook has it. Gives nothing for a model that is too large to be quick. */
function naive({ init, actions, properties }) {
  const found = new Map();
  const add = (state, trace) => found.has(keyOf(state)) || found.set(keyOf(state), { state, trace });
  for (const state of init) add(state, { initial: state, steps: [] });
  let transitions = 0;
  for (const node of found.values()) {
    if (found.size > MOST_STATES) return undefined;
    node.stuck = true;
    for (const { name, choices, when, run } of actions) {
      for (const c of choices.filter((c) => when(node.state, { c }))) {
        const draft = copy(node.state);
        run(draft, { c });
        const state = copy(draft);
        add(state, { ...node.trace, steps: [...node.trace.steps, { action: name, args: { c }, state }] });
        transitions++;
        node.stuck = false;
      }
    }
  }
  const nodes = [...found.values()];
  const verdictOf = ({ id, form, test }) => {
    const hit = nodes.find(({ state, stuck }) =>
      form === "reachable" ? test(state) : !test(state) && (stuck || form === "invariant"),
    );
    return { id, verdict: (form === "reachable") === Boolean(hit) ? "holds" : "violated", trace: hit?.trace };
  };
  return {
    states: nodes.length,
    transitions,
    depth: nodes.at(-1).trace.steps.length,
    properties: properties.map(verdictOf),
  };
}

const essence = ({ states, transitions, depth, properties }) => ({
  states,
  transitions,
  depth,
  properties: properties.map(({ id, verdict, trace }) => ({ id, verdict, trace })),
});

test("every way of searching agrees with a naive checker, traces included", () => {
  let grown = 0;
  const agrees = (recipe) => {
    const expected = naive(partsFrom(recipe));
    fc.pre(expected !== undefined);
    // The table starts with room for 72 states.
    if (expected.states > 72) grown++;
    const ways = [
      { tuning: { warmUp: Infinity } },
      { tuning: { warmUp: 0 } },
      { tuning: { warmUp: 0, toilForShortcut: 20 } },
      { store: "fingerprint", tuning: { warmUp: 9 } },
    ];
    for (const options of ways) expect(essence(checkSync(familyFrom(recipe), options))).toEqual(expected);
  };
  fc.assert(fc.property(recipes, agrees), { seed: Number(process.env.SEED ?? 2608), numRuns: 120, endOnFailure: true });
  expect(grown).toBeGreaterThan(5);
});

test("worker threads agree with it too", async () => {
  const cases = fc.sample(recipes, { seed: 3836, numRuns: 60 }).map((recipe) => [recipe, naive(partsFrom(recipe))]);
  const large = cases.filter(([, expected]) => expected?.states > 72).slice(0, 4);
  expect(large).toHaveLength(4);
  for (const [recipe, expected] of large) {
    expect(essence(await check(familyFrom(recipe), { workers: 3, tuning: { eagerWorkers: true } }))).toEqual(expected);
  }
});
