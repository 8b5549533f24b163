// Small models of the kinds on which other checkers have given wrong answers.
import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { checkSync, contract, model, t } from "../../../src/entries/index.ts";
import { renderReport } from "../../../src/formats/text/report.ts";

const counter = (max) => model({ state: { n: t.int(0, max) }, init: { n: 0 } });
const countsTo = (max) => counter(max).action("up", { when: (s) => s.n < max, run: (s) => s.n++ });
const errorOf = (run) => {
  try {
    run();
  } catch (error) {
    return error;
  }
  throw new Error("It did not throw.");
};

test("of two actions with the same result, a trace names the one that was taken", () => {
  const twins = (enabled) =>
    counter(1)
      .action("first", { when: () => enabled, run: (s) => (s.n = 1) })
      .action("second", { run: (s) => (s.n = 1) })
      .invariant("zero", (s) => s.n === 0);
  expect(checkSync(twins(true)).properties[0].trace.steps[0].action).toBe("first");
  expect(checkSync(twins(false)).properties[0].trace.steps[0].action).toBe("second");
});

test("a counterexample of 100,000 steps is found, and its middle is elided", () => {
  const report = checkSync(countsTo(100_000).invariant("below", (s) => s.n < 100_000));
  expect(report.properties[0].trace.steps).toHaveLength(100_000);
  const text = renderReport(report);
  expect(text).toContain("99,970 more steps");
  expect(text).toContain("n 99999 → 100000");
  expect(text.split("\n").length).toBeLessThan(50);
});

test("an initial state that breaks an invariant gives a trace of 0 steps", () => {
  expect(checkSync(counter(1).invariant("one", (s) => s.n === 1)).properties[0].trace).toEqual({
    initial: { n: 0 },
    steps: [],
  });
});

test("no initial state is an error, and no property is a warning", () => {
  expect(() => model({ state: { n: t.bool }, init: [] })).toThrow(/no initial state/);
  expect(checkSync(countsTo(2)).warnings).toEqual(["No property was checked."]);
});

test("a state with no enabled action is a violation only under deadlockFree, and only if it is not final", () => {
  const { properties } = checkSync(
    countsTo(2)
      .deadlockFree("never stops")
      .deadlockFree("ends at 2", (s) => s.n === 2),
  );
  expect(properties.map(({ verdict, trace }) => [verdict, trace?.steps.length])).toEqual([
    ["violated", 2],
    ["holds", undefined],
  ]);
});

test.each([
  ["Math.random", () => 1 + Math.floor(Math.random() * 2 ** 30)],
  ["the clock", () => 1 + Number(process.hrtime.bigint() % 2n ** 30n)],
])("an action that uses %s is named when its trace does not replay", (_, draw) => {
  const fickle = counter(2 ** 30)
    .action("idle", { run() {} })
    .action("roll", { when: (s) => s.n === 0, run: (s) => (s.n = draw()) })
    .invariant("zero", (s) => s.n === 0);
  expect(errorOf(() => checkSync(fickle))).toMatchObject({
    code: "nondeterministic",
    message: expect.stringContaining('"roll"'),
  });
});

