import { runInNewContext } from "node:vm";
import fc from "fast-check";
import * as Immutable from "immutable";
import { describe, expect, test } from "vitest";
import { show } from "../../../../src/base/show.ts";
import { family } from "../../../../src/model/index.ts";
import { system } from "../../../../src/model/system/system.ts";
import { checkHere } from "../../../../src/search/check-here.ts";

const statesAmong = (...init) => checkHere(system({ init, next: () => [] })).states;
const counter = (top, fair?) =>
  system({ init: { n: 0 }, next: (s) => (s.n < top ? [["up", { n: s.n + 1 }]] : []), fair });
const labels = (property) => property.trace.steps.map((step) => step.action);

function errorOf(run) {
  try {
    run();
  } catch (error) {
    return error;
  }
  throw new Error("Nothing was thrown");
}

describe("equality", () => {
  const Point = Immutable.Record({ x: 0, y: 0 }, "Point");
  const Size = Immutable.Record({ x: 0, y: 0 }, "Size");
  const pairs = [
    ["b", 2],
    ["a", 1],
  ];
  const wide = Array.from({ length: 40 }, (_, i) => [`k${i}`, i]);

  test.each([
    ["key order", { a: 1, b: 2 }, { b: 2, a: 1 }],
    ["the order of many keys", Object.fromEntries(wide), Object.fromEntries(wide.toReversed())],
    ["Set order", new Set([1, "x", { a: [2] }]), new Set([{ a: [2] }, "x", 1])],
    ["Map order", new Map(pairs), new Map(pairs.toReversed())],
    ["Immutable.Map order", Immutable.Map(pairs), Immutable.Map(pairs.toReversed())],
    ["Immutable.Set order", Immutable.Set([1, 2]), Immutable.Set([2, 1])],
    ["a Record's defaults", Point({ x: 0 }), Point()],
    ["the sign of zero", 0, -0],
    ["the realm", [{ a: new Set([1]) }, new Map()], runInNewContext("[{ a: new Set([1]) }, new Map()]")],
  ])("ignores %s", (_, a, b) => expect(statesAmong(a, b)).toBe(1));

  test.each([
    [1, "1"],
    [1n, 1],
    [-1, "-1"],
    [2 ** 32, 0],
    [{ a: null }, {}],
    [{ a: undefined }, {}],
    [
      [1, 23],
      [12, 3],
    ],
    [[[1], 2], [[1, 2]]],
    ["+", "∫"],
    ["\ud800", "\ud801"],
    [[1], new Set([1])],
    [{ a: 1 }, new Map([["a", 1]])],
    [new Set([{}, {}]), new Set([{}])],
    [Immutable.List([1]), Immutable.Stack([1])],
    [Immutable.OrderedMap(pairs), Immutable.OrderedMap(pairs.toReversed())],
    [Immutable.OrderedSet([1, 2]), Immutable.OrderedSet([2, 1])],
    [Point(), Size()],
  ])("tells apart pair %#", (a, b) => expect(statesAmong(a, b)).toBe(2));

  test("agrees with a naive canonical form", () => {
    const naive = (v) => {
      if (typeof v !== "object" || v === null) return JSON.stringify([typeof v, String(v)]);
      if (Array.isArray(v)) return `[${v.map(naive)}]`;
      if (v instanceof Set) return `S[${[...v].map(naive).sort()}]`;
      return `${v instanceof Map ? "M" : "O"}[${(v instanceof Map ? [...v] : Object.entries(v)).map(naive).sort()}]`;
    };
    const values = [fc.constantFrom(0, 1, 128, -1, 0.5, Number.NaN, "", "1", "é", null, true, 1n)];
    const key = fc.constantFrom("a", "b", "");
    const value = fc.anything({ values, key, maxDepth: 2, maxKeys: 3, withSet: true, withMap: true });
    fc.assert(
      fc.property(fc.array(value, { minLength: 100, maxLength: 200 }), (states) => {
        expect(statesAmong(...states)).toBe(new Set(states.map(naive)).size);
      }),
      { seed: 4, numRuns: 40 },
    );
  });
});

