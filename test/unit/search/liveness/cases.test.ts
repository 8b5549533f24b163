// Small models of the kinds on which other checkers have given wrong answers.

import { expect, test } from "vitest";
import { checkSync, model, t } from "../../../../src/entries/index.ts";
import { renderReport } from "../../../../src/formats/text/report.ts";
import { effort } from "../../../support/effort.ts";
import { graphModel, pathOf } from "./graph-model.ts";

const only = (built, options) => checkSync(built, options).properties[0];
const weakEdges = (...edges) => edges.map(([from, to]) => [`${from}→${to}`, "weak", { [from]: to }]);

test("a loop may avoid the goal by another branch", () => {
  const diamond = graphModel(4, weakEdges([0, 1], [1, 3], [0, 2], [2, 3], [3, 0])).eventually("one", (s) => s.n === 1);
  const { trace } = only(diamond);
  expect([pathOf(trace), trace.loop]).toEqual([[0, 2, 3, 0], 0]);
  expect(renderReport(checkSync(diamond))).toMatch(
    /Why the loop is fair:\n.*0→1 is weakly fair, but is disabled before step 2/,
  );
});

test("an unfair detour does not excuse a fair action", () => {
  const built = model({ state: { n: t.int(0, 1), away: t.bool }, init: { n: 0, away: false } })
    .action("set", { fair: "weak", when: (s) => s.n === 0, run: (s) => (s.n = 1) })
    .action("detour", { run: (s) => (s.away = !s.away) })
    .eventuallyAlways("zero", (s) => s.n === 0)
    .eventuallyAlways("one", (s) => s.n === 1);
  expect(checkSync(built).properties.map(({ verdict }) => verdict)).toEqual(["violated", "holds"]);
});

test("when the wrong writer goes last, the trace ends by staying put", () => {
  const built = model({ state: { n: t.int(0, 2), done: t.set(t.int(1, 2)) }, init: { n: 0, done: new Set() } })
    .action("write", {
      each: { w: [1, 2] },
      fair: "weak",
      when: (s, { w }) => !s.done.has(w),
      run(s, { w }) {
        s.n = w;
        s.done.add(w);
      },
    })
    .eventuallyAlways("one", (s) => s.n === 1);
  const { trace } = only(built);
  expect([pathOf(trace), trace.loop]).toEqual([[0, 1, 2], 2]);
  expect(JSON.parse(JSON.stringify(trace)).steps[1].state.done).toEqual([1, 2]);
});

test.each([
  ["weak", "violated"],
  ["strong", "holds"],
])("an exit that is enabled only now and then, and is %sly fair: %s", (fair, verdict) => {
  const built = graphModel(3, [...weakEdges([0, 1], [1, 0], [2, 0]), ["exit", fair, { 1: 2 }]]);
  expect(only(built.alwaysEventually("two", (s) => s.n === 2)).verdict).toBe(verdict);
});

test("a fair cycle inside a component that strong fairness rules out is found", () => {
  const actions = [
    ["spin", "weak", { 0: 1, 1: 2, 2: 1 }],
    ["back", undefined, { 2: 0 }],
    ["exit", "strong", { 0: 3 }],
  ];
  const { trace } = only(graphModel(4, actions).eventually("outside", (s) => s.n === 3));
  expect([pathOf(trace), trace.loop]).toEqual([[0, 1, 2, 1], 1]);
});

test("with no fair action the run may stop at once, and the text says what to do", () => {
  const report = checkSync(graphModel(2, [["go", undefined, { 0: 1 }]]).eventually("one", (s) => s.n === 1));
  expect(report.properties[0].trace).toEqual({ initial: { n: 0 }, steps: [], loop: 0 });
  expect(renderReport(report)).toContain('fair: "weak"');
});

test("a premise that never occurs is flagged", () => {
  const report = checkSync(
    graphModel(3, weakEdges([0, 1])).leadsTo(
      "p",
      (s) => s.n === 2,
      () => false,
    ),
  );
  expect(report.properties[0]).toMatchObject({ verdict: "holds", vacuous: true });
  expect(renderReport(report)).toContain('warning: "p" holds vacuously');
});

test("a predicate that throws is an error that names it", () => {
  const built = graphModel(2, weakEdges([0, 1])).eventually("broken", (s) => s.n === 1 && s.missing.field);
  expect(() => checkSync(built)).toThrow(/The property "broken" threw/);
});

const ring = (size) =>
  model({ state: { n: t.int(0, size - 1) }, init: { n: 0 } }).action("turn", {
    fair: "weak",
    run: (s) => (s.n = (s.n + 1) % size),
  });

test("a search that is cut short decides nothing", () => {
  expect(
    only(
      ring(10).eventually("negative", (s) => s.n < 0),
      { maxDepth: 3 },
    ).verdict,
  ).toBe("inconclusive");
});

test("a long ring needs no deep stack", () => {
  const length = effort(50_000, 1_000_000);
  const { verdict, trace } = only(ring(length).eventuallyAlways("home", (s) => s.n === 0));
  expect([verdict, trace.steps.length, trace.loop]).toEqual(["violated", length, 0]);
});
