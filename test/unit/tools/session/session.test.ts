import { describe, expect, test } from "vitest";
import { contract } from "../../../../models/contract/index.ts";
import { configure } from "../../../../src/model/configure.ts";
import { model, t } from "../../../../src/model/index.ts";
import { stateGraph } from "../../../../src/model/run/state-graph.ts";
import { checkHere } from "../../../../src/search/check-here.ts";
import { Session } from "../../../../src/tools/session/session.ts";

const turns = model({ state: { user: t.int(0, 10), swept: t.bool }, init: { user: 0, swept: false } })
  .action("enter", {
    each: { user: t.int(1, 10) },
    fair: "strong",
    when: (s) => s.user === 0 && !s.swept,
    run: (s, { user }) => void Object.assign(s, { user: user }),
  })
  .action("leave", { fair: "weak", when: (s) => s.user > 0, run: (s) => void Object.assign(s, { user: 0 }) })
  .action("sweep", { fair: "weak", when: (s) => s.user === 0, run: (s) => void Object.assign(s, { swept: true }) })
  .eventually("sweeps", (s) => s.swept);
const taking = (session, ...names) => names.reduce((now, name) => now.take(name), session);
const labels = (moves) => moves.map(({ label }) => label);
const statuses = (session) => Object.fromEntries(session.properties.map(({ id, status }) => [id, status]));

describe("history", () => {
  test("a step leaves the earlier session as it was", () => {
    const start = Session.start(contract);
    expect(start.take("run").state.effects).toEqual({ 1: 1, 2: 0, 3: 0 });
    expect(start.state.effects).toEqual({ 1: 0, 2: 0, 3: 0 });
    expect(labels(start.moves)).toEqual(["run"]);
  });

  test("a new step after an undo keeps the old branch", () => {
    const first = taking(Session.start(contract), "run", "interrupt", "resume A");
    const second = first.undo().take("resume(B)");
    expect(second.branches).toEqual([
      ["run", "interrupt", "resume(A)"],
      ["run", "interrupt", "resume(B)"],
    ]);
    expect(second.goTo(0).redo().redo().redo().state.answer).toBe("B");
    expect(second.switchBranch(0).trace).toEqual(first.trace);
    expect(second.undo().take("resume").branches).toHaveLength(2);
  });

  test("what cannot be done is refused", () => {
    const start = Session.start(contract);
    expect(() => start.undo()).toThrow("no step to undo");
    expect(() => start.redo()).toThrow("no step to redo");
    expect(() => start.take("crash")).toThrow("Choose from: run");
    expect(() => start.switchFault("replay")).toThrow('Did you mean "replay-on-crash"');
  });

  test("switching a fault takes the same steps again, as far as they go", () => {
    const broken = taking(Session.start(contract, { faults: ["replay-on-crash"] }), "run", "crash", "run");
    expect(statuses(broken)).toMatchObject({ EO: "violated", PC: "violated", CO: "intact", LIVE: "pending" });
    const sound = broken.switchFault("replay-on-crash");
    expect(labels(sound.timeline)).toEqual(["run", "crash(continue)"]);
    expect(statuses(sound).EO).toBe("intact");
  });
});

describe("hints", () => {
  test.each(Object.keys(contract.faults))("under %s, they break each property in the fewest steps", (fault) => {
    for (const { id, trace } of checkHere(contract, { faults: [fault] }).properties) {
      const start = Session.start(contract, { faults: [fault] });
      const hint = start.hint([id]);
      expect(hint.verdict).toBe(trace ? "violated" : "holds");
      if (!trace) continue;
      expect(hint.steps).toHaveLength(trace.steps.length);
      expect(statuses(taking(start, ...hint.steps))[id]).toBe("violated");
    }
  });

  test("they start from the present state", () => {
    const start = Session.start(contract, { faults: ["replay-on-crash"] });
    expect(start.take("run").hint(["EO"]).steps).toEqual(["crash(replay)", "run"]);
    expect(taking(start, "run", "interrupt", "resume", "run").hint().verdict).toBe("holds");
  });

  test("they close a fair loop that comes back to one state many times", () => {
    let session = Session.start(turns);
    while (statuses(session).sweeps !== "violated" && session.position < 50)
      session = session.take(session.hint(["sweeps"]).steps[0]);
    expect([session.position, session.properties[0].loop]).toEqual([20, 0]);
  });

  const ring = model({ state: { n: t.int(0, 3) }, init: [{ n: 0 }, { n: 3 }] })
    .action("next", {
      fair: "weak",
      run(s) {
        s.n = s.n === 3 ? 2 : s.n + 1;
      },
    })
    .eventually("visits 1", (s) => s.n === 1)
    .leadsTo(
      "returns",
      (s) => s.n === 1,
      (s) => s.n === 0,
    );

  test("they remember what the run has settled, and what it still owes", () => {
    const past = taking(Session.start(ring), "next", "next");
    expect(past.hint(["visits 1"]).verdict).toBe("holds");
    expect(past.hint(["returns"])).toMatchObject({ verdict: "violated", steps: ["next", "next"] });
    expect(taking(past, "next", "next").properties[1]).toMatchObject({ status: "violated", loop: 2 });
    expect(past.restart(1).hint(["visits 1"]).verdict).toBe("violated");
  });
});

test("a fault is said to be overridden exactly when it changes nothing beside another", () => {
  const instanceOf = (faults) => configure(contract, { preset: "tiny", faults });
  const graphOf = (faults) => {
    const { states, edges } = stateGraph(instanceOf(faults).definition.dynamics.stepper(), { maxStates: 5000 });
    return JSON.stringify([states, edges.map((out) => out.map(({ to }) => to))]);
  };
  const faults = Object.keys(contract.faults);
  const alone = new Map(faults.map((fault) => [fault, graphOf([fault])]));
  const pairs = faults.flatMap((one, index) => faults.slice(index + 1).map((other) => [one, other]));
  const changesNothing = (pair) => pair.map((fault) => alone.get(fault)).includes(graphOf(pair));
  expect(pairs.filter((pair) => instanceOf(pair).overridden.length > 0)).toEqual(pairs.filter(changesNothing));
  expect(checkHere(contract, { faults: ["replay-on-crash", "no-recovery"] }).warnings).toContain(
    "The fault replay-on-crash has no effect: no-recovery overrides it.",
  );
});
