import PQueue from "p-queue";
import { Unsupported } from "./call.ts";
import { AdapterFailure } from "./child.ts";
import { describeAdapter, withDefaults } from "./describe.ts";
import { summarize, verdictOn } from "./judge.ts";
import type { Case, Played, Probe } from "./probes/probe.ts";
import type { MeasuredRuntime } from "./profile.ts";
import type { Description } from "./protocol.ts";
import { type CaseReport, type ConformReport, gravest, type ProbeJudgement, type ProbeReport } from "./report.ts";
import { type Rig, Sandbox } from "./sandbox.ts";
import { Trial } from "./trial.ts";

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
  let breakdown: ProbeJudgement | null = null;
  try {
    description = await describeAdapter(given);
  } catch (error) {
    breakdown = judgeThrown(error);
  }
  const rig = { ...given, settings: withDefaults(given.settings, description) };
  const session = new Session(rig, plan, description);

  // An adapter that cannot do a plain resume would only fail, or hang, twelve more times.
  const [first, ...rest] = plan.probes;
  const opening = first.id === "resume" ? [await session.probe(first, breakdown)] : [];
  if (opening[0]?.report.verdict === "error") {
    breakdown ??= { verdict: "error", summary: "not run, because the resume probe ended in an error" };
  }
  const others = await Promise.all(
    (opening.length > 0 ? rest : plan.probes).map((each) => session.probe(each, breakdown)),
  );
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

class Session {
  readonly #rig: Rig;
  readonly #plan: ProbeRun;
  readonly #description: Description;
  readonly #slots: PQueue;

  constructor(rig: Rig, plan: ProbeRun, description: Description) {
    this.#rig = rig;
    this.#plan = plan;
    this.#description = description;
    this.#slots = new PQueue({ concurrency: plan.jobs });
  }

  async probe(probe: Probe, breakdown: ProbeJudgement | null): Promise<Finished> {
    const { unsupported = {}, namedForks = false, storage } = this.#description;
    const reason = unsupported[probe.id];
    const skipped: ProbeJudgement | null = breakdown ?? (reason ? { verdict: "unsupported", summary: reason } : null);
    const stage = { racers: this.#plan.racers, namedForks, play: (each: Case) => this.#play(probe, each) };
    const played = skipped ? [] : await probe.run(stage);

    const cases = played.map(({ report }) => report);
    const { verdict, summary, documented, stderr } = skipped ?? gravest(cases);
    const fault = cases.find((each) => each.verdict === verdict && each.fault)?.fault;
    const adapterStorage = storage === "adapter" && probe.testsStorage;
    const { id, property } = probe;
    const command = this.#plan.command(id);
    const report = { id, property, verdict, summary, fault, documented, stderr, adapterStorage, command, cases };
    this.#plan.onProbe();
    return { probe, played, report };
  }

  #play(probe: Probe, each: Case): Promise<Played> {
    const play = async (sandbox: Sandbox): Promise<Played> => {
      const trial = new Trial(sandbox, await sandbox.createStore(), this.#description, this.#slots);
      const judgement = await each.play(trial).then((summary) => this.#judge(probe, each, trial, summary), judgeThrown);
      const { findings, timeline, ledger } = trial;
      const report: CaseReport = { id: each.id, ...judgement, findings, timeline, ledger };
      const has: Played["has"] = (code) => findings.some((finding) => finding.code === code && !finding.window);
      if (["violates", "documented"].includes(report.verdict)) report.fault = probe.explain?.({ report, trial, has });
      return { report, trial, has };
    };
    return this.#slots.add(() => Sandbox.use(this.#rig, play));
  }

  #judge(probe: Probe, each: Case, { findings }: Trial, summary: string): ProbeJudgement {
    const citations = (this.#description.documented ?? []).filter(
      (citation) => citation.probes.includes(probe.id) && (citation.case ?? each.id) === each.id,
    );
    return { ...verdictOn(findings, citations), summary: summarize(findings) || summary };
  }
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
