import PQueue from "p-queue";
import { Unsupported } from "./call.ts";
import { AdapterFailure } from "./child.ts";
import { describeAdapter } from "./describe.ts";
import { summarize, verdictOn } from "./judge.ts";
import type { Case, Played, Probe } from "./probes/probe.ts";
import type { MeasuredRuntime } from "./profile.ts";
import type { Description } from "./protocol.ts";
import { type CaseReport, type ConformReport, gravest, type ProbeJudgement, type ProbeReport } from "./report.ts";
import { type Rig, withSandbox } from "./sandbox.ts";
import { type Testbed, Trial } from "./trial.ts";

export interface ProbeRun {
  /** The adapter's name, for a report on one that cannot describe itself. */
  name: string;
  probes: readonly Probe[];
  racers: number;
  jobs: number;
  /** The command that runs this adapter in this configuration, with one probe or with all of them. */
  command(probe?: string): string;
  /** Called as each probe ends. */
  onProbe(): void;
}

interface Finished {
  probe: Probe;
  played: Played[];
  report: ProbeReport;
}

/** Runs the probes. Throws only for the user's mistakes and for an abort: an adapter's failure is a verdict. */
export async function conform(
  given: Rig,
  plan: ProbeRun,
): Promise<{ report: ConformReport; measured: MeasuredRuntime }> {
  let description: Description = { framework: plan.name, versions: {}, store: "unknown", storage: "framework" };
  let breakdown: ProbeJudgement | undefined;
  try {
    description = await describeAdapter(given);
  } catch (error) {
    breakdown = judgeThrown(error);
  }
  const defaults = Object.entries(description.settings ?? {}).map(([name, choices]) => [name, choices[0]]);
  const rig = { ...given, settings: { ...Object.fromEntries(defaults), ...given.settings } };
  const testbed = { rig, description, slots: new PQueue({ concurrency: plan.jobs }) };
  const run = (probe: Probe): Promise<Finished> => runProbe(probe, plan, testbed, breakdown);

  // An adapter that cannot do a plain resume would only fail, or hang, twelve more times.
  const [first, ...rest] = plan.probes;
  const opening = first.id === "resume" ? [await run(first)] : [];
  if (opening[0]?.report.verdict === "error") {
    breakdown ??= { verdict: "error", summary: "not run, because the resume probe ended in an error" };
  }
  const others = await Promise.all((opening.length > 0 ? rest : plan.probes).map(run));
  rig.signal.throwIfAborted();

  const finished = [...opening, ...others];
  const { framework, versions, store, notes = [] } = description;
  const { settings, faults } = rig;
  const about = { framework, versions, store, settings, faults, racers: plan.racers, command: plan.command(), notes };
  return {
    report: { schema: 1, kind: "conformance", ...about, probes: finished.map(({ report }) => report) },
    measured: measure(finished),
  };
}

async function runProbe(probe: Probe, plan: ProbeRun, testbed: Testbed, breakdown?: ProbeJudgement): Promise<Finished> {
  const { id, property, testsStorage = true } = probe;
  const { unsupported = {}, namedForks = false, storage } = testbed.description;
  const reason = unsupported[id];
  const skipped: ProbeJudgement | null = breakdown ?? (reason ? { verdict: "unsupported", summary: reason } : null);
  const play = (each: Case) => testbed.slots.add(() => playCase(probe, each, testbed));
  const played = skipped ? [] : await probe.run({ racers: plan.racers, namedForks, play });

  const cases = played.map(({ report }) => report);
  const { verdict, summary, documented, stderr } = skipped ?? gravest(cases);
  const fault = cases.find((each) => each.verdict === verdict && each.fault)?.fault;
  const adapterStorage = storage === "adapter" && testsStorage;
  const command = plan.command(id);
  const report = { id, property, verdict, summary, fault, documented, stderr, adapterStorage, command, cases };
  plan.onProbe();
  return { probe, played, report };
}

function playCase(probe: Probe, each: Case, testbed: Testbed): Promise<Played> {
  const citations = (testbed.description.documented ?? []).filter(
    (citation) => citation.probes.includes(probe.id) && (citation.case ?? each.id) === each.id,
  );
  return withSandbox(testbed.rig, async (sandbox) => {
    const trial = new Trial(testbed, sandbox, await sandbox.createStore());
    const { findings, timeline, ledger } = trial;
    const judge = (summary: string) => ({ ...verdictOn(findings, citations), summary: summarize(findings) || summary });
    const judgement = await each.play(trial).then(judge, judgeThrown);
    const report: CaseReport = { id: each.id, ...judgement, findings, timeline, ledger };
    const has: Played["has"] = (code) => findings.some((finding) => finding.code === code && !finding.window);
    if (["violates", "documented"].includes(report.verdict)) report.fault = probe.explain?.({ report, trial, has });
    return { report, trial, has };
  });
}

/** The settings that the probes show. What rests on the adapter's storage says nothing of the framework. */
function measure(finished: readonly Finished[]): MeasuredRuntime {
  const runtime: MeasuredRuntime = {};
  for (const { probe, played, report } of finished) {
    if (report.adapterStorage || report.verdict === "error" || report.verdict === "unsupported") continue;
    Object.assign(runtime, probe.measure?.(played, runtime));
  }
  return runtime;
}

function judgeThrown(error: unknown): ProbeJudgement {
  if (error instanceof Unsupported) return { verdict: "unsupported", summary: error.message };
  if (error instanceof AdapterFailure) return { verdict: "error", summary: error.message, stderr: error.stderr };
  throw error;
}