describe.each([Infinity, 0])("with a warm-up of %d states", (warmUp) => {
  const base = model({
    state: { n: t.int(0, 3), list: t.list(t.int(0, 3), 1), tags: t.set(t.enum("a")), o: t.optional(t.bool) },
    init: { n: 0, list: [0], tags: new Set(), o: null },
  }).action("up", { when: (s) => s.n < 3, run: (s) => s.n++ });
  const search = (built) => errorOf(() => checkSync(built, { tuning: { warmUp } }));

  test.each([
    [(s) => (s.n = 4), "n is 4"],
    [(s) => (s.n = -1), "n is -1"],
    [(s) => (s.n = Number.NaN), "n is NaN"],
    [(s) => (s.n = 1.5), "n is 1.5"],
    [(s) => (s.n = "1"), 'n is "1"'],
    [(s) => (s.n = undefined), "n is undefined"],
    [(s) => (s.o = undefined), "o is undefined"],
    [(s) => (s.list[0] = 9), "list[0] is 9"],
    [(s) => (s.list[-1] = 1), "list[-1] is 1"],
    [(s) => (s.list[s.o] = 1), "list[null] is 1"],
    [(s) => s.list.push(1), "list has 2 items"],
    [(s) => s.tags.add("b"), 'tags holds "b"'],
    [(s) => (s.lsit = 1), 'lsit is not in the schema, where the nearest field is "list"'],
    [(s) => ({ ...s, n: 0 }), "returned a new state"],
    [() => Promise.resolve(), "is async"],
    [(s) => s.missing.field, "threw"],
  ])("%s is an error with the shortest trace to it", (run, message) => {
    const error = search(base.action("bad", { when: (s) => s.n >= 2, run }));
    expect(error.message).toContain(message);
    expect(error.message).toMatch(/"bad".*cases\.test\.ts/s);
    expect(error.trace.steps.map(({ action }) => action)).toEqual(["up", "up"]);
  });

  test.each([(s) => s.n++ > 9, (s) => s.list.pop() > 9, (s) => !s.tags.add("a")])(
    "%s may not be a condition",
    (mutates) => {
      expect(search(base.action("peek", { when: mutates, run() {} })).message).toContain(
        'guard of "peek" changed the state',
      );
      expect(search(base.reachable("peek", mutates)).message).toContain('property "peek" changed the state');
    },
  );

  test("a condition that changes a large state is refused, and leaves `init` as it was", () => {
    const init = { n: 0, list: [0], rest: new Array(2000).fill(false) };
    const state = { n: t.int(0, 3), list: t.list(t.int(0, 3), 1), rest: t.array(t.bool, 2000) };
    const large = model({ state, init }).action("up", { when: (s) => s.n < 3, run: (s) => s.n++ });
    const pops = (s) => s.list.pop() > 9;
    expect(search(large.action("peek", { when: pops, run() {} })).message).toContain("changed the state");
    expect(search(large.reachable("peek", pops)).message).toContain("changed the state");
    expect(init.list).toEqual([0]);
  });

  test("changes by two guards do not cancel out", () => {
    const built = model({ state: { log: t.array(t.int(0, 1), 2) }, init: { log: [0, 1] } });
    const peek = { each: { w: [0, 1] }, when: (s, { w }) => s.log.reverse()[0] === w, run() {} };
    expect(search(built.action("peek", peek)).code).toBe("mutation");
  });

  test("an action may return an item that it removed", () => {
    const built = model({
      state: { n: t.int(0, 1), q: t.list(t.struct({ n: t.int(0, 1) }), 1) },
      init: { n: 0, q: [{ n: 1 }] },
    });
    expect(checkSync(built.action("take", { run: (s) => s.q.shift() }), { tuning: { warmUp } }).states).toBe(2);
  });

  test.each([
    (s) => {
      try {
        return structuredClone(s).n < 3;
      } catch {
        return true;
      }
    },
    (s) => !inspect(s).includes("n: 3"),
  ])("code that goes round a proxy is not trusted (%#)", (holds) => {
    expect(checkSync(base.invariant("below 3", holds), { tuning: { warmUp } }).verdict).toBe("violated");
  });

  test("a condition must give a boolean", () => {
    expect(search(base.invariant("forgot", () => {})).message).toContain("Is a `return` missing?");
    expect(search(base.invariant("later", () => Promise.resolve(false))).message).toContain("is async");
    expect(() => base.invariant("later", async () => false)).toThrow(/"later" is async/);
    expect(() => base.action("later", { async run() {} })).toThrow(/"later" is async/);
  });

  test("one object in two places, a swap and a filter act as fresh copies do", () => {
    const box = t.struct({ n: t.int(0, 2) });
    const boxes = (run) =>
      model({ state: { a: box, b: box, list: t.list(box, 2) }, init: { a: { n: 0 }, b: { n: 1 }, list: [] } })
        .action("move", { each: { how: [0, 1, 2, 3] }, run })
        .action("bump", { run: (s) => (s.a.n = (s.a.n + 1) % 3) })
        .reachable("apart", (s) => s.list.length === 2 && s.list[0].n === 2 && s.b.n === 0);
    const move = (s, { how }) => {
      if (how === 0) s.a = s.b;
      if (how === 1) [s.a, s.b] = [s.b, s.a];
      if (how === 2) s.list = s.list.filter(({ n }) => n !== s.b.n);
      if (how === 3 && s.list.length < 2) s.list.push(s.a);
    };
    const onCopies = (s, args) => {
      const copy = JSON.parse(JSON.stringify(s));
      move(copy, args);
      Object.assign(s, JSON.parse(JSON.stringify(copy)));
    };
    const report = checkSync(boxes(move), { tuning: { warmUp } });
    expect(report.states).toBe(3 * 3 * (1 + 3 + 9));
    expect(report).toEqual(checkSync(boxes(onCopies)));
  });
});

