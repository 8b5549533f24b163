// What is checked of a step's fields, whether the order comes from the steps themselves or from a state machine.
import { FOREVER } from "../../../models/workflow/duration.ts";
import {
  canErr,
  canFail,
  undoneBy,
  type WorkflowRuntime,
  type WorkflowStep,
  waitOf,
} from "../../../models/workflow/workflow.ts";
import { unknownChoice } from "../../base/errors.ts";
import { type FieldPath, type Locate, type Problem, refusal } from "./problems.ts";
import { given } from "./values.ts";

/** A file's content as the schema reads it, with no default filled in. */
export interface Written {
  readonly steps: readonly Partial<WorkflowStep>[];
  readonly onCancel: string | undefined;
  readonly runtime: Partial<WorkflowRuntime>;
}

export type Refuse = (message: string, ...path: PropertyKey[]) => void;

/** Runs `check` on each step, and throws one error for all that it refuses. */
export function checkEach<S>(
  steps: readonly S[],
  locate: Locate,
  check: (step: S, refuse: Refuse, index: number) => void,
  pathOf: (step: S, index: number) => FieldPath = (_, index) => ["steps", index],
): void {
  const problems: Problem[] = [];
  steps.forEach((step, index) => {
    check(step, (message, ...path) => problems.push({ path: [...pathOf(step, index), ...path], message }), index);
  });
  if (problems.length > 0) throw refusal(problems, locate);
}

/** The ids of the steps, each given once. */
export function idsIn({ steps }: Written, locate: Locate): string[] {
  const ids = steps.map(({ id }) => id);
  checkEach(ids, locate, (id, refuse, index) => {
    const first = ids.indexOf(id);
    if (id === undefined) refuse("This step needs an id.");
    else if (first < index)
      refuse(`The id "${id}" is a duplicate; its first use is at ${locate(["steps", first, "id"])}.`, "id");
  });
  return ids as string[];
}

export function withDefaults({ id, ...fields }: Partial<WorkflowStep>): WorkflowStep {
  const defaults = {
    needs: [],
    effect: "plain",
    key: "stable",
    keyTtl: FOREVER,
    approval: false,
    fires: "after-approval",
  } as const;
  return { id: id as string, ...defaults, ...given(fields) };
}

/** Refuses fields that contradict each other, or that could have no effect. */
export function checkFields(step: WorkflowStep, all: readonly WorkflowStep[], refuse: Refuse): void {
  const { id, effect, key, keyTtl, approval, fires, undoes, tombstone, retry, retryDelay } = step;
  const keyFields = { key: key !== "stable", keyTtl: keyTtl !== FOREVER };
  for (const [field, isGiven] of Object.entries(keyFields)) {
    if (!isGiven || effect === "keyed") continue;
    refuse(`"${id}" has a ${field}, but its effect is ${effect}. Write effect: keyed, or remove ${field}.`, field);
  }
  const lacks = (field: string, other: string, example: string): void =>
    refuse(`"${id}" has ${field}, but no ${other}. Write ${example}, or remove ${field}.`, field);
  if (fires === "before-approval" && !approval) {
    refuse(`"${id}" fires before-approval, but has no approval. Write approval: true, or remove fires.`, "fires");
  }
  if (step.onTimeout && !step.timeout) {
    lacks(
      "onTimeout",
      "timeout",
      approval ? "both under approval for the wait, or timeout: 30s for the attempt" : "timeout: 30s",
    );
  }
  if (waitOf(step).onTimeout && !waitOf(step).timeout) lacks("onTimeout", "timeout", "timeout: 3d under approval");
  if (retryDelay && retry === undefined) lacks("retryDelay", "retry", "retry: 3");
  if (tombstone && !undoes) lacks("tombstone", "undoes", "undoes: STEP");
  if ((step.onError || retry !== undefined) && !canFail(step) && !canErr(step)) {
    refuse(
      `"${id}" has errors: none and no timeout, so it cannot fail. Remove errors, or retry and onError.`,
      "errors",
    );
  }
  if (undoes && effect === "none") refuse(`"${id}" undoes a step, so it has an effect. Remove effect: none.`, "effect");
  for (const target of undoneBy(step)) {
    const undone = all.find((other) => other.id === target);
    const others = all.map((other) => other.id).filter((other) => other !== id);
    if (target === id) refuse(`"${id}" cannot undo itself. Name the step that it compensates.`, "undoes");
    else if (!undone) refuse(`"${id}" undoes nothing. ${unknownChoice("step", target, others).message}`, "undoes");
    else if (undone.effect === "none") refuse(`"${id}" undoes nothing: "${target}" has effect: none.`, "undoes");
  }
}
