import type { Args, Scene } from "./definition.ts";

/** One step of a trace: the action taken, and the state that it led to. */
export interface Step<S = unknown> {
  readonly action: string;
  readonly args: Args;
  readonly state: S;
  /** The model's own sentence for this step. */
  readonly text?: string;
  /** Only a scenario's steps have one. */
  readonly scene?: Scene;
}

/** A run of a model. The initial state is state number 0, and step n leads to state number n. */
export interface Trace<S = unknown> {
  readonly initial: S;
  readonly steps: readonly Step<S>[];
  /** For liveness: the last state equals this state. If it equals the number of steps, the run stays there. */
  readonly loop?: number;
}

/** Every state of a trace, by number. */
export function statesOf<S>(trace: Trace<S>): S[] {
  return [trace.initial, ...trace.steps.map((step) => step.state)];
}

/** Only the fields that a step has. */
export function trimmedStep<S>({ action, args, state, text, scene }: Step<S>): Step<S> {
  return { action, args, state, ...(text !== undefined && { text }), ...(scene && { scene }) };
}
