import { describe, expect, test } from "vitest";
import { checkLog, checkSync, model, scenario, system, t } from "../../../src/entries/index.ts";
import { checked, election, labelsOf, Node, refused } from "./support.ts";

const up = { fair: "weak", run: (s) => void s.n++ };
const counter = model({ state: { n: t.int(0, 4) }, init: { n: 0 } }).action("up", up);
const plain = system({ init: { n: 0 }, next: (s) => [["up", { n: s.n + 1 }]], fair: { up: "weak" } });

describe.each([
  ["a model", counter],
  ["a system", plain],
])("in %s", (_, unbounded) => {
  const bounded = unbounded.constraint((s) => s.n <= 3);

  test("a state outside the constraint is checked, and is neither counted, expanded nor an end", () => {
    const report = checked(
      bounded
        .invariant("small", (s) => s.n < 4)
        .reachable("four", (s) => s.n === 4)
        .deadlockFree("goes on")
        .eventually("never", () => false),
    );
    expect(report).toMatchObject({ states: 4, transitions: 4, depth: 3, constrained: true });
    expect(report.properties.map(({ verdict }) => verdict)).toEqual(["violated", "violated", "holds", "holds"]);
    expect(report.properties[0].trace.steps).toHaveLength(4);
  });

  test("a step invariant gets the step, and its counterexample ends in it", () => {
    const rule = bounded.stepInvariant(
      "not 1 to 2",
      (before, after, { action }) => action !== "up" || before.n + after.n !== 3,
    );
    expect(labelsOf(checked(rule).properties[0])).toEqual(["up", "up"]);
  });

  test("a refinement may stand still, but not skip or start elsewhere", () => {
    const refining = (map) => checked(bounded.refines("r", counter, (s) => ({ n: map(s.n) }))).properties[0];
    expect(refining((n) => n >> 1).verdict).toBe("holds");
    expect(refining((n) => (n < 2 ? n : 4)).explanation).toBe("no step of the other model has n 1 → 4");
    expect(refining(() => 1)).toMatchObject({
      explanation: "no initial state of the other model has n 1",
      trace: { steps: [] },
    });
    refused(
      bounded.refines("r", counter, (s) => ({ n: s.n * 5 })),
      "out-of-range",
      /"r" maps a state outside the other model's schema: n is 5/,
    );
  });

  test("a log may go beyond the constraint", async () => {
    const log = [{ action: "up" }, { action: "up" }];
    expect(
      (
        await checkLog(
          unbounded.constraint((s) => s.n < 1),
          log,
        )
      ).verdict,
    ).toBe("holds");
  });
});

test("an initial state outside the constraint is checked too", () => {
  const starts = model({ state: { n: t.int(0, 4) }, init: [{ n: 4 }, { n: 0 }] }).invariant("small", (s) => s.n < 4);
  expect(checked(starts.constraint((s) => s.n < 4))).toMatchObject({ verdict: "violated", states: 1 });
  refused(
    starts.constraint(() => false),
    "no-initial-state",
    /outside the constraint/,
  );
});

test("a step that changes nothing breaks no step invariant", () => {
  const idle = model({ state: { n: t.bool }, init: { n: true } }).action("wait", { run() {} });
  expect(checked(idle.stepInvariant("none", () => false)).verdict).toBe("holds");
});

test("comparing an object before and after by identity is an error", () => {
  const slip = model({ state: { n: t.int(0, 1), log: t.list(t.bool, 1) }, init: { n: 0, log: [] } })
    .action("up", { ...up, when: (s) => s.n < 1 })
    .stepInvariant("log changes", (before, after) => before.log !== after.log);
  refused(slip, "identity-dependent", /compares before.log with after.log/);
});

test("a counterexample names the values of `each`", () => {
  const each = { each: { n: Node, most: [2, 1] }, explain: (s, { n }) => `its term is ${s.term[n]}` };
  const [property] = checked(
    election.invariant("low", (s, { n, most }) => s.term[n] <= most, each),
    { bail: true },
  ).properties;
  expect(property).toMatchObject({ args: { n: "a", most: 1 }, explanation: "its term is 2" });
});

