import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { workflowView } from "../../../models/workflow/view.ts";
import { toProfile } from "../../../src/tools/conform/profile.ts";
import { verify } from "../../../src/tools/library.ts";
import { renderSequence } from "../../../src/tools/workflow/mermaid.ts";
import { rmc } from "../../support/cli.ts";
import { root, scratch } from "../../support/files.ts";

const example = (name) => join(root, "examples/workflows", `${name}.yaml`);
const RACE = example("two-workers");
const paramsOf = ({ changes }) => Object.assign({}, ...changes.map(({ params }) => params));
const kinds = ({ suggestions }) => suggestions.map(({ changes }) => changes.map(({ kind }) => kind).join("+"));

describe("the library", () => {
  test("gives each step a verdict", async () => {
    const report = await verify(example("weekend"));
    expect(report.steps).toEqual([
      { id: "quote", verdict: "holds", violates: [] },
      { id: "reserve", verdict: "violated", violates: ["EO:reserve"] },
      { id: "ship", verdict: "holds", violates: [] },
    ]);
  });

  test("says when a hold can happen, and does not count it against the workflow", async () => {
    const workflow = { steps: [{ id: "pay" }], runtime: { inDoubt: "hold" } };
    const report = await verify(workflow);
    expect([report.verdict, report.properties.map(({ id }) => id)]).toEqual(["holds", ["EO:pay", "LIVE"]]);
    const { steps } = report.steps[0].hold;
    expect(steps.map(({ action }) => action)).toEqual(["read", "intend", "crash", "recover", "read", "hold"]);
    expect(workflowView(report.workflow, steps.at(-1).state).steps[0]).toMatchObject({ status: "held", fired: false });
    const calm = await verify(workflow, { params: { "runtime.crashes": 0 } });
    expect([calm.verdict, calm.steps[0].hold]).toEqual(["holds", undefined]);
  });

  test("blames the step at which a run stops", async () => {
    const report = await verify(RACE, { params: { "runtime.claim": "read-path", "runtime.crashes": 1 } });
    expect(report.steps[0].violates).toEqual(["LIVE"]);
    expect(report.properties.at(-1).explanation).toBe("pay stays claimed by a worker that crashed");
  });

  test("passes no step that it did not search to the end", async () => {
    const cut = await verify(RACE, { maxDepth: 3, suggest: true });
    expect([cut.verdict, cut.steps[0].verdict, cut.suggestionsComplete]).toEqual([
      "inconclusive",
      "inconclusive",
      false,
    ]);
    expect((await verify(RACE, { properties: ["LIVE"] })).steps[0].verdict).toBe("unchecked");
  });

  test("gives the same report on two threads", async () => {
    const options = { params: { "runtime.crashes": 1 }, tuning: { eagerWorkers: true } };
    expect(await verify(RACE, { ...options, workers: 2 })).toEqual(await verify(RACE, { ...options, workers: 1 }));
  });

  test.each([
    [{ "runtime.wokers": 3 }, /Did you mean "runtime.workers"/],
    [{ crashes: 3 }, /Did you mean "runtime.crashes"/],
    [{ "runtime.maxOutage": "24" }, /needs a duration with a unit/],
    [{ "steps.pya.effect": "none" }, /Did you mean "pay"/],
    [{ "steps.pay.keyTtl": "1h" }, /its effect is plain/],
  ])("refuses the setting %j", async (params, message) => {
    await expect(verify(RACE, { params })).rejects.toThrow(message);
  });

  test("keeps a step's name as text in a diagram", async () => {
    const report = await verify({ steps: [{ id: "a;\n%%<b>" }] });
    expect(renderSequence(report, report.properties[0])).toContain(
      "W1->>R: fires a#59;#92;u000a#37;#37;#60;b#62; again\n",
    );
  });
});

