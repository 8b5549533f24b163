import * as fc from "fast-check";
import { List, Map as Table } from "immutable";
import { describe, expect, test } from "vitest";
import { checkImplementation, contract, system } from "../../../../src/entries/index.ts";
import { counter } from "../../../support/models.ts";

/** A real counter. `bug` sees its value and the actions so far, and may give a wrong value to show. */
function counterDriver(bug = () => undefined) {
  let [n, history] = [0, []];
  return {
    reset() {
      [n, history] = [0, []];
    },
    apply(action) {
      history.push(action);
      n = { up: n + 1, down: n - 1, clear: 0 }[action];
    },
    observe: () => ({ n: bug(n, history) ?? n }),
  };
}
const actionsOf = ({ divergence }) => divergence.trace.steps.map(({ action }) => action);

describe("on random graphs", () => {
  const graphs = fc.array(fc.array(fc.nat(5), { maxLength: 3 }), { minLength: 6, maxLength: 6 });
  const asSystem = (graph) => system({ init: [0, 1], next: (at) => graph[at].map((to, index) => [`${index}`, to]) });
  function walker(graph, onStep) {
    let [at, history] = [0, ""];
    return {
      reset(initial) {
        [at, history] = [initial, `${initial}:`];
      },
      apply(action) {
        history += action;
        at = onStep(at, action, history) ?? graph[at][action];
      },
      observe: () => at,
    };
  }

  test("every transition is taken", async () => {
    const covers = async (graph) => {
      const taken = new Set();
      const report = await checkImplementation(
        asSystem(graph),
        walker(graph, (at, action) => void taken.add(`${at} ${action}`)),
      );
      const reachable = new Set([0, 1]);
      for (const at of reachable) for (const to of graph[at]) reachable.add(to);
      expect(taken).toEqual(new Set([...reachable].flatMap((at) => graph[at].map((_, index) => `${at} ${index}`))));
      expect(report).toMatchObject({ verdict: "holds", states: reachable.size, transitions: taken.size });
    };
    await fc.assert(fc.asyncProperty(graphs, covers), { seed: 1, numRuns: 200 });
  });

  test("a divergence that depends on history is as short as brute force finds", async () => {
    const isShortest = async (graph, pattern) => {
      const driver = walker(graph, (_at, _action, history) => (history.endsWith(pattern) ? -1 : undefined));
      const { divergence } = await checkImplementation(asSystem(graph), driver);
      fc.pre(divergence?.shortest === true);
      let paths = [0, 1].map((at) => ({ at, history: "" }));
      while (!paths.some(({ history }) => history.endsWith(pattern))) {
        paths = paths.flatMap(({ at, history }) =>
          graph[at].map((to, index) => ({ at: to, history: history + index })),
        );
      }
      expect(divergence.trace.steps).toHaveLength(paths[0].history.length);
    };
    await fc.assert(fc.asyncProperty(graphs, fc.stringMatching(/^[012]{1,2}$/), isShortest), { seed: 1, numRuns: 200 });
  });
});

test("the covering traces are few", async () => {
  const report = await checkImplementation(counter(20), counterDriver());
  expect(report).toMatchObject({ verdict: "holds", transitions: 61 });
  expect(report.traces).toBeLessThan(4);
});

test("an async driver is awaited at each step", async () => {
  const inner = counterDriver((n) => (n === 2 ? 7 : n));
  const later = (name) => async (action) => {
    await new Promise(setImmediate);
    return inner[name](action);
  };
  const report = await checkImplementation(counter(), {
    reset: later("reset"),
    apply: later("apply"),
    observe: later("observe"),
  });
  expect(actionsOf(report)).toEqual(["up", "up"]);
  expect(report.divergence.reason).toBe("n is 2 in the model, but 7 in the implementation");
});

test("a deep divergence is shortened, and is not claimed to be the shortest", async () => {
  const bug = (n, history) => (n === 14 && history.at(-1) === "down" ? 0 : n);
  const report = await checkImplementation(counter(20), counterDriver(bug), { shrinkRuns: 200 });
  expect(actionsOf(report)).toEqual([...Array(15).fill("up"), "down"]);
  expect(report.divergence).toMatchObject({ shortest: false, repeatable: true });
});

test("a wrong start is a divergence of no steps", async () => {
  expect(
    actionsOf(
      await checkImplementation(
        counter(),
        counterDriver(() => 1),
      ),
    ),
  ).toEqual([]);
});

test("a throw is a divergence, with its line", async () => {
  const driver = counterDriver((n) => {
    if (n === 1) throw new Error("no such row");
  });
  const { divergence } = await checkImplementation(counter(), driver);
  expect(divergence.reason).toMatch(/threw: no such row \(at .*implementation\.test\.ts:/);
});

test("a divergence that does not recur still fails, and says so", async () => {
  let calls = 0;
  const report = await checkImplementation(
    counter(),
    counterDriver((n) => (++calls === 3 ? -1 : n)),
  );
  expect(report).toMatchObject({ verdict: "violated", divergence: { repeatable: false } });
});

test("a field that goes missing is noticed", async () => {
  const inner = counterDriver();
  const driver = { ...inner, observe: () => (inner.observe().n === 2 ? {} : inner.observe()) };
  expect((await checkImplementation(counter(), driver)).divergence.reason).toContain("n is 2 in the model, but absent");
});

test("a model past maxStates is inconclusive", async () => {
  expect((await checkImplementation(counter(20), counterDriver(), { maxStates: 5 })).verdict).toBe("inconclusive");
});

test("a system's collections are compared by value, and the driver gets a copy of its start", async () => {
  const cart = system({
    init: { items: Table(), seen: new Set(), order: List() },
    next: (s) =>
      ["a", "b"]
        .filter((id) => !s.seen.has(id))
        .map((id) => [id, { items: s.items.set(id, 1), seen: new Set(s.seen).add(id), order: s.order.push(id) }]),
  });
  let real = {};
  const driver = (quantity) => ({
    reset: ({ seen }) => {
      real = { items: new Map(), seen, order: [] };
    },
    apply(id) {
      real.items.set(id, quantity);
      real.seen.add(id);
      real.order.push(id);
    },
    observe: () => real,
  });
  expect((await checkImplementation(cart, driver(1))).verdict).toBe("holds");
  expect(actionsOf(await checkImplementation(cart, driver("1")))).toEqual(["a"]);
});

test.each([
  [contract, { reset() {}, apply() {} }, "has no observe"],
  [contract, { reset() {}, apply() {}, observe() {} }, "would agree with anything"],
  [contract, { reset() {}, apply() {}, observe: () => ({}) }, "would agree with anything"],
  [
    system({
      init: 0,
      next: () => [
        ["toss", 1],
        ["toss", 2],
      ],
    }),
    counterDriver(),
    "Give each outcome its own label",
  ],
])("a driver that could check nothing is refused (%#)", async (subject, driver, message) => {
  await expect(checkImplementation(subject, driver)).rejects.toThrow(message);
});
