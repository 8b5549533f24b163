// How a run moves from state to state, and what that does to the watched effect.
import { hasLapsingKey, hasStableKey, type WorkflowStep } from "../workflow/workflow.ts";
import type { MachineNode, Scope } from "./machine.ts";
import { type MachineState, type RunState, threadAt } from "./state.ts";
import type { Watches } from "./watch.ts";

export function isAt(s: RunState, { id, scope }: MachineNode): boolean {
  return s.threads[scope.index].at === id && s.threads[scope.index].error === null;
}

/** Whether a task's effect is the watched one, or undoes it. */
export function isFelt(watches: Watches, s: RunState, { id, step }: MachineNode): boolean {
  return step?.effect !== "none" && (s.watch === id || watches.of(s).undos.includes(id));
}

/** A task's effect reaches its receiver. */
export function land(watches: Watches, s: MachineState, node: MachineNode): void {
  if (!isFelt(watches, s, node)) return;
  const { effect } = s;
  const watched = watches.of(s).node.step as WorkflowStep;
  if (s.watch !== node.id) {
    effect.standing = false;
    effect.sent &&= hasStableKey(watched);
    if (node.step?.tombstone) effect.late = false;
  } else if (!effect.sent || !hasStableKey(watched) || effect.keyLost) {
    Object.assign(effect, { news: effect.sent ? "repeated" : "landed", sent: true, keyLost: false });
  }
  // A key that is said to drop repeats may be only an overwrite, which brings back what was undone.
  if (s.watch === node.id) effect.standing = watches.of(s).undos.length > 0;
}

/** Any time may pass. With `isNewRun`, a key that is made from the execution's name changes too. */
export function passAnyTime(watches: Watches, s: MachineState, isNewRun = false): void {
  const { step } = watches.of(s).node;
  if (step && s.effect.sent && (hasLapsingKey(step) || (isNewRun && step.key === "per-run"))) s.effect.keyLost = true;
}

export function enterState(s: MachineState, { index }: Scope, id: string): void {
  s.threads[index] = threadAt(id);
  if (id === s.watch && s.effect.renews)
    Object.assign(s.effect, { sent: false, renews: false, keyLost: false, late: false });
  // Each visit needs an answer of its own.
  if (Object.hasOwn(s.answers, id)) s.answers[id] = null;
}

/** Notes whether a move begins a new visit of the watched task, or of a state around it. */
export function leaveState(watches: Watches, s: MachineState, node: MachineNode, to?: string, isCaught = false): void {
  const line = watches.of(s).line.map((id) => watches.machine.node(id));
  const peer = line.find(({ scope }) => scope === node.scope);
  if (peer === node) s.effect.renews = false;
  if (peer && to !== undefined && watches.paths.renews(node, to, isCaught, peer)) s.effect.renews = true;
}

/** A state has succeeded, and the run goes to `to`, or else ends its scope. */
export function goOn(watches: Watches, s: MachineState, node: MachineNode, to = node.state.Next): void {
  leaveState(watches, s, node, to);
  if (to === undefined) s.threads[node.scope.index] = threadAt(null);
  else enterState(s, node.scope, to);
  if (to === undefined && !watches.paths.isFinish(node)) giveUpScope(watches, s, node.scope);
}

/** A scope has ended without doing its job. That is the watched task's concern only if it lies in that scope. */
export function giveUpScope(watches: Watches, s: MachineState, { owner }: Scope): void {
  const { line, undos } = watches.of(s);
  const isWithin = line.some((id) => watches.machine.node(id).scope.owner === owner);
  if (isWithin && undos.length > 0) s.unfinished = true;
}

/** Whether stopping these scopes can leave an attempt at the watched task on its way. */
export function canAbandon(watches: Watches, s: RunState, owner: string | undefined): boolean {
  const { node, line } = watches.of(s);
  return (
    node.step !== undefined &&
    isFelt(watches, s, node) &&
    isAt(s, node) &&
    (owner === undefined || line.includes(owner))
  );
}

/**
 * Spec, "Parallel State": when a branch fails, all are stopped. Guide, "Parallel", under "Error Handling": a Lambda
 * function or an activity that they have begun runs on.
 */
export function stopScopes(s: MachineState, scopes: readonly Scope[], abandons: boolean): void {
  if (abandons) s.effect.late = true;
  for (const { index, nodes } of scopes) {
    s.threads[index] = threadAt(null);
    for (const { inner } of nodes) stopScopes(s, inner, false);
  }
}

/** A scope that may hold the watched task begins again, so its next visit repeats the last. */
export function runAgain(watches: Watches, s: MachineState, isNewRun: boolean): void {
  s.unfinished = false;
  for (const undo of Object.keys(s.failedUndos)) s.failedUndos[undo] = false;
  s.effect.renews = false;
  passAnyTime(watches, s, isNewRun);
}
