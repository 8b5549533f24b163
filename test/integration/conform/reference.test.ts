import { describe, expect, it } from "vitest";
import { conform, fired, profiled } from "../../cli/conform/support.ts";

const FAULTY = {
  "nondeterministic-recovery": ["recovery-repeat"],
  "fork-ignored": ["fork"],
  "invalid-persist": ["invalid-state"],
  "concurrent-consume": ["race", "late-joiner"],
};

// The five runs go at once, so each is the others' load.
it.each([
  ["the clean runtime", {}],
  ["a faulty runtime", FAULTY],
])("five runs of %s on a loaded machine give the same verdicts", async (_name, faults) => {
  const flags = Object.keys(faults).flatMap((fault) => ["--fault", fault]);
  const runs = await Promise.all(Array.from({ length: 5 }, () => conform(["reference", "--racers", "4", ...flags])));
  for (const { verdicts } of runs) {
    const failed = Object.entries(verdicts).filter(([, verdict]) => verdict !== "conforms");
    const caught = Object.values(faults).flatMap((ids) => ids.map((id) => [id, "violates"]));
    expect(Object.fromEntries(failed)).toEqual(Object.fromEntries(caught));
  }
});

it("sixteen racers take one answer once", async () => {
  const { probes } = await conform(["reference", "--probe", "race", "--racers", "16"]);
  expect(probes.race).toMatchObject({ verdict: "conforms", summary: "one of 16 racers took the answer" });
});

it("a runtime with no claim fires once for each racer", async () => {
  const { probes } = await conform(["reference", "--fault", "concurrent-consume", "--probe", "race", "--racers", "5"]);
  expect(fired(probes.race.cases[0], "pay")).toEqual({ A: 5 });
});

describe("a weaker setting", () => {
  it("that retries an effect in doubt is a window, which does not fail the run", async () => {
    const { code, probes, profile } = await profiled([
      "reference",
      "--set",
      "inDoubt=retry",
      "--probe",
      "crash-before-record",
    ]);
    expect(probes["crash-before-record"].verdict).toBe("window");
    expect(fired(probes["crash-before-record"].cases[0], "pay")).toEqual({ A: 2 });
    expect(profile.runtime).toEqual({ inDoubt: "retry" });
    expect(code).toBe(0);
  });

  it("with no fencing passes a race, but not a frozen winner", async () => {
    const { verdicts } = await conform(["reference", "--set", "lease=unfenced", "--probe", "race,frozen-winner"]);
    expect(verdicts).toEqual({ race: "conforms", "frozen-winner": "violates" });
  });

  it("with no lease is safe from a frozen winner, but stuck after a crash", async () => {
    const { verdicts, profile } = await profiled([
      "reference",
      "--set",
      "lease=none",
      "--probe",
      "crash-after-record,race,frozen-winner",
    ]);
    expect(verdicts).toEqual({ "crash-after-record": "violates", race: "conforms", "frozen-winner": "conforms" });
    expect(profile.runtime).toEqual({ recovery: "none", claim: "read-path", lease: false });
  });
});
