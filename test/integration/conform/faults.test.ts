import { contract, verify } from "rmc";
import { describe, expect, it } from "vitest";
import { REFERENCE_FAULTS } from "../../../src/tools/conform/reference/faults.ts";
import { conform, profiled, written } from "../../cli/conform/support.ts";
import { rmc } from "../../support/cli.ts";

const PROBES = [
  "resume",
  "crash-after-record",
  "crash-before-record",
  "crash-resend-input",
  "crash-while-parked",
  "crash-sweep",
  "fork",
  "invalid-state",
  "stray-resume",
  "race",
  "late-joiner",
  "frozen-winner",
  "recovery-repeat",
];

/** For each fault of the contract model, the probe that must catch it and a finding that it must make. */
const CAUGHT_BY = {
  "replay-on-crash": ["crash-after-record", "repeated:pay"],
  "prefix-replay": ["crash-resend-input", "repeated:quote"],
  "nondeterministic-recovery": ["recovery-repeat", "diverged"],
  "fork-ignored": ["fork", "wrong-answer"],
  "invalid-persist": ["invalid-state", "invalid-stored"],
  "double-consume": ["stray-resume", "repeated:pay"],
  "regate-on-recovery": ["recovery-repeat", "diverged"],
  "state-rebuild": ["crash-after-record", "reentered:quote"],
  "redeliver-effect": ["crash-after-record", "repeated:quote"],
  "concurrent-consume": ["race", "repeated:pay"],
  "concurrent-consume-deduped": ["race", "consumed-twice"],
  "volatile-interrupt": ["crash-while-parked", "stuck"],
  "no-recovery": ["crash-after-record", "stuck"],
};

describe("the clean runtime", () => {
  it("conforms on every probe, and has its settings measured", async () => {
    const { code, report, probes, profile } = await profiled(["reference"]);
    expect(report.probes.map(({ id, verdict }) => [id, verdict])).toEqual(PROBES.map((id) => [id, "conforms"]));
    expect(report).toMatchObject({ schema: 1, framework: "reference", versions: { rmc: expect.any(String) } });
    expect(code).toBe(0);

    const kills = probes["crash-sweep"].cases.filter(({ timeline }) => timeline.some(({ kind }) => kind === "killed"));
    const places = (op, names) => names.split(" ").map((name) => `${op}@${name}`);
    expect(kills.map(({ id }) => id)).toEqual([
      ...places("start", "ready quote:enter quote:firing quote:fired quote:recorded pay:enter result"),
      ...places("resume", "ready pay:enter pay:answered pay:firing pay:fired pay:recorded"),
      ...places("resume", "notify:enter notify:firing notify:fired notify:recorded result"),
    ]);
    const resolutions = (id) => kills.find((each) => each.id === id).timeline.filter(({ op }) => op === "resolve");
    expect(resolutions("resume@pay:firing")[0].detail).toBe("pay as not fired");
    expect(resolutions("resume@pay:fired")[0].detail).toBe("pay as fired");

    expect(profile).toEqual({
      schema: 1,
      kind: "rmc-runtime-profile",
      framework: "reference",
      versions: report.versions,
      store: report.store,
      settings: report.settings,
      runtime: {
        durability: "sync",
        recovery: "continue",
        reenters: true,
        claim: "read-path",
        lease: true,
        inDoubt: "hold",
      },
    });
  });
});

describe("a planted fault", () => {
  it("exists for each fault of the contract model", () => {
    expect([...REFERENCE_FAULTS].sort()).toEqual(Object.keys(contract.faults).sort());
    expect([...REFERENCE_FAULTS].sort()).toEqual(Object.keys(CAUGHT_BY).sort());
  });

  it.each(Object.entries(CAUGHT_BY))("%s is caught and named", async (fault, [id, finding]) => {
    const { code, probes } = await conform(["reference", "--fault", fault, "--probe", id]);
    const command = `rmc conform reference --fault ${fault} --probe ${id}`;
    expect(probes[id]).toMatchObject({ verdict: "violates", fault, command });
    expect(probes[id].cases.flatMap(({ findings }) => findings.map(({ code }) => code))).toContain(finding);
    expect(code).toBe(1);
  });

  it("is told as a story", async () => {
    const { stdout } = await rmc(["conform", "reference", "--fault", "fork-ignored", "--probe", "fork"]);
    expect(stdout).toContain(
      [
        "    process 1  start     fires quote → parked",
        "    process 2  resume A  fires pay A → fires notify A → done",
        "    process 3  fork B    fires pay A → fires notify A → done",
        "  ledger  quote ×1, pay A ×2, notify A ×2",
      ].join("\n"),
    );
    expect(stdout).toContain("model   rmc explore --fault fork-ignored");
    expect(stdout).toContain("again   rmc conform reference --fault fork-ignored --probe fork");
  });
});

it("a violation that no setting expresses goes from the profile into the verifier's doubts", async () => {
  const { profile } = await profiled(["reference", "--fault", "double-consume", "--probe", "stray-resume"]);
  const { doubts } = await verify({ steps: [{ id: "pay" }] }, { runtime: written(JSON.stringify(profile)) });
  expect(doubts).toEqual([expect.stringMatching(/fails the probe stray-resume.*pay fired/)]);
});
