// What a pass takes for granted of keys and undos, however the workflow is described.
import { canRunTwice, hasStableKey, type Workflow } from "../../../models/workflow/workflow.ts";
import { aboutSteps, byDuration } from "./names.ts";

export function keyBounds(workflow: Workflow): string[] {
  return aboutSteps(workflow.steps, hasStableKey, (names, keyed) => {
    const isShared = canRunTwice(workflow) && keyed.every(({ key }) => key === "stable");
    const lives = byDuration(keyed, ({ keyTtl }) => keyTtl);
    const kept = lives === "" ? "for good" : `for its keyTtl (${lives})`;
    const same = `the same on every attempt${isShared ? " and in every run" : ""}`;
    return `${keyed.length > 1 ? "Each" : "The"} key of ${names} is assumed to be ${same}, and to be remembered ${kept}.`;
  });
}

export function undoBounds({ steps }: Workflow): string[] {
  return [
    ...aboutSteps(
      steps,
      ({ undoes }) => undoes,
      (names) => `An undo (${names}) is assumed to take back all that has landed, and to do no harm if nothing has.`,
    ),
    ...aboutSteps(
      steps,
      ({ undoes }) => undoes,
      () => "A run counts as finished if it ends where a run with no error and no undo would.",
    ),
    ...aboutSteps(
      steps,
      ({ tombstone }) => tombstone,
      (names) => `After ${names}, the receiver is assumed to drop a late attempt at what was undone.`,
    ),
    ...aboutSteps(
      steps,
      ({ unapproved }) => unapproved,
      (names) => `${names} may fire without the approvals that come before.`,
    ),
  ];
}
