// An independent checker, for the tests to compare with.
import { keyOf } from "./random-model.mjs";

function copy(value) {
  if (value instanceof Set) return new Set(value);
  if (typeof value !== "object" || value === null) return value;
  return Array.isArray(value)
    ? value.map(copy)
    : Object.fromEntries(Object.entries(value).map(([k, v]) => [k, copy(v)]));
}

/**
 * Breadth-first search as a textbook has it, with a fresh copy of the state for every call. Gives nothing for a model
 * with more than `mostStates`.
 */
export function naive({ init, actions, properties }, mostStates) {
  const found = new Map();
  const add = (state, parent?, step?) => found.has(keyOf(state)) || found.set(keyOf(state), { state, parent, step });
  for (const state of init) add(state);
  let transitions = 0;
  for (const node of found.values()) {
    if (found.size > mostStates) return undefined;
    node.stuck = true;
    for (const { name, choices, when, run } of actions) {
      for (const c of choices.filter((c) => when(copy(node.state), { c }))) {
        const draft = copy(node.state);
        run(draft, { c });
        const state = copy(draft);
        add(state, node, { action: name, args: { c }, state });
        transitions++;
        node.stuck = false;
      }
    }
  }
  const nodes = [...found.values()];
  const verdictOf = ({ id, form, test }) => {
    const hit = nodes.find(({ state, stuck }) =>
      form === "reachable" ? test(copy(state)) : !test(copy(state)) && (stuck || form === "invariant"),
    );
    return { id, verdict: (form === "reachable") === Boolean(hit) ? "holds" : "violated", trace: hit && traceTo(hit) };
  };
  const depth = traceTo(nodes.at(-1)).steps.length;
  return { states: nodes.length, transitions, depth, properties: properties.map(verdictOf) };
}

function traceTo(last) {
  const steps = [];
  let node = last;
  for (; node.parent; node = node.parent) steps.push(node.step);
  return { initial: node.state, steps: steps.reverse() };
}

/** The part of a report that `naive` gives too. */
export const essence = ({ states, transitions, depth, properties }) => ({
  states,
  transitions,
  depth,
  properties: properties.map(({ id, verdict, trace }) => ({ id, verdict, trace })),
});
