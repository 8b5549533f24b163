// The kinds of property that a workflow has, whether it is a file of steps or a state machine.

/** Each kind but `LIVE` is about one step. */
export const ABOUT = {
  EO: (id: string) => ({ name: "effect exactly-once", summary: `The effect of ${id} never happens twice.` }),
  APPROVED: (id: string) => ({
    name: "approved first",
    summary: `The effect of ${id} happens only after each approval that it lies behind has had its own answer.`,
  }),
  UNDONE: (id: string) => ({
    name: "undone on failure",
    summary: `When a run that could not finish has ended, the effect of ${id} never happened or was undone afterwards.`,
  }),
  UNDO: (id: string) => ({
    name: "the undo gets through",
    summary: `${id} never fails for good while there is an effect to undo.`,
  }),
  LIVE: () => ({ name: "every branch ends", summary: "Every branch finishes, or is held for an operator." }),
};

export type WorkflowPropertyKind = keyof typeof ABOUT;

/** What starts the id of a hold's witness. A hold is worth knowing of, but it breaks nothing. */
export const HELD = "HELD:";

export function propertyId(kind: WorkflowPropertyKind, step: string): string {
  return `${kind}:${step}`;
}

export function partsOfProperty(id: string): { kind: WorkflowPropertyKind; step: string } {
  const [kind, ...step] = id.split(":");
  return { kind: kind as WorkflowPropertyKind, step: step.join(":") };
}
