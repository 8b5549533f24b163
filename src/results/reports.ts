import type { PropertyKind } from "../model/definition.ts";
import type { Params } from "../model/family.ts";
import type { Trace } from "../model/trace.ts";

export type Verdict = "holds" | "violated" | "inconclusive";

/** Why a search ended early. */
export type StopReason = "bail" | "max-states" | "max-depth" | "max-time" | "max-memory" | "interrupted";

export interface PropertyReport<S = unknown, P extends string = string> {
  readonly id: P;
  readonly kind: PropertyKind;
  readonly name?: string;
  readonly verdict: Verdict;
  /** What is wrong at the end of the counterexample. */
  readonly explanation?: string;
  /** A shortest counterexample, or for a `reachable` property that holds, a shortest witness. */
  readonly trace?: Trace<S>;
  /** For a liveness counterexample: why its loop is fair, or why the run may stop. */
  readonly fairness?: readonly string[];
  /** A `leadsTo` whose premise never occurs. */
  readonly vacuous?: true;
  /** A `deadlockFree` that would fail but for `steps` that change nothing, in the state that `after` leads to. */
  readonly idle?: { readonly after: readonly string[]; readonly steps: readonly string[] };
}

/** The result of a search. It holds no timing, so it is the same on every run and for any number of workers. */
export interface Report<S = unknown, P extends string = string> {
  readonly schema: 1;
  readonly model: string;
  readonly params: Params;
  readonly faults: readonly string[];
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
  readonly properties: readonly PropertyReport<S, P>[];
  /** For each action, how many transitions it made. */
  readonly coverage: Readonly<Record<string, number>>;
  /** Reasons why the verdict, though true, may say less than it seems to. */
  readonly warnings: readonly string[];
}

/** A search under way. */
export interface Progress {
  readonly phase: "search" | "traces" | "liveness";
  readonly states: number;
  readonly depth: number;
  readonly milliseconds: number;
  /** Threads at work, the calling one included. */
  readonly threads: number;
  /** The invariants found broken so far, with the steps in their shortest counterexamples. */
  readonly violations: readonly { readonly id: string; readonly steps: number }[];
  /** While a counterexample is being replayed: how far that has got. */
  readonly trace?: { readonly step: number; readonly steps: number };
}
