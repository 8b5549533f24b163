// What the report needs to know of each way to describe a workflow: a list of steps, or a state machine.
import type { Workflow, WorkflowStep } from "../../../models/workflow/workflow.ts";
import type { Checkable, FamilyInfo } from "../../model/family.ts";
import type { PropertyReport } from "../../results/reports.ts";

interface FamilyOptions {
  /** Also look for a run in which a step is held for an operator. */
  readonly findHolds?: boolean;
  /** Leave out orders of events that change no verdict. */
  readonly isLean?: boolean;
}

export interface Dialect {
  family(workflow: Workflow, options?: FamilyOptions): Checkable & FamilyInfo;
  /** What a pass covers and assumes. */
  bounds(workflow: Workflow): string[];
  /** What the user asked for in vain. They did not write the `measured` settings. */
  warnings(workflow: Workflow, measured: readonly string[]): string[];
  /** What a step's settings rest on, where rmc guessed them. */
  origins(workflow: Workflow): ReadonlyMap<string, string>;
  /** Explains the counterexamples of one workflow. */
  causes(workflow: Workflow): (property: PropertyReport) => RootCause;
  /** A trace as lines. The steps in `focus` are told action by action. */
  story(workflow: Workflow, trace: NonNullable<PropertyReport["trace"]>, focus: readonly string[]): Line[];
}

export type CauseKind =
  // An effect fires twice.
  | "retry"
  | "retry-loop"
  | "retry-around"
  | "crash"
  | "freeze"
  | "race"
  | "reentry"
  | "second-start"
  | "express"
  | "key-lapses"
  | "key-changes"
  // An effect fires unapproved.
  | "stale-answer"
  | "shared-answer"
  | "refusal-leads-on"
  | "error-leads-on"
  // An effect is not undone.
  | "own-failure"
  | "other-failure"
  | "lands-after-undo"
  | "undo-fails"
  // A run does not end.
  | "starved-join"
  | "lost-answer"
  | "stuck-claim"
  | "no-recovery"
  | "endless-loop";

/** The `at` of a cause that is a state machine's own timeout. */
export const WHOLE_EXECUTION = "the whole execution";

/** Why a counterexample comes about. */
export interface RootCause {
  readonly kind: CauseKind;
  /** The steps that the property's violation is about. */
  readonly steps: readonly string[];
  /** The step whose failure or refusal sets it off. A cancel has none. */
  readonly at?: string;
  /** The setting that says where the run goes from there, such as `steps.pay.onError`. */
  readonly route?: string;
  /** The last step that ran after that. */
  readonly last?: WorkflowStep["id"];
  /** Why a repeat may do no harm: rmc cannot see the task's code, or the task writes over what it wrote before. */
  readonly doubt?: "opaque" | "overwrite";
}

export interface Line {
  /** The numbers of the trace's steps that it tells. */
  readonly from: number;
  readonly to: number;
  readonly text: string;
  /** For each worker, what it does meanwhile. A state machine has none. */
  readonly lanes: readonly ("acts" | "fails" | "awake" | "asleep")[];
  /** Between whom it passes, in a sequence diagram. With one party, it is a note. */
  readonly parties: readonly string[];
}