describe("properties", () => {
  test("a grid has every state, a shortest counterexample and the collision odds", () => {
    const grid = system({
      init: Immutable.Map({ x: 0, y: 0 }),
      *next(s) {
        for (const axis of ["x", "y"]) if (s.get(axis) < 99) yield [axis, s.update(axis, (n) => n + 1)];
      },
    })
      .invariant("off the spot", (s) => s.get("x") !== 2 || s.get("y") !== 1)
      .reachable("corner", (s) => s.get("x") + s.get("y") === 198)
      .deadlockFree("moves");
    const report = checkHere(grid);
    expect(report).toMatchObject({ states: 10_000, transitions: 19_800, depth: 198, coverage: { x: 9900, y: 9900 } });
    expect(report.collisionOdds).toBe((10_000 * 9999) / 2 ** 65);
    expect(report.properties.map(({ verdict }) => verdict)).toEqual(["violated", "holds", "violated"]);
    expect(labels(report.properties[0])).toEqual(["x", "x", "y"]);
    expect(show(report.properties[0].trace.steps[2].state)).toBe('{"x" => 2, "y" => 1}');
    expect(checkHere(grid, { store: "fingerprint", liveness: false }).properties).toEqual(report.properties);
  });

  test("only a fair label is sure to happen", () => {
    const verdict = (fair?) => checkHere(counter(3, fair).eventually("top", (s) => s.n === 3)).verdict;
    expect([verdict(), verdict({ up: "weak" })]).toEqual(["violated", "holds"]);
  });

  test("an exit that comes and goes needs strong fairness", () => {
    const edges = { 0: { flip: 1 }, 1: { flip: 0, exit: 2 }, 2: { back: 0 } };
    const door = family({
      name: "door",
      params: { exit: "weak" },
      build: ({ params }) =>
        system({
          init: 0,
          next: (s) => Object.entries(edges[s]),
          fair: { flip: "weak", back: "weak", exit: params.exit },
        }).alwaysEventually("out", (s) => s === 2),
    });
    const [weak] = checkHere(door).properties;
    expect([weak.verdict, labels(weak), weak.trace.loop]).toEqual(["violated", ["flip", "flip"], 0]);
    expect(checkHere(door, { params: { exit: "strong" } }).verdict).toBe("holds");
  });

  test("a fair label that never occurs is shown as never fired", () => {
    const report = checkHere(counter(2, { upp: "weak" }).invariant("any", () => true));
    expect(report.coverage).toEqual({ up: 2, upp: 0 });
    expect(report.warnings).toEqual(['The action "upp" never fired.']);
  });

  const queue = (served, fair) =>
    system({
      init: new Set(["a", "b"]),
      next: (s) =>
        s.size === 2
          ? served([...s]).map((job) => [`serve ${job}`, new Set([...s].filter((other) => other !== job))])
          : [["return", new Set([...s, s.has("a") ? "b" : "a"])]],
      fair,
    }).eventually("empty", (s) => s.size === 0);

  test("a loop replays when `next` goes through a Set whose order has changed", () => {
    const [property] = checkHere(
      queue((all) => all, { "serve a": "strong", "serve b": "strong", return: "weak" }),
    ).properties;
    expect(labels(property)).toEqual(["serve a", "return", "serve b", "return"]);
  });

  test("code that depends on that order is an error", () => {
    const firstOnly = queue(([first]) => [first], { "serve a": "weak", return: "weak" });
    expect(() => checkHere(firstOnly)).toThrow(/count as one state.*use an array/);
    const peeking = queue((all) => all, {}).invariant("a first", (s) => s.size < 2 || [...s][0] === "a");
    expect(() => checkHere(peeking)).toThrow(/"a first" gave different results/);
  });
});

