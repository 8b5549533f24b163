import { describe, expect, test } from "vitest";
import { model, system, t } from "../../../src/entries/index.ts";
import { counter } from "../../support/models.ts";
import { fixture, itf, replayed, variant } from "./support.ts";

const PEOPLE = ["eve", "max"];
const person = t.optional(t.enum(...PEOPLE));
const OPEN = { tag: "Open", value: null, by: null, at: null };
const shop = model({
  state: {
    sales: t.int(0, 2),
    phase: t.struct({
      tag: t.enum("Open", "Serving", "Closed"),
      value: person,
      by: person,
      at: t.optional(t.int(0, 2)),
    }),
    last: person,
    tabs: t.record(PEOPLE, t.int(0, 2)),
    coins: t.set(t.enum("Penny", "Pound")),
  },
  init: { sales: 0, phase: OPEN, last: null, tabs: { eve: 0, max: 0 }, coins: new Set() },
})
  .action("wave", { each: { who: PEOPLE }, run() {} })
  .action("serve", {
    each: { who: PEOPLE },
    when: (s) => s.phase.tag === "Open",
    run: (s, { who }) => void Object.assign(s.phase, { tag: "Serving", value: who }),
  })
  .action("sell", {
    each: { coin: ["Penny", "Pound"] },
    when: (s) => s.phase.tag === "Serving" && s.sales < 2,
    run(s, { coin }) {
      s.sales++;
      s.last = s.phase.value;
      s.tabs[s.last]++;
      s.coins.add(coin);
      s.phase = { ...OPEN };
    },
  })
  .action("close", {
    each: { who: PEOPLE },
    when: (s) => s.sales === 2 && s.phase.tag === "Open",
    run: (s, { who }) => void Object.assign(s.phase, { tag: "Closed", by: who, at: s.sales }),
  })
  .invariant("open", (s) => s.phase.tag !== "Closed");

const ticking = (each) =>
  model({ state: { n: t.int(0, 9) }, init: { n: 0 } }).action("tick", {
    each,
    when: (s) => s.n < 8,
    run: (s, { by }) => Object.assign(s, { n: s.n + by }),
  });

describe("a trace that Quint wrote", () => {
  test("replays with its qualified names, variants, picks and idle steps", () => {
    const { labels, broken, stutters, warnings } = replayed(shop, fixture("quint/shop.itf.json"));
    expect(labels.join(" ")).toBe(
      "wave(eve) wave(eve) wave(max) serve(eve) wave(eve) sell(Pound) serve(eve) sell(Pound) close(max)",
    );
    expect([broken, stutters, warnings]).toEqual([["open"], 2, []]);
  });

  test("is followed by its states and picks where it calls every action `step`", () => {
    const { labels, warnings } = replayed(ticking({ by: [1, 2], note: ["b", "a"] }), fixture("quint/plain.itf.json"));
    expect([labels, warnings]).toEqual([["tick(2, a)", "tick(1, a)", "tick(2, b)"], []]);
  });

  test("says which steps are open where a pick has another name than the argument", () => {
    const { labels, warnings } = replayed(ticking({ by: [1, 2], memo: ["b", "a"] }), fixture("quint/plain.itf.json"));
    expect(labels).toEqual(["tick(2, a)", "tick(1, a)", "tick(2, b)"]);
    expect(warnings).toEqual([expect.stringMatching(/^Step 1 could be tick\(2, a\) or tick\(2, b\).*2 more steps/)]);
  });

  test("chooses among a system's labels by its picks, and its one variable is the whole state", () => {
    const next = (n) => [1, 2].flatMap((by) => ["b", "a"].map((note) => [`tick(${by}, ${note})`, n + by]));
    const { labels, warnings } = replayed(system({ init: 0, next }), fixture("quint/plain.itf.json"));
    expect([labels, warnings]).toEqual([["tick(2, a)", "tick(1, a)", "tick(2, b)"], []]);
  });

  test.each([
    ["fields with their module's name", (a, b) => ({ "A::n": a, "B::n": b }), (s) => [s["A::n"], s["B::n"]]],
    ["one object for each", (a, b) => ({ A: { n: a }, B: { n: b } }), (s) => [s.A.n, s.B.n]],
  ])("keeps two instances of a module apart, as %s", (_, make, read) => {
    const next = (state) => {
      const [a, b] = read(state);
      return Object.entries({ "up(A)": make(a + 1, b), "up(B)": make(a, b + 1) });
    };
    const { labels } = replayed(system({ init: make(0, 0), next }), fixture("quint/two.itf.json"));
    expect(labels).toEqual(["up(B)", "up(A)", "up(B)"]);
  });

  test("is refused where two variables would be one field", () => {
    const replay = () => replayed(counter(), fixture("quint/two.itf.json"));
    expect(replay).toThrow('"two::A::n" and "two::B::n" would both be the field "n"');
  });
});