describe("suggestions", () => {
  const pay = (step, runtime) => ({ steps: [{ id: "pay", approval: true, ...step }], runtime });
  const day = { effect: "keyed", keyTtl: "24h" };

  test.each([
    ["a race", RACE, ["key", "claim"]],
    ["a weekend", example("weekend"), ["move", "key-life"]],
    ["a join", example("parallel-approvals"), ["key", "claim"]],
    ["a crash", pay({}, {}), ["key", "hold"]],
    ["a race with a crash", pay({}, { workers: 2, deliveries: 2 }), ["key", "claim+lease+hold"]],
    ["an abandoned claim", pay({ effect: "keyed" }, { claim: "read-path" }), ["lease"]],
    ["a lost answer", pay(day, { durability: "exit", maxOutage: "1h" }), ["key-life", "hold", "sync"]],
    [
      "a race in a second step",
      { steps: [{ id: "quote" }, ...pay().steps], runtime: { workers: 2, deliveries: 2 } },
      ["key+key", "claim+lease+hold"],
    ],
    ["a repeated start", example("webhook"), ["key", "runs"]],
    [
      "a repeated start on two workers",
      { steps: [{ id: "pay" }], runtime: { workers: 2, deliveries: 2, crashes: 0 } },
      ["key", "runs+claim"],
    ],
    ["a living owner", pay({}, { workers: 2, crashes: 0 }), ["key", "claim"]],
    ["a key for each attempt", pay({ effect: "keyed", key: "per-attempt" }, {}), ["stable-key", "hold"]],
    ["a short key for each attempt", pay({ ...day, key: "per-attempt" }, {}), ["stable-key", "hold"]],
    [
      "a stale answer, and a crash",
      { steps: [{ id: "review", approval: true, effect: "none" }, ...pay().steps], runtime: { deliveries: 2 } },
      ["answers+key", "answers+hold"],
    ],
    ["no recovery", pay({ effect: "keyed" }, { recovery: "none" }), ["recovery"]],
  ])("for %s hold, and need each of their changes", async (_, workflow, expected) => {
    const report = await verify(workflow, { suggest: true });
    expect(kinds(report)).toEqual(expected);
    for (const { changes } of report.suggestions) {
      expect((await verify(workflow, { params: paramsOf({ changes }) })).verdict).toBe("holds");
      for (const dropped of changes) {
        const params = paramsOf({ changes: changes.filter((change) => change !== dropped) });
        expect((await verify(workflow, { params })).verdict).toBe("violated");
      }
    }
  });

  test("a key is kept for the wait and the outage, and no longer", async () => {
    const { suggestions } = await verify(example("weekend"), { suggest: true });
    expect(paramsOf(suggestions[1])).toEqual({ "steps.reserve.keyTtl": "73h" });
    expect((await verify(example("weekend"), { params: { "steps.reserve.keyTtl": "72h 59m" } })).verdict).toBe(
      "violated",
    );
  });

  test("there are none for a fault that no change mends", async () => {
    const steps = ["a", "b"].map((id) => ({ id, needs: [], approval: true, effect: "keyed" }));
    const report = await verify({ steps, runtime: { crashes: 0 } }, { faults: ["shared-answer"], suggest: true });
    expect([report.verdict, report.suggestions, report.suggestionsComplete]).toEqual(["violated", [], true]);
  });
});

describe("the command", () => {
  test("tells a race in lanes, and prints fixes that pass when they are run", async () => {
    const { code, stdout } = await rmc(["verify", "examples/workflows/two-workers.yaml", "--suggest"]);
    expect(code).toBe(1);
    expect(stdout).toContain("│   ●   worker 2 reads the approval before worker 1 records pay");
    const fixed = await rmc(/Verified in \d+ states: rmc (.*)/.exec(stdout)[1].split(" "));
    expect(fixed.code).toBe(0);
    expect(fixed.stdout).toContain(
      "2 workers, no crash, no freeze, the start delivered once, each answer delivered up to 2 times",
    );
  });

  test("exports a sequence diagram", async () => {
    const { code, stdout } = await rmc(["verify", RACE, "--format", "mermaid", "--set", "runtime.workers=3"]);
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /^sequenceDiagram\n.*participant W3 as worker 3\n.*W1->>R: fires pay\n.*W2->>R: fires pay again\n/s,
    );
  });

  test("exits 3 when cut short, and 2 on a bad file", async () => {
    expect((await rmc(["verify", RACE, "--max-depth", "2"])).code).toBe(3);
    const cwd = scratch();
    writeFileSync(join(cwd, "a.yaml"), "steps:\n  - id: pay\n    efect: keyed\n");
    const { code, stdout, stderr } = await rmc(["verify", "a.yaml"], { cwd });
    expect([code, stdout]).toEqual([2, ""]);
    expect(stderr).toContain('a.yaml, line 3: Unknown key "efect". Did you mean "effect"?');
  });

  test("a profile wins over the file, and --set over the profile", async () => {
    const profile = join(scratch(), "runtime.json");
    writeFileSync(
      profile,
      JSON.stringify(
        toProfile({ framework: "toy", versions: {}, probes: [] }, { claim: "read-path", reenters: false }),
      ),
    );
    const { code, stdout } = await rmc([
      "verify",
      RACE,
      "--runtime",
      profile,
      "--set",
      "runtime.reenters=TRUE",
      "--json",
    ]);
    const { workflow, bounds } = JSON.parse(stdout);
    expect([code, workflow.runtime]).toMatchObject([0, { workers: 2, claim: "read-path", reenters: true }]);
    expect(bounds.at(-1)).toContain("only assumed: durability, recovery, inDoubt");
    await expect(verify(RACE, { runtime: RACE })).rejects.toThrow(/not a runtime profile/);
  });

  test.each(["workflow.yaml", "flow.json"])("rmc init writes %s once, and it can be verified", async (file) => {
    const cwd = scratch();
    expect((await rmc(["init", file], { cwd })).code).toBe(0);
    expect((await verify(join(cwd, file))).steps.map(({ verdict }) => verdict)).toEqual([
      "holds",
      "violated",
      "violated",
    ]);
    writeFileSync(join(cwd, file), "mine");
    expect((await rmc(["init", file], { cwd })).code).toBe(2);
    expect(readFileSync(join(cwd, file), "utf8")).toBe("mine");
  });
});
