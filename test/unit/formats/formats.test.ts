import * as fc from "fast-check";
import * as Immutable from "immutable";
import { describe, expect, test } from "vitest";
import { checkSync, contract, model, system, t } from "../../../src/entries/index.ts";
import { exportGraph, exportTrace } from "../../../src/formats/export.ts";
import { readRecording } from "../../../src/formats/read.ts";
import { rerun } from "../../../src/formats/rerun.ts";
import { traceFileText } from "../../../src/formats/trace/file.ts";
import { configure } from "../../../src/model/configure.ts";
import { counter } from "../../support/models.ts";

function savedTraces(subject, options) {
  const { model, params, faults, properties } = checkSync(subject, options);
  return properties.flatMap(({ id, trace }) => (trace ? [{ model, params, faults, property: id, trace }] : []));
}
const itf = (saved) => exportTrace(saved, "itf", true);
const again = (subject, text, options) => rerun(configure(subject, options).definition, readRecording(text).traces[0]);
const leadingTo = (value) =>
  system({ init: [{ value: "start" }], next: (s) => (s.value === "start" ? [["go", { value }]] : []) }).invariant(
    "stays",
    (s) => s.value === "start",
  );

describe.each([
  ["JSON", traceFileText],
  ["ITF", itf],
])("%s", (_, write) => {
  test.each(["nondeterministic-recovery", "fork-ignored", "no-recovery"])(
    "gives back each counterexample of %s",
    (fault) => {
      const options = { faults: [fault] };
      for (const saved of savedTraces(contract, options)) {
        const { trace, violations } = again(contract, write(saved), options);
        expect(trace).toEqual(saved.trace);
        expect(violations.map(({ id }) => id)).toContain(saved.property);
      }
    },
  );

  test("carries any state of a system", () => {
    const odd = [
      null,
      undefined,
      Number.NaN,
      -Infinity,
      1e300,
      2n ** 70n,
      5n,
      "#set",
      { "#bigint": "1" },
      { tag: "None", value: [] },
    ];
    const { value } = fc.letrec((tie) => {
      const items = fc.array(tie("value"), { maxLength: 3 });
      const pairs = fc.array(fc.tuple(fc.oneof(fc.string(), fc.nat()), tie("value")), { maxLength: 3 });
      const scalars = fc.array(fc.oneof(fc.string(), fc.integer()), { maxLength: 3 });
      const leaf = fc.oneof(fc.constantFrom(...odd), fc.integer(), fc.double(), fc.boolean(), fc.string());
      const sets = [scalars.map((all) => new Set(all)), scalars.map(Immutable.Set), items.map(Immutable.List)];
      const maps = [pairs.map(Object.fromEntries), pairs.map((all) => new Map(all)), pairs.map(Immutable.Map)];
      return { value: fc.oneof({ maxDepth: 3 }, leaf, items, ...sets, ...maps) };
    });
    const replays = (drawn) => {
      const [saved] = savedTraces(leadingTo(drawn));
      expect(again(leadingTo(drawn), write(saved)).violations).toHaveLength(1);
    };
    fc.assert(fc.property(value, replays), { seed: 1, numRuns: 200 });
  });

  test.each([
    [1, "1"],
    [
      [1, 23],
      [12, 3],
    ],
    [new Set([1, 2]), new Set([1, 3])],
    [new Map([[1, "a"]]), new Map([[1, "b"]])],
    [{ a: null }, {}],
  ])("tells %o from %o", (recorded, other) => {
    expect(() => again(leadingTo(other), write(savedTraces(leadingTo(recorded))[0]))).toThrow("Step 1 cannot be taken");
  });

  test("keeps the loop of a lasso whose states are not records", () => {
    const ring = system({ init: 0, next: (n) => [["on", (n % 2) + 1]], fair: { on: "weak" } }).eventually(
      "end",
      () => false,
    );
    const { trace, violations } = again(ring, write(savedTraces(ring)[0]));
    expect([trace.loop, trace.steps.length, violations.length]).toEqual([1, 3, 1]);
  });
});

describe("ITF", () => {
  test("has no plain number and no null in a state", () => {
    const subject = model({
      state: { n: t.int(-1, 0), who: t.optional(t.bool), seen: t.set(t.int(1, 2)), log: t.list(t.enum("a"), 1) },
      init: { n: -1, who: null, seen: new Set([2]), log: ["a"] },
    }).invariant("never", () => false);
    const { vars, states } = JSON.parse(itf(savedTraces(subject)[0]));
    expect(vars).toEqual(["n", "who", "seen", "log"]);
    expect(states).toEqual([
      {
        "#meta": { index: 0 },
        n: { "#bigint": "-1" },
        who: { tag: "None", value: { "#tup": [] } },
        seen: { "#set": [{ "#bigint": "2" }] },
        log: ["a"],
      },
    ]);
  });

  test("from another tool needs no action names, and may leave its loop open", () => {
    const states = [0, 1, 2].map((n) => ({ n: { "#bigint": String(n) } }));
    const { trace } = again(counter(), JSON.stringify({ vars: ["n"], states, loop: 1 }));
    expect([trace.steps.map(({ action }) => action), trace.loop]).toEqual([["up", "up", "down"], 1]);
  });

  test("from Quint names its actions", () => {
    const states = [
      [0, "init"],
      [1, "up"],
      [0, "clear"],
    ].map(([n, action]) => ({ n, "mbt::actionTaken": action }));
    expect(again(counter(), JSON.stringify({ vars: ["n"], states })).trace.steps[1].action).toBe("clear");
  });
});

describe("diagrams", () => {
  const text = '"];\n<b>x</b> `a` %%{init}%% &lt; \\N';
  const awkward = system({ init: "a", next: (s) => (s === "a" ? [[text, text]] : []) }).invariant(
    text,
    (s) => s === "a",
  );

  test("keep a user's text as text", () => {
    const [saved] = savedTraces(awkward);
    const mermaid = exportTrace(saved, "mermaid", true).split("\n");
    expect(mermaid).toHaveLength(7);
    for (const line of mermaid.slice(2, 5)) expect(line).toMatch(/^[^"]*"[^"<`%&]*"[^"]*$/);
    const unquoted = exportTrace(saved, "dot", true).replace(/"(\\.|[^"\\\n])*"/g, "Q");
    expect(unquoted.split("\n").slice(4)).toEqual([
      "  s0 [label=Q, peripheries=2];",
      "  s1 [label=Q, color=Q, penwidth=2];",
      "  s0 -> s1 [label=Q];",
      "}",
    ]);
  });

  test("leave out the middle of a long trace", () => {
    const drawn = exportTrace(savedTraces(counter(900).invariant("low", (s) => s.n < 900))[0], "mermaid", true);
    expect(drawn).toContain('s100 -.->|"700 more steps"| s800');
  });

  test("a state graph has every state and transition, up to a limit", () => {
    const subject = { model: "contract", faults: [] };
    const drawn = exportGraph(configure(contract, { preset: "tiny" }).definition, subject);
    expect([drawn.match(/^ {2}s\d+ \[/gm).length, drawn.match(/ -> /g).length]).toEqual([59, 86]);
    expect(() => exportGraph(configure(counter(500)).definition, subject)).toThrow("more than 500 states");
  });
});
