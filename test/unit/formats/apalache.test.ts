// These traces follow Apalache's LoopEncoder, TableauEncoder and TlaToItfJson. Apalache itself wrote none of them.
import { describe, expect, test } from "vitest";
import { family, model, t } from "../../../src/entries/index.ts";
import { itf, replayed } from "./support.ts";

const dial = () => model({ state: { n: t.int(0, 2) }, init: { n: 0 } });
const turn = (s) => Object.assign(s, { n: s.n === 1 ? 2 : 1 });
const restless = (fair) =>
  dial()
    .action("turn", { fair, run: turn })
    .eventuallyAlways("rests", (s) => s.n === 2);

/** The flag turns true one state after `start`, and from then on the copy holds that state. */
const lasso = (values, start, [flag, copy, n] = ["__InLoop", "__saved_n", "n"], more = {}) =>
  itf(values.map((value, at) => ({ [n]: value, [flag]: at > start, [copy]: values[at > start ? start : 0], ...more })));

describe("a loop", () => {
  test.each([
    ["today's names", undefined, { __temporal_t_1: false, __temporal_t_1_unroll_prev: true, __Rests_init: false }],
    ["a Quint module's names", ["__InLoop", "__saved_main::dial::n", "main::dial::n"], {}],
    ["the tutorial's names", ["__loop_InLoop", "__loop_n", "n"], { Rests_init: false }],
  ])("is read from its marker, under %s", (_, names, more) => {
    const { trace, broken } = replayed(restless("weak"), lasso([0, 1, 2, 1], 1, names, more));
    expect([trace.loop, trace.steps.length, broken]).toEqual([1, 3, ["rests"]]);
  });

  test("starts in the right state when stuttering steps are left out", () => {
    const { trace, broken } = replayed(restless("weak"), lasso([0, 0, 0, 1, 1, 2, 2, 1], 4));
    expect([trace.loop, trace.steps.length, broken]).toEqual([1, 3, ["rests"]]);
  });

  test("that only stutters is a run that stops, which breaks nothing if it is not fair", () => {
    expect(replayed(restless(), lasso([0, 1, 1], 1))).toMatchObject({ trace: { loop: 1 }, broken: ["rests"] });
    const warnings = [expect.stringContaining('would break "rests", but it is not fair')];
    expect(replayed(restless("weak"), lasso([0, 1, 1], 1))).toMatchObject({ broken: [], warnings });
  });

  test.each([1, 9])("that is begun at %i and never closed is none", (start) => {
    const { trace, broken } = replayed(restless("weak"), lasso([0, 1, 2], start));
    expect([trace.loop, trace.steps.length, broken]).toEqual([undefined, 2, []]);
  });

  test("is fair if the actions that its steps may be can take turns", () => {
    const hands = dial()
      .action("turn", { each: { who: ["a", "b", "c"] }, fair: "weak", run: turn })
      .eventuallyAlways("rests", (s) => s.n === 2);
    const { labels, broken, warnings } = replayed(hands, lasso([0, 1, 2, 1], 1));
    expect([broken, new Set(labels.slice(1)).size]).toEqual([["rests"], 3]);
    expect(warnings).toEqual([expect.stringContaining("could be turn(a) or turn(b) or turn(c)")]);
  });
});

describe("a constant", () => {
  const text = (Step) =>
    itf([{ Step, Nodes: { "#unserializable": "Nat" }, n: 0 }, { n: 2 }], { params: ["Step", "Nodes"] });
  const jumping = family({
    name: "jumping",
    params: { Step: 1 },
    about: { Step: { max: 2 } },
    build: ({ params }) =>
      dial().action("jump", { when: (s) => s.n === 0, run: (s) => Object.assign(s, { n: params.Step }) }),
  });

  test("is no part of the state", () => {
    expect(replayed(dial().action("jump", { run: (s) => Object.assign(s, { n: 2 }) }), text(7)).labels).toEqual([
      "jump",
    ]);
  });

  test("sets the parameter of its name, unless the command does", () => {
    expect(replayed(jumping, text(2)).labels).toEqual(["jump"]);
    expect(() => replayed(jumping, text(2), { params: { Step: 1 } })).toThrow("n is 1 in the model, but 2");
    expect(() => replayed(jumping, text(7))).toThrow("constants do not suit the model. The parameter Step");
  });

  test("is the field of its name, in every state", () => {
    const init = [1, 2].map((Step) => ({ n: 0, Step }));
    const held = model({ state: { n: t.int(0, 2), Step: t.int(1, 2) }, init }).action("jump", {
      run: (s) => Object.assign(s, { n: s.Step }),
    });
    expect(replayed(held, text(2)).trace.steps[0].state).toEqual({ n: 2, Step: 2 });
  });
});