const taken = (n, action, picks = {}) => ({
  n,
  "mbt::actionTaken": action,
  "mbt::nondetPicks": Object.fromEntries(Object.entries(picks).map(([name, value]) => [name, variant("Some", value)])),
});
const oneStep = (...step) => itf([taken(0, "init"), taken(...step)]);

test.each([
  ["a pick that the states contradict", oneStep(1, "tick", { by: 2 }), "n is 2 in the model, but 1 in the trace."],
  [
    "a pick that is no argument",
    oneStep(3, "tick", { by: 3 }),
    "tick(3) is not enabled. Enabled there: tick(1), tick(2).",
  ],
  ["a jump", oneStep(5, "step"), "Step 1 cannot be taken: n is 1 in the model, but 5"],
  ["another start", itf([{ n: 4 }]), "not an initial state: n is 0 in the model, but 4"],
  ["a variable that the model lacks", itf([{ n: 0, "m::k": 1 }]), "k is absent in the model, but 1"],
  ["a value that could not be written", itf([{ n: { "#unserializable": "Int" } }]), '{"#unserializable": "Int"}'],
])("%s is an error", (_, text, message) => {
  expect(() => replayed(ticking({ by: [1, 2] }), text)).toThrow(message);
});

test.each([
  ["an action that the model lacks", oneStep(1, "tock"), ["tick(1)"], 'Step 1 is "tock" in the trace'],
  ["a pick of another name and value", oneStep(1, "tick", { k: 2 }), ["tick(1)"], "its picks suggest tick(2)"],
  ["an action that does nothing only in the trace", oneStep(0, "tick"), [], "step 1 is tick and changes nothing"],
])("%s is a warning", (_, text, labels, warning) => {
  expect(replayed(ticking({ by: [1, 2] }), text)).toMatchObject({
    labels,
    warnings: [expect.stringContaining(warning)],
  });
});

test("the variables of early versions are read, unless the model has fields of their names", () => {
  const states = [0, 1, 0].map((n, at) => ({ n, action_taken: ["init", "up", "clear"][at], nondet_picks: {} }));
  expect(replayed(counter(), itf(states))).toMatchObject({ labels: ["up", "clear"], warnings: [] });
  const own = system({ init: { action_taken: "a" }, next: () => [["go", { action_taken: "b" }]] });
  expect(replayed(own, itf([{ action_taken: "a" }, { action_taken: "b" }])).labels).toEqual(["go"]);
});

describe("a variant", () => {
  const replay = (value, recorded) => () =>
    replayed(system({ init: [{ value }], next: () => [] }), itf([{ value: recorded }]));

  test.each([
    ["Idle", variant("Idle")],
    ["Idle", variant("Idle", { tag: "UNIT" })],
    ["Idle", variant("Idle", "u_OF_UNIT")],
    ["None", variant("None")],
    [null, variant("None", { tag: "UNIT" })],
    ["Idle", variant("Some", variant("Idle"))],
    [[], variant("Some", [])],
    [{ kind: "a" }, variant("Some", { kind: "a" })],
    [{ tag: "Some", value: 1 }, variant("Some", 1)],
    [{ tag: "Queue", value: [] }, variant("Queue", [])],
    [{ type: "Idle" }, variant("Idle")],
    [{ kind: "Paid", by: "eve" }, variant("Paid", { by: "eve" })],
    [{ tag: "Paid", value: { by: "eve" } }, variant("Paid", { by: "eve" })],
    [{ tag: "Vote", value: 2, by: "eve" }, variant("Vote", { value: 2, by: "eve" })],
    [{ Red: 1 }, { "#map": [[variant("Red"), 1]] }],
    [new Map([["Red", null]]), { "#map": [[variant("Red"), variant("None")]] }],
    [new Set([1, null]), { "#set": [variant("None"), variant("Some", 1)] }],
  ])("is %o when written %j", (value, recorded) => {
    expect(replay(value, recorded)).not.toThrow();
  });

  test.each([
    ["Idle", variant("Busy")],
    ["Paid", variant("Paid", 3)],
    [3, variant("Paid", 3)],
    [0, variant("None")],
    [null, variant("Some", variant("None"))],
    [{ tag: "Paid", value: 3 }, variant("Owed", 3)],
    [{ tag: "Paid", value: 3 }, variant("Paid")],
    [{ tag: "Paid", by: null }, variant("Paid", { by: "eve" })],
    [{ tag: "Paid", by: "eve", at: 1 }, variant("Paid", { by: "eve" })],
  ])("is not %o when written %j", (value, recorded) => {
    expect(replay(value, recorded)).toThrow("not an initial state");
  });
});
