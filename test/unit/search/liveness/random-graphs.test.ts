import fc from "fast-check";
import { expect, test } from "vitest";
import { checkSync } from "../../../../src/entries/index.ts";
import { effort } from "../../../support/effort.ts";
import { graphModel, pathOf } from "./graph-model.ts";

const FORMS = ["eventually", "alwaysEventually", "eventuallyAlways", "leadsTo"];

const graphs = fc.integer({ min: 2, max: 6 }).chain((size) => {
  const state = fc.nat({ max: size - 1 });
  const perState = (item) => fc.array(item, { minLength: size, maxLength: size });
  const edges = perState(fc.option(state, { nil: undefined, freq: 3 }));
  return fc.record({
    size: fc.constant(size),
    starts: fc.array(state, { minLength: 1, maxLength: 2 }),
    actions: fc.array(fc.tuple(fc.constantFrom(undefined, "weak", "weak", "strong", "strong"), edges), {
      minLength: 2,
      maxLength: 5,
    }),
    goal: perState(fc.constantFrom(false, false, true)),
    premise: perState(fc.boolean()),
  });
});

/** Distances from some states, moving only among those that are allowed. */
function distances({ actions }, from, allowed = () => true) {
  const found = new Map();
  for (let queue = from.filter(([n]) => allowed(n)); queue.length > 0; queue.sort((a, b) => a[1] - b[1])) {
    const [n, distance] = queue.shift();
    if (found.get(n) <= distance) continue;
    found.set(n, distance);
    for (const [, edges] of actions)
      if (edges[n] !== undefined && allowed(edges[n])) queue.push([edges[n], distance + 1]);
  }
  return found;
}

const isFair = ({ actions }, states, isTaken) =>
  actions.every(([fair, edges], action) => {
    const enabled = states.filter((n) => edges[n] !== undefined && edges[n] !== n);
    if (!fair || enabled.some((n) => isTaken(n, action))) return true;
    return fair === "weak" ? enabled.length < states.length : enabled.length === 0;
  });

/** The shortest stem of any counterexample, from trying every set of states as the one that is visited forever. */
function shortestStem(graph, form) {
  const { size, starts, actions, goal, premise } = graph;
  const atStart = starts.map((n) => [n, 0]);
  const reachable = distances(graph, atStart);
  const short = (n) => !goal[n];
  let best = Infinity;
  for (let mask = 1; mask < 2 ** size; mask++) {
    const states = goal.map((_, n) => n).filter((n) => (mask >> n) & 1);
    const inside = (n) => states.includes(n);
    if (!(form === "eventuallyAlways" ? states.some(short) : states.every(short))) continue;
    if (!states.every((n) => distances(graph, [[n, 0]], inside).size === states.length)) continue;
    if (!isFair(graph, states, (n, action) => inside(actions[action][1][n]))) continue;
    let stems = reachable;
    if (form === "eventually") stems = distances(graph, atStart, short);
    if (form === "leadsTo" && !states.some((n) => premise[n]))
      stems = distances(
        graph,
        [...reachable].filter(([n]) => premise[n]),
        short,
      );
    best = Math.min(best, ...states.map((n) => stems.get(n) ?? Infinity));
  }
  return best;
}

test("verdicts and stems agree with brute force, and every lasso is fair", () => {
  const seen = { holds: 0, stops: 0, loops: 0 };
  const agrees = (graph) => {
    const { size, starts, actions, goal, premise } = graph;
    let built = graphModel(
      size,
      actions.map((action, index) => [String(index), ...action]),
      starts,
    );
    for (const form of FORMS)
      built = built[form](form, ...(form === "leadsTo" ? [(s) => premise[s.n]] : []), (s) => goal[s.n]);
    for (const { id, verdict, trace } of checkSync(built).properties) {
      const stem = shortestStem(graph, id);
      expect([id, verdict, trace?.loop]).toEqual(stem === Infinity ? [id, "holds", undefined] : [id, "violated", stem]);
      seen[trace ? (trace.loop === trace.steps.length ? "stops" : "loops") : "holds"]++;
      if (!trace) continue;
      const path = pathOf(trace);
      const isTaken = (n, action) =>
        trace.steps.some((step, i) => i >= stem && path[i] === n && step.action === String(action));
      expect(path.at(-1)).toBe(path[stem]);
      expect(isFair(graph, path.slice(stem), isTaken)).toBe(true);
    }
  };
  fc.assert(fc.property(graphs, agrees), { seed: Number(process.env.SEED ?? 2608), numRuns: effort(500, 3000) });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(effort(150, 1000));
});
