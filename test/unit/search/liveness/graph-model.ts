import { model, t } from "../../../../src/entries/index.ts";

/** A model on numbered states. Each action is `[name, fairness, { from: to }]`. */
export function graphModel(size, actions, starts = [0]) {
  let built = model({ state: { n: t.int(0, size - 1) }, init: starts.map((n) => ({ n })) });
  for (const [name, fair, edges] of actions) {
    built = built.action(name, { fair, when: (s) => edges[s.n] !== undefined, run: (s) => (s.n = edges[s.n]) });
  }
  return built;
}

export const pathOf = ({ initial, steps }) => [initial.n, ...steps.map(({ state }) => state.n)];
