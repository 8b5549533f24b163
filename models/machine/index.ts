// The model of a state machine in Amazon's States Language, as Step Functions runs it.
import { type Family, family } from "../../src/model/index.ts";
import { ABOUT, propertyId } from "../workflow/property-kinds.ts";
import { undoneBy, type Workflow } from "../workflow/workflow.ts";
import { handlingMoves } from "./handling.ts";
import { lastingErrors, StateMachine } from "./machine.ts";
import { scopeMoves } from "./scopes.ts";
import { emptyMachine, hasFailedUndo, type MachineModel, type MachineState, type RunState } from "./state.ts";
import { stateMoves } from "./states.ts";
import { type TaskWatch, Watches } from "./watch.ts";

export type MachineFamily = Family<MachineState, string, Record<never, never>, never, never>;

/** `workflow` has `from`. */
export function machineFamily(workflow: Workflow): MachineFamily {
  return family({
    name: workflow.name,
    summary: "a state machine under errors, timeouts and retries",
    source: { url: "rmc:machine", args: [workflow] },
    build() {
      const watches = new Watches(new StateMachine(workflow));
      const moves = [...stateMoves(watches), ...handlingMoves(watches), ...scopeMoves(watches)];
      const run = moves.reduce((model, add) => add(model), emptyMachine(watches));
      const watched = watches.all.filter(({ node: { step } }) => step && step.effect !== "none");
      return watched.reduce(withProperties, run).eventuallyAlways("LIVE", (s) => s.threads[0].at === null, {
        ...ABOUT.LIVE(),
        summary: "Every execution ends.",
        explain: (s) => `the execution never gets past ${s.threads.findLast(({ at }) => at !== null)?.at}`,
      });
    },
  });
}

function withProperties(run: MachineModel, { node, undos, required, optional }: TaskWatch): MachineModel {
  const { id, step } = node;
  const unanswered = (s: RunState): string | undefined =>
    required.find((gate) => s.answers[gate] !== "yes") ?? optional.find((gate) => s.answers[gate] === "no");
  const isLeft = (s: RunState): boolean => s.threads[0].at === null && s.effect.standing && !s.effect.late;

  let model: MachineModel = run.invariant(propertyId("EO", id), (s) => s.effect.news !== "repeated" || s.watch !== id, {
    ...ABOUT.EO(id),
    explain: () => `${id} takes effect twice`,
  });
  if (required.length + optional.length > 0) {
    model = model.invariant(
      propertyId("APPROVED", id),
      (s) => s.effect.news === null || s.effect.wasLate || s.watch !== id || !unanswered(s),
      {
        ...ABOUT.APPROVED(id),
        explain: (s) => `${id} takes effect though ${unanswered(s)} has had no yes`,
      },
    );
  }
  if (undos.length > 0) {
    model = model.invariant(
      propertyId("UNDONE", id),
      (s) => s.watch !== id || !s.unfinished || !isLeft(s) || hasFailedUndo(s),
      {
        ...ABOUT.UNDONE(id),
        explain: () =>
          `${node.scope.owner ? "the run, or its branch or item," : "the run"} has failed, and ${id} is not undone`,
      },
    );
  }
  if (step?.undoes && lastingErrors(node).length > 0) {
    // A run that finishes may keep its other effects, but not one that it tried to undo.
    const isOwed = (s: RunState): boolean => s.unfinished || undoneBy(step).includes(s.watch);
    model = model.invariant(propertyId("UNDO", id), (s) => !s.failedUndos[id] || !isLeft(s) || !isOwed(s), {
      ...ABOUT.UNDO(id),
      explain: (s) => `${id} fails for good, and ${s.watch} is not undone`,
    });
  }
  return model;
}