describe("mistakes", () => {
  class Job {}
  const cycle = { list: [] };
  cycle.list.push(cycle);
  const nested = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, 0);

  test.each([
    ["jobs[0].run is a function", { jobs: [{ run() {} }] }],
    ["list[0] is a cycle", cycle],
    ["job is an instance of the class Job", { job: new Job() }],
    ["at is an instance of the class Date", Immutable.Map({ at: new Date(0) })],
    ["the state is an instance of the class Tags", new (class Tags extends Set {})()],
    ["a key of the state is a function", new Map([[() => {}, 1]])],
    ["the state has a symbol as a key", { [Symbol("s")]: 1 }],
    ['m is an array that also has the field "index"', { m: "a1".match(/\d/) }],
    ["all is a lazy Seq", { all: Immutable.Range(0, Number.POSITIVE_INFINITY) }],
    ["more than 200 levels deep", nested(100_000, (inner) => [inner])],
    ["more than 16 MiB", nested(60, (inner) => [inner, inner, "x".repeat(1000)])],
  ])("%s", (flaw, state) => {
    expect(() => system({ init: [state], next: () => [] })).toThrow(flaw);
    const error = errorOf(() => checkHere(system({ init: 0, next: (s) => [s === 0 ? ["ok", 1] : ["bad", state]] })));
    expect(error.code).toBe("bad-state");
    expect(error.message).toContain('The state after "bad"');
    expect(error.message).toContain(flaw);
    expect(labels(error)).toEqual(["ok"]);
  });

  test("a function deep in a long search", () => {
    const late = system({ init: 0, next: (s) => [["up", s === 2000 ? { f() {} } : s + 1]] });
    expect(errorOf(() => checkHere(late)).trace.steps).toHaveLength(2000);
  });

  describe.each([0, 3000])("mutation at step %i", (at) => {
    const chain = (meddle = () => {}) =>
      system({
        init: { n: 0, log: [] },
        next(s) {
          if (s.n === at) meddle(s);
          return s.n < 4000 ? [["up", { ...s, n: s.n + 1 }]] : [];
        },
      });

    test("by next", () => {
      expect(() => checkHere(chain((s) => s.log.push(1)))).toThrow(/^`next` changed the state.*system\.test\.ts/s);
    });

    test("by a property", () => {
      const meddling = chain().invariant("tidy", (s) => s.n !== at || s.log.push(1) > 0);
      expect(() => checkHere(meddling)).toThrow(/^The property "tidy" changed the state/);
    });

    test("that happens only once, even at a limit or on a second check", () => {
      const once = chain((s) => Object.assign(s.log, [1]));
      expect(errorOf(() => checkHere(once, { maxDepth: at })).code).toBe("mutation");
      expect(errorOf(() => checkHere(once)).code).toBe("mutation");
    });
  });

  test.each([
    [/but it gave undefined/, () => {}],
    [/one of them was "up"/, () => ["up", 1]],
    [/the state for "up" was undefined/, () => [["up", undefined]]],
    [/is async/, async () => []],
    [/`next` threw: .*system\.test\.ts/s, (s) => s.missing.field],
    [/"roll" gave different results/, (s) => (s === 0 ? [["roll", 1 + Math.random()]] : [])],
    [
      /more than 1000000 successors/,
      function* () {
        for (;;) yield ["up", 1];
      },
    ],
  ])("next: %s", (message, next) => {
    expect(() => checkHere(system({ init: 0, next }).invariant("zero", (s) => s === 0))).toThrow(message);
  });

  test.each([
    [/no initial state/, { init: [], next: () => [] }],
    [/`next` must be a function/, { init: 0 }],
    [/Did you mean "fair"/, { init: 0, next: () => [], fiar: {} }],
    [/Did you mean "weak"/, { init: 0, next: () => [], fair: { up: "week" } }],
  ])("declaration: %s", (message, spec) => expect(() => system(spec)).toThrow(message));
});

describe("memory", () => {
  test("at the limit the search is inconclusive, and keeps its findings", () => {
    const endless = counter(Number.POSITIVE_INFINITY)
      .invariant("small", (s) => s.n < 3)
      .invariant("natural", (s) => s.n >= 0);
    const report = checkHere(endless, { maxMemory: "2M" });
    expect(report.stoppedBy).toBe("max-memory");
    expect(report.properties.map(({ verdict }) => verdict)).toEqual(["violated", "inconclusive"]);
  });
});
