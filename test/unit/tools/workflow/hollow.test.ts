// What a pass says of itself, and the passes that are not given.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { verify } from "../../../../src/tools/library.ts";
import { fromLangGraph } from "../../../../src/tools/workflow/langgraph.ts";
import { scratch } from "../../../support/files.ts";

const SAFE = { steps: [{ id: "charge", effect: "keyed" }] };

function saved(name, data) {
  const file = join(scratch(), name);
  writeFileSync(file, JSON.stringify(data));
  return file;
}

describe("the bounds", () => {
  test("give each assumption, and each duration in words", async () => {
    const steps = [
      { id: "charge", effect: "keyed", keyTtl: "1mo", approval: { maxWait: "5m" } },
      { id: "ship", effect: "keyed", keyTtl: "1w", approval: true },
    ];
    expect((await verify({ steps, runtime: { maxOutage: "1.5h" } })).bounds).toEqual([
      "Every order of events with 1 worker, up to 1 crash, outages of up to 90 minutes each, the start delivered once, each answer delivered once.",
      "A runtime with durability sync, recovery continue, claim none, inDoubt retry.",
      "It is assumed that no step fails or times out. It is assumed that nobody cancels the run.",
      "Every answer is assumed to be yes, and to come within its maxWait (5 minutes for charge). No rejection or timeout is checked.",
      "It is assumed that no answer for charge and ship comes before the run waits for it.",
      "Each key of charge and ship is assumed to be the same on every attempt, and to be remembered for its keyTtl (30 days 10 hours 30 minutes for charge; 7 days for ship).",
    ]);
  });

  test.each([
    [{ workers: 3, freezes: 0 }, "workers (3)", /3 workers/],
    [{ freezes: 2 }, "freezes (2)", /freeze/],
    [{ maxOutage: "10m" }, "maxOutage (10 minutes)", /10 minutes/],
    [{ deliveries: 2, starts: 1 }, "deliveries (2)", /2 times/],
    [{ answers: "by-id" }, "answers (by-id)", /answers/],
    [{ runs: "by-id" }, "runs (by-id)", /runs/],
    [{ lease: true }, "lease (true)", /lease/],
    [{ reenters: false }, "reenters (false)", /reenters/],
    [{ crashes: 0, durability: "exit" }, "durability (exit)", /durability/],
  ])("leave out %j, which a warning names", async (runtime, named, claimed) => {
    const { verdict, bounds, warnings } = await verify({ ...SAFE, runtime });
    expect([verdict, warnings]).toEqual(["holds", [expect.stringContaining(`${named} has no effect: `)]]);
    expect(bounds.join("\n")).not.toMatch(claimed);
  });
});

describe("warnings", () => {
  const idle = { ...SAFE, runtime: { lease: true, freezes: 2 } };

  test("are thrown by strict, unless something is violated", async () => {
    await expect(verify(idle, { strict: true })).rejects.toThrow(/refuses 2 warnings/);
    expect((await verify(SAFE, { strict: true, cache: false })).verdict).toBe("holds");
    const violated = await verify(idle, { strict: true, suggest: true, params: { "steps.charge.effect": "plain" } });
    expect([violated.verdict, violated.suggestions.length]).toEqual(["violated", 3]);
  });
});

describe("a draft", () => {
  test("passes in no part", async () => {
    const report = await verify({ ...SAFE, draft: true }, { params: { "runtime.crashes": 2 } });
    const verdicts = [report, ...report.properties, ...report.steps].map(({ verdict }) => verdict);
    expect([new Set(verdicts), report.complete]).toEqual([new Set(["inconclusive"]), false]);
  });
});

describe("a profile", () => {
  const profile = (more) =>
    saved("runtime.json", { schema: 1, kind: "rmc-runtime-profile", framework: "toy", runtime: {}, ...more });

  test("with a violation that no setting expresses gives no pass", async () => {
    const runtime = profile({ unexplained: [{ probe: "stray-resume", summary: "pay fired twice" }] });
    expect(await verify(SAFE, { runtime })).toMatchObject({
      verdict: "inconclusive",
      doubts: [
        expect.stringContaining("toy fails the probe stray-resume, which no setting expresses: pay fired twice."),
      ],
    });
    expect((await verify({ steps: [{ id: "charge" }] }, { runtime })).verdict).toBe("violated");
  });

  test.each(["fork", ["fork"], { probe: "fork" }, [null]])(
    "whose violations are %j is refused",
    async (unexplained) => {
      await expect(verify(SAFE, { runtime: profile({ unexplained }) })).rejects.toThrow(/unexplained must be a list/);
    },
  );

  test("is not blamed for a setting that has no effect", async () => {
    const report = await verify(SAFE, { runtime: profile({ runtime: { reenters: false } }), strict: true });
    expect(report.verdict).toBe("holds");
  });
});

test.each([
  [[{ sugest: true }], /Unknown option "sugest" for verify. Did you mean "suggest"/],
  [[{ profile: "a.json" }], /Did you mean "runtime"/],
  [[{ set: {} }], /Did you mean "params"/],
  [[{ preset: "tiny" }], /Unknown option "preset" for verify.\nChoose/],
  [[{ crashes: 2 }], /Write params: \{ "runtime.crashes": 2 \}/],
  [[{ suggest: "yes" }], /suggest must be true or false/],
  [["--suggest"], /must be an object/],
  [[null], /must be an object/],
  [[{}, { suggest: true }], /Too many arguments/],
])("verify refuses the arguments %j", async (args, message) => {
  await expect(verify(SAFE, ...args)).rejects.toThrow(message);
});

test("fromLangGraph takes no options", () => {
  expect(() => fromLangGraph({}, { name: "a" })).toThrow(/Too many arguments/);
});
