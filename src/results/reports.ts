import type { Args, PropertyKind, ScenarioSummary } from "../model/definition.ts";
import type { Params } from "../model/family.ts";
import type { Trace } from "../model/trace.ts";

export type Verdict = "holds" | "violated" | "inconclusive";

/** Why a search ended early. */
export type StopReason = "bail" | "max-states" | "max-depth" | "max-time" | "max-memory" | "interrupted" | "bound";

export interface PropertyReport<S = unknown, P extends string = string> {
  readonly id: P;
  readonly kind: PropertyKind;
  readonly name?: string;
  readonly verdict: Verdict;
  /** For a property with `each`: the values for which it is violated, or which the witness is for. */
  readonly args?: Args;
  /** What is wrong at the end of the counterexample. */
  readonly explanation?: string;
  /** A shortest counterexample, or for a `reachable` property that holds, a shortest witness. */
  readonly trace?: Trace<S>;
  /** For a liveness counterexample: why its loop is fair, or why the run may stop. */
  readonly fairness?: readonly string[];
  /** A `leadsTo` whose premise never occurs. */
  readonly vacuous?: true;
  /** A liveness property that holds only because fairness forces each of these outcomes of one action. */
  readonly forced?: readonly string[];
  /** A `deadlockFree` that would fail but for `steps` that change nothing, in the state that `after` leads to. */
  readonly idle?: { readonly after: readonly string[]; readonly steps: readonly string[] };
}

/** What every report on one model has. `kind` tells them apart. */
export interface ReportHeader<K extends string> {
  readonly schema: 1;
  readonly kind: K;
  readonly model: string;
  readonly params: Params;
  readonly faults: readonly string[];
}

/** The result of a search. It holds no timing, so it is the same on every run and for any number of workers. */
export interface Report<S = unknown, P extends string = string> extends ReportHeader<"search" | "workflow"> {
  readonly verdict: Verdict;
  /** Whether every state was visited and every property decided. */
  readonly complete: boolean;
  readonly stoppedBy?: StopReason;
  /** Distinct states. */
  readonly states: number;
  /** Enabled bindings, summed over all states. */
  readonly transitions: number;
  /** Steps to the farthest state. */
  readonly depth: number;
  /** When states are told apart by fingerprints: the chance that any two were mistaken for one. */
  readonly collisionOdds?: number;
  /** The model has a constraint, so nothing is known of the states beyond it. */
  readonly constrained?: true;
  /** The `t.symmetric` values. States count once for all their renamings, unless a property needed them all. */
  readonly symmetry?: { readonly values: readonly (readonly string[])[]; readonly unusedFor?: string };
  /** Only for a scenario. If it has `cuts`, the search was stopped by a `bound`. */
  readonly scenario?: ScenarioSummary;
  readonly properties: readonly PropertyReport<S, P>[];
  /** For each action, how many transitions it made. */
  readonly coverage: Readonly<Record<string, number>>;
  /** Reasons why the verdict, though true, may say less than it seems to. */
  readonly warnings: readonly string[];
}

/** The result of random walks. They can find a violation, but never show that a property holds. */
export interface SimulationReport<S = unknown, P extends string = string>
  extends ReportHeader<"simulation">,
    Pick<Report<S, P>, "properties" | "coverage" | "warnings"> {
  readonly verdict: "violated" | "inconclusive";
  readonly complete: false;
  readonly seed: number;
  readonly walks: number;
  /** Steps in all the walks together. */
  readonly steps: number;
  /** Steps in the longest walk. */
  readonly depth: number;
}

interface Divergence<S = unknown> {
  /** The model's run. The implementation agreed with it until the last state. */
  readonly trace: Trace<S>;
  readonly reason: string;
  /** Whether every shorter trace was tried. */
  readonly shortest: boolean;
  /** Whether it happened again when the trace was run once more. Missing if a limit came first. */
  readonly repeatable?: boolean;
}

export interface ImplementationReport<S = unknown> extends ReportHeader<"implementation"> {
  /** `holds` if the implementation agreed with the model on every transition. */
  readonly verdict: Verdict;
  readonly states: number;
  readonly transitions: number;
  /** The covering traces that were run, and the steps in them. */
  readonly traces: number;
  readonly steps: number;
  readonly divergence?: Divergence<S>;
  readonly stoppedBy?: "max-time" | "interrupted";
  /** The call to the driver that had not returned when the test was stopped, and the model's run up to it. */
  readonly pending?: { readonly call: string; readonly trace: Trace<S> };
  readonly warnings: readonly string[];
}

export interface LogReport<S = unknown> extends ReportHeader<"log"> {
  /** `holds` if the log is a behaviour of the model. */
  readonly verdict: "holds" | "violated";
  /** Entries that fitted. */
  readonly entries: number;
  /** A run of the model that explains them. */
  readonly trace: Trace<S>;
  /** The first line that does not fit, counted from 1. */
  readonly mismatch?: { readonly line: number; readonly reason: string };
}

export interface Obligation {
  readonly id: "initial" | "preserved" | "sufficient";
  /** Only a proof can be `inconclusive`. */
  readonly verdict: Verdict;
  /** Why the solver did not decide it, unless it was stopped. */
  readonly reason?: string;
  /** In a proof: the parameters of the model that the trace belongs to. */
  readonly params?: Params;
  /** The clause or the property that is false at the end of the trace. */
  readonly broken?: string;
  /** It starts from a state that satisfies the invariant, which a run need not be able to reach. */
  readonly trace?: Trace;
}

export interface InductionReport extends ReportHeader<"induction"> {
  readonly verdict: "holds" | "violated";
  /** Always true: this checks the given bounds, and proves nothing beyond them. */
  readonly bounded: true;
  /** States that satisfy the invariant, and the steps from them. */
  readonly states: number;
  readonly transitions: number;
  readonly obligations: readonly Obligation[];
  readonly warnings: readonly string[];
}

/** An induction for all sizes. Its `params` are empty. */
export interface ProofReport extends ReportHeader<"induction"> {
  readonly verdict: Verdict;
  readonly bounded: false;
  readonly obligations: readonly Obligation[];
  readonly stoppedBy?: "max-time" | "interrupted";
  readonly warnings: readonly string[];
}

/** Any report that the library gives. A workflow's is a search's with more fields. */
export type AnyReport = Report | SimulationReport | ImplementationReport | LogReport;

/** Version 1 of a stored report may lack `warnings`, and `kind`, which its fields then show. */
export function upgradedReport(stored: object): AnyReport {
  const kinds = Object.entries({ entries: "log", seed: "simulation", traces: "implementation", workflow: "workflow" });
  return {
    kind: kinds.find(([field]) => field in stored)?.[1] ?? "search",
    warnings: [],
    ...stored,
  } as object as AnyReport;
}

/** A search under way. */
export interface Progress {
  readonly phase: "search" | "audit" | "traces" | "liveness";
  readonly states: number;
  readonly depth: number;
  readonly milliseconds: number;
  /** For a scenario, how often its processes' functions have been called. */
  readonly runs?: number;
  /** Threads at work, the calling one included. */
  readonly threads: number;
  /** The invariants found broken so far, with the steps in their shortest counterexamples. */
  readonly violations: readonly { readonly id: string; readonly steps: number }[];
  /** While a counterexample is being replayed: how far that has got. */
  readonly trace?: { readonly step: number; readonly steps: number };
}
