// The sentences of a counterexample, in the machine's own state names.
import type { WorkflowStep } from "../workflow/workflow.ts";
import { isTimeout, TASK_FAILED, UNNAMED } from "./error-names.ts";
import type { MachineNode } from "./machine.ts";
import type { RunState } from "./state.ts";
import type { Watches } from "./watch.ts";

export function withError(error: string): string {
  return error === TASK_FAILED || error === UNNAMED ? "" : ` with ${error}`;
}

export function sayCall(watches: Watches, before: RunState, after: RunState, task: MachineNode): string {
  if (before.watch === task.id && task.step?.effect !== "none")
    return `${task.id} ${takesEffect(watches, before, after)}`;
  if (watches.of(before).undos.includes(task.id)) return sayUndo(before, task);
  return `${task.id} ${task.step?.approval ? "gets its answer" : "succeeds"}`;
}

export function sayError(
  watches: Watches,
  before: RunState,
  after: RunState,
  task: MachineNode,
  error: string,
  lands: string,
): string {
  const fails = isTimeout(error) ? "times out" : `fails${withError(error)}`;
  if (lands === "never") return `${task.id} ${fails}`;
  if (lands === "later") return `${task.id} ${fails}, but its work goes on`;
  const effect = before.watch === task.id ? `${task.id} ${takesEffect(watches, before, after)}` : sayUndo(before, task);
  return `${effect}, but then ${fails}`;
}

export function sayLate(watches: Watches, before: RunState, after: RunState): string {
  return `the earlier attempt at ${before.watch} ${takesEffect(watches, before, after)}`;
}

export function sayAbandoned({ watch }: RunState, abandons: boolean): string {
  return abandons ? `; an attempt at ${watch} is under way, and goes on` : "";
}

export function sayUsedUp(id: string, retries: number): string {
  return retries === 0 ? "" : `${id} fails on every retry too; `;
}

function sayUndo(before: RunState, { id }: MachineNode): string {
  return before.effect.standing ? `${id} undoes ${before.watch}` : `${id} finds nothing of ${before.watch} to undo`;
}

function takesEffect(watches: Watches, before: RunState, { effect }: RunState): string {
  const { effect: kind, key } = watches.of(before).node.step as WorkflowStep;
  if (effect.news === null) return "is sent again, and the receiver drops the repeat";
  if (effect.news === "landed") return "takes effect";
  if (kind !== "keyed") return "takes effect again";
  return `takes effect again, ${key === "stable" ? "as the receiver has forgotten its token" : "with a new token"}`;
}
