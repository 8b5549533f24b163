import { describe, expect, test } from "vitest";
import { checkSync, model, t } from "../../../src/entries/index.ts";
import { checked, election, labelsOf, Node, refused } from "./support.ts";

const namesOf = (count) => t.symmetric(...Array.from({ length: count }, (_, at) => `n${at}`));

// The counts are from the OEIS: A000088, A000595 and A001372.
test.each([
  [
    "graphs",
    6,
    156,
    (N) => t.set(t.set(N)),
    () => [],
    (s, { a, b }) => {
      a !== b && s.x.add([a, b]);
    },
  ],
  ["relations", 3, 104, (N) => t.set(t.tuple(N, N)), () => [], (s, { a, b }) => void s.x.add([a, b])],
  [
    "functions",
    6,
    130,
    (N) => t.record(N, N),
    (N) => Object.fromEntries(N.values.map((n) => [n, n])),
    (s, { a, b }) => {
      s.x[a] = b;
    },
  ],
])("there are as many %s on %i values as there are without names", (_, size, count, schemaOf, initOf, run) => {
  const N = namesOf(size);
  const all = model({ state: { x: schemaOf(N) }, init: { x: initOf(N) } }).action("set", { each: { a: N, b: N }, run });
  expect(checkSync(all).states).toBe(count);
});

test("a counterexample is the one that there is without symmetry", () => {
  const split = election.invariant("few grants", (s) => s.sent.of("grant").size < 3);
  const [reduced, whole] = [checked(split, { bail: true }), checkSync(split, { bail: true, symmetry: false })];
  expect(reduced.properties).toEqual(whole.properties);
  expect(labelsOf(reduced.properties[0])).toHaveLength(5);
  expect(reduced.states).toBeLessThan(whole.states / 4);
  expect([reduced.symmetry, whole.symmetry]).toEqual([{ values: [["a", "b", "c"]] }, undefined]);
});

test("liveness is judged without it", () => {
  // Merged, passing the token would look like no step at all, and so the run could never go on for ever.
  const ring = model({ state: { holder: Node, done: t.bool }, init: { holder: "a", done: false } })
    .action("pass", {
      each: { to: Node },
      run: (s, { to }) => {
        s.holder = to;
      },
    })
    .action("finish", {
      each: { n: Node },
      fair: "weak",
      when: (s, { n }) => s.holder === n,
      run: (s) => {
        s.done = true;
      },
    })
    .eventually("done", (s) => s.done);
  expect(checked(ring)).toMatchObject({ verdict: "violated", states: 6, symmetry: { unusedFor: "done" } });
  expect(checked(ring, { liveness: false }).states).toBe(2);
});

describe("a model that is not symmetric is an error", () => {
  test.each([
    [
      election.invariant("a is low", (s) => s.term.a < 2),
      /The property "a is low" does not treat "a" and "[bc]" alike.*--no-symmetry/,
    ],
    [
      election.action("reset", {
        run: (s) => {
          s.term.c = 0;
        },
      }),
      /The action "reset" does not treat/,
    ],
    [election.constraint((s) => s.term.b < 2), /The constraint does not treat/],
    [election.stepInvariant("not b", (_, __, { args }) => args.n !== "b"), /"not b" does not treat/],
    [
      model({
        state: { last: Node, seen: t.record(["a", "b", "c"], t.bool) },
        init: { last: "a", seen: { a: false, b: false, c: false } },
      }).action("see", {
        each: { n: Node },
        run: (s, { n }) => void Object.assign(s, { last: n, seen: { ...s.seen, [n]: true } }),
      }),
      /as in t.record\(Node, …\)/,
    ],
  ])("%#", (subject, message) => refused(subject, "not-symmetric", message));

  test("also where that shows only deep in a large search", () => {
    const deep = model({ state: { at: t.record(Node, t.int(0, 60)) }, init: { at: { a: 0, b: 0, c: 0 } } }).action(
      "up",
      { each: { n: Node }, when: (s, { n }) => s.at[n] < (n === "b" ? 59 : 60), run: (s, { n }) => void s.at[n]++ },
    );
    expect(() => checkSync(deep)).toThrow(/"up" does not treat/);
  });
});