test("a model that changes its mind is caught even if nothing is violated", () => {
  let calls = 0;
  const fickle = countsTo(5000).action("rare", { when: () => ++calls > 202, run() {} });
  expect(() => checkSync(fickle)).toThrow(/"rare" gave different results/);
});

test("explain cannot change the trace", () => {
  const built = counter(1).invariant("one", (s) => s.n === 1, { explain: (s) => `was ${s.n++}` });
  expect(checkSync(built).properties[0]).toMatchObject({ explanation: "was 0", trace: { initial: { n: 0 } } });
});

describe("a search that is cut short", () => {
  const built = countsTo(10)
    .invariant("below 5", (s) => s.n < 5)
    .invariant("sane", (s) => s.n >= 0)
    .reachable("nine", (s) => s.n === 9);
  const verdicts = (options) =>
    checkSync(built, options)
      .properties.map(({ verdict }) => verdict[0])
      .join("");

  test("is inconclusive, but keeps what it found", () => {
    expect(checkSync(built, { maxDepth: 4 })).toMatchObject({
      verdict: "inconclusive",
      complete: false,
      stoppedBy: "max-depth",
      states: 5,
    });
    expect(checkSync(built, { maxStates: 3 })).toMatchObject({
      verdict: "inconclusive",
      stoppedBy: "max-states",
      states: 3,
    });
    expect(checkSync(built, { bail: true })).toMatchObject({ verdict: "violated", stoppedBy: "bail", depth: 5 });
    expect([4, 5, 9, 10].map((maxDepth) => verdicts({ maxDepth }))).toEqual(["iii", "vii", "vih", "vhh"]);
  });

  test("is complete if the limit was just enough", () => {
    expect(checkSync(built, { maxStates: 11, maxDepth: 10 }).complete).toBe(true);
  });

  test("does not fail on a step beyond where it stops", () => {
    const unbounded = counter(3)
      .action("up", { run: (s) => s.n++ })
      .invariant("below 3", (s) => s.n < 3);
    expect(() => checkSync(unbounded)).toThrow(/n is 4/);
    expect(checkSync(unbounded, { bail: true }).verdict).toBe("violated");
    expect(checkSync(unbounded, { maxDepth: 3 }).verdict).toBe("violated");
  });

  test.each([
    [{ maxTime: "30ms" }, "max-time"],
    [{ maxMemory: "1M" }, "max-memory"],
  ])("by %o never passes", (limit, stoppedBy) => {
    expect(checkSync(contract, { preset: "paper", ...limit })).toMatchObject({ verdict: "inconclusive", stoppedBy });
  });
});

test.each([
  [() => t.int(3, 1), /empty/],
  [() => t.int(0, 2 ** 31), /limit/],
  [() => t.array(t.array(t.bool, 1e6), 1e6), /limit is 16384/],
  [() => t.set(t.array(t.int(0, 99), 9)), /possible members; the limit is 2\^31/],
  [() => t.enum("a", "a"), /twice/],
  [() => model({ state: { n: t.int }, init: { n: 0 } }), /"n" needs a schema/],
  [() => counter(1).action("a", { wen: () => true, run() {} }), /Did you mean "when"/],
  [() => counter(1).action("a", { fair: "week", run() {} }), /Did you mean "weak"/],
  [() => countsTo(1).action("up", { run() {} }), /twice/],
  [() => checkSync(contract, { fault: ["no-recovery"] }), /Did you mean "faults"/],
  [() => checkSync(contract, { faults: "no-recovery" }), /must be an array/],
  [() => checkSync(contract, { maxStates: Number.NaN }), /whole number/],
])("%s is refused", (mistake, message) => {
  expect(mistake).toThrow(message);
});

test("a search stopped within a level claims only the levels that it checked in full", () => {
  const options = { preset: "paper", liveness: false };
  const { states, transitions, depth, stoppedBy } = checkSync(contract, { ...options, maxMemory: 1 });
  expect(stoppedBy).toBe("max-memory");
  expect(checkSync(contract, { ...options, maxDepth: depth })).toMatchObject({ states, transitions, depth });
});