test("`reachable` with `each` needs a witness for every value", () => {
  const led = model({ state: { leader: Node }, init: { leader: "a" } });
  const report = checked(led.reachable("leads", (s, { n }) => s.leader === n, { each: { n: Node } }));
  expect(report).toMatchObject({
    symmetry: { unusedFor: "leads" },
    properties: [{ verdict: "violated", args: { n: "b" } }],
  });
});

describe("fairness", () => {
  const sending = (fair, lose) =>
    model({ state: { done: t.bool, tries: t.int(0, 1) }, init: { done: false, tries: 0 } })
      .action("send", {
        each: { outcome: ["ok", "lost"] },
        fair,
        when: (s) => !s.done,
        run: (s, { outcome }) => {
          if (outcome === "ok") s.done = true;
          else lose(s);
        },
      })
      .eventually("sent", (s) => s.done);
  const retry = (s) => (s.tries ^= 1);

  test.each([retry, () => {}])("that forces an outcome is warned of, when a loss does %s", (lose) => {
    const { verdict, warnings } = checked(sending("weak", lose));
    expect([verdict, ...warnings]).toEqual([
      "holds",
      expect.stringMatching(/"sent" holds only because fairness forces each of send\(lost\), send\(ok\)/),
    ]);
  });

  test("of a group forces no outcome, unless it is per outcome", () => {
    const grouped = (per) => checked(sending(undefined, retry).fairness("strong", { actions: ["send"], per }));
    expect(grouped([]).verdict).toBe("violated");
    expect(grouped(["outcome"])).toMatchObject({ verdict: "holds", warnings: [] });
  });

  test("to each process is not warned of", () => {
    const all = model({ state: { done: t.record(["a", "b"], t.bool) }, init: { done: { a: false, b: false } } })
      .action("finish", {
        each: { p: ["a", "b"] },
        fair: "weak",
        run: (s, { p }) => {
          s.done[p] = true;
        },
      })
      .eventually("all", (s) => s.done.a && s.done.b);
    expect(checked(all)).toMatchObject({ verdict: "holds", warnings: [] });
  });

  test("groups a system's labels", () => {
    const next = (s) =>
      s.done
        ? []
        : [
            [s.odd ? "odd" : "even", { ...s, done: true }],
            ["flip", { ...s, odd: !s.odd }],
          ];
    const flipping = system({
      init: { done: false, odd: false },
      next,
      fair: { odd: "weak", even: "weak" },
    }).eventually("done", (s) => s.done);
    expect(checkSync(flipping).verdict).toBe("violated");
    expect(checkSync(flipping.fairness("weak", { actions: ["odd", "even"] })).verdict).toBe("holds");
  });
});

test.each([
  [() => election.fairness("weak", { actions: ["stnad"] }), /Did you mean "stand"/],
  [
    () => election.fairness("weak", { actions: ["stand", "grant"], per: ["m"] }),
    /argument "m" for fairness of the action "stand"/,
  ],
  [() => election.fairness("weak", ["stand"]), /needs its actions/],
  [() => election.constraint("small", () => true), /It has no id/],
  [() => election.invariant("p", () => true, { each: { m: (s) => s.sent } }), /cannot depend on the state/],
  [() => election.invariant("p", () => true, { each: { n: [] } }), /would check nothing/],
  [() => election.refines("r", (s) => s), /needs an id, a model or a system, and a mapping/],
  [
    () => scenario({ services: {}, processes: { p: { run: async () => {} } } }).constraint(() => true),
    /A scenario has no `constraint`/,
  ],
  [
    () => {
      const kept = counter.invariant("p", () => true);
      kept.constraint((s) => s.n < 2);
      checkSync(kept);
    },
    /A call of `.constraint` was thrown away/,
  ],
])("%s is refused", (declare, message) => expect(declare).toThrow(message));
