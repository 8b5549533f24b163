// What a trace file holds, whichever format it was in, and what following it through a model gives.
import { RmcError } from "../../base/errors.ts";
import { show } from "../../base/show.ts";
import type { Args, Transition } from "../../model/definition.ts";
import type { Run } from "../../model/run/replay.ts";
import type { SavedTrace } from "./file.ts";

/** What a record says of one step. Whatever it leaves out may be anything. */
export interface RecordedStep {
  /** A name such as `resume`, or a whole label such as `resume(A)`. */
  readonly action?: string;
  readonly args?: Args;
  /** The state after the step. */
  readonly state?: unknown;
}

/** A trace that rmc wrote, in the model's own terms. */
export interface OwnTrace {
  readonly property?: string;
  readonly initial: unknown;
  readonly steps: readonly RecordedStep[];
  readonly loop?: unknown;
}

/** ITF from another tool, in that tool's terms. */
export interface ForeignTrace {
  readonly property?: undefined;
  readonly states: readonly (Omit<RecordedStep, "state"> & { readonly values: Readonly<Record<string, unknown>> })[];
  readonly constants: ReadonlyMap<string, unknown>;
  readonly loop?: unknown;
}

export type RecordedTrace = OwnTrace | ForeignTrace;

/** Another tool's ITF names no model. */
export interface Recording extends Partial<Pick<SavedTrace, "model" | "source" | "params" | "faults">> {
  readonly traces: readonly RecordedTrace[];
  /** Those of the search that a report came from. */
  readonly warnings?: readonly string[];
}

/** A step that the model can take, but perhaps not as the trace meant it. warnings.ts says what `names` are. */
export interface Ambiguity {
  readonly kind: "open" | "unknown-action" | "other-picks" | "stutter";
  readonly step: number;
  readonly names: readonly string[];
}

/** A recorded trace as a run of the model. */
export interface Followed {
  readonly run: Run;
  readonly loop: number | undefined;
  /** For each step, every transition that it may be. */
  readonly choices: readonly (readonly Transition[])[];
  /** How many steps changed nothing and were left out. */
  readonly stutters: number;
  readonly doubts: readonly Ambiguity[];
}

/** Checks the `loop` of a trace whose last state has the number `last`. */
export function loopOf(loop: unknown, last: number): number | undefined {
  if (loop === undefined || (typeof loop === "number" && Number.isInteger(loop) && loop >= 0 && loop <= last))
    return loop;
  throw damaged(`\`loop\` is ${show(loop)}, but must be the number of a state, from 0 to ${last}`);
}

export function damaged(cause: string): RmcError {
  return new RmcError("damaged-trace", `The trace is damaged: ${cause}.`);
}

export function openLoop(loop: number): RmcError {
  return damaged(`its last state does not lead back to state ${loop}, where the loop starts`);
}

export function notInitial(reason: string): RmcError {
  return misfit(`Its first state is not an initial state: ${reason}`);
}

export function notTaken(step: number, reason: string): RmcError {
  return misfit(`Step ${step} cannot be taken: ${reason}`);
}

function misfit(problem: string): RmcError {
  const advice = "The model has changed since the trace was made, or the trace was edited or is another model's.";
  return new RmcError("outdated-trace", `The trace does not fit the model. ${problem}\n${advice}`);
}
