// A system whose code tells apart two states that count as one.
import { describe, expect, test } from "vitest";
import { checkSync, system } from "../../../../src/entries/index.ts";

const toggled = (s, name) => [`toggle ${name}`, { ...s, [name]: !s[name] }];

/** Two switches make thousands of harmless repeats, while a clock runs up to `late`. */
const delayed = (late, init, next) =>
  system({
    init: { clock: 0, x: false, y: false, ...init },
    next: (s) => [
      toggled(s, "x"),
      toggled(s, "y"),
      ...(s.clock < late ? [["tick", { ...s, clock: s.clock + 1 }]] : next(s)),
    ],
  });

describe.each([0, 3000])("at step %i", (late) => {
  const desk = (choose, delay) =>
    delayed(late, { line: new Set(), wait: 0, served: null }, (s) => {
      if (s.line.size < 2) return ["a", "b"].map((who) => [`join ${who}`, { ...s, line: new Set([...s.line, who]) }]);
      if (s.wait < delay) return [["wait", { ...s, wait: s.wait + 1 }]];
      return [["serve", { ...s, served: choose([...s.line]) }]];
    }).invariant("a goes first", (s) => s.served !== "b");

  test.each([0, 20])("order that shows %i steps after it arose is an error", (delay) => {
    const search = () => checkSync(desk(([first]) => first, delay));
    expect(search).toThrow(/^The step "serve" gave different results.*use an array.*duplicates\.test\.ts/s);
  });

  test("order that is sorted away is not", () => {
    expect(checkSync(desk((all) => all.sort()[0], 20)).verdict).toBe("holds");
  });

  test("the order of keys is an error too", () => {
    const built = delayed(late, { votes: {} }, (s) =>
      ["a", "b"].map((who) => [`vote ${who}`, { ...s, votes: { ...s.votes, [who]: true } }]),
    ).invariant("b is not first of two", (s) => Object.keys(s.votes).join() !== "b,a");
    expect(() => checkSync(built)).toThrow(/"b is not first of two" gave different results/);
  });

  test("identity is an error", () => {
    const built = delayed(late, { job: { id: 1 }, held: null }, (s) => [
      ["copy", { ...s, held: { ...s.job } }],
      ["take", { ...s, held: s.job }],
    ]).invariant("never the same", (s) => s.held !== s.job);
    expect(() => checkSync(built)).toThrow(/"never the same" gave different results for two copies.*identity/s);
  });

  test.each([
    [() => Math.random() < 1e-9, "Math.random"],
    [() => new Date().getFullYear() > 2100, "the clock"],
  ])("%s is an error", (draw, source) => {
    const built = delayed(late, { lucky: false }, (s) => [["draw", { ...s, lucky: draw() }]]);
    expect(() => checkSync(built.invariant("unlucky", (s) => !s.lucky))).toThrow(`it depends on ${source}`);
  });
});

test("a Map whose order follows from the rest of the state may serve as a queue", () => {
  const built = system({
    init: { last: 0, queue: new Map() },
    next: ({ last, queue }) => [
      ...(last < 6 ? [["put", { last: last + 1, queue: new Map([...queue, [9 - last, true]]) }]] : []),
      ["take", { last, queue: new Map([...queue].slice(1)) }],
    ],
  });
  expect(checkSync(built.invariant("short", (s) => s.queue.size <= 6))).toMatchObject({ verdict: "holds", states: 28 });
});

test("a system may read a field that a state lacks", () => {
  const built = system({ init: {}, next: (s) => [["set", { done: !s.done }]] });
  expect(checkSync(built.invariant("no error", (s) => s.error === undefined)).states).toBe(3);
});

test.each(["acb", "bac", "bca", "cab", "cba", "dbac"])("the order %s of a Set is reached", (order) => {
  const built = system({
    init: new Set(),
    next: (s) => [...order].sort().map((member) => [`add ${member}`, new Set([...s, member])]),
  });
  expect(() => checkSync(built.invariant("other", (s) => [...s].join("") !== order))).toThrow(/use an array/);
});

describe("a reducer's steps may be filtered by `next !== state`", () => {
  const initial = { n: 0 };
  const reducing = (fair, top) =>
    system({
      init: initial,
      fair,
      next: (s) =>
        [
          ["reset", s.n < 2 ? initial : s],
          ["copy", s.n === 1 ? { n: 0 } : s],
          ["add", s.n < top ? { n: s.n + 1 } : s],
        ].filter(([, next]) => next !== s),
    });

  test("where that changes no property", () => {
    const report = checkSync(reducing({}, 3).invariant("small", (s) => s.n < 3));
    expect(report.properties[0].trace.steps.map(({ action }) => action)).toEqual(["add", "add", "add"]);
  });

  test("but not where the step is fair", () => {
    expect(() => checkSync(reducing({ reset: "weak" }, 3).invariant("any", () => true))).toThrow(/identity/);
  });
});
