// From a definition in Amazon's States Language, and the steps that correct it, to a workflow.
import { callOf, type NamedState, statesIn } from "../../../../models/machine/definition.ts";
import { FOREVER } from "../../../../models/workflow/duration.ts";
import {
  DEFAULT_RUNTIME,
  END,
  FAIL,
  undoneBy,
  type Workflow,
  type WorkflowStep,
} from "../../../../models/workflow/workflow.ts";
import { unknownChoice } from "../../../base/errors.ts";
import { type FieldPath, type Locate, refusal } from "../problems.ts";
import { MOST_STEPS } from "../schema.ts";
import { given } from "../values.ts";
import { checkEach, checkFields, idsIn, type Refuse, type Written, withDefaults } from "../written.ts";
import { guessesIn } from "./tasks.ts";
import { validateMachine } from "./validate.ts";

/** The fields that say what the definition already does. */
const DECIDED = ["firstOf", "oneOf", "maxVisits", "items", "onTimeout"] as const;

export function readMachine(from: unknown, written: Written, locate: Locate): Omit<Workflow, "name"> {
  const { definition, paths } = validateMachine(from, locate);
  const states = statesIn(definition);
  const guesses = guessesIn(definition, states);
  const refuseAt = (path: FieldPath, message: string): Error => refusal([{ path, message }], locate);
  if (guesses.size > MOST_STEPS)
    throw refuseAt(["from"], `There are ${guesses.size} tasks; the limit is ${MOST_STEPS}.`);
  if (written.onCancel)
    throw refuseAt(["onCancel"], "A state machine has no onCancel: a stopped execution runs nothing more.");

  // A file's names are trimmed and composed, and a state's name may not be.
  const stateNamed = (name: string): string => states.find(({ id }) => id.trim().normalize() === name)?.id ?? name;
  const ids = idsIn(written, locate).map(stateNamed);
  checkEach(ids, locate, (id, refuse) => {
    const type = states.find((named) => named.id === id)?.state.Type;
    if (type === undefined) refuse(unknownChoice("step", id, [...guesses.keys()], { noun: "task" }).message, "id");
    else if (type !== "Task") refuse(`"${id}" is a ${type} state. Only a Task has settings.`, "id");
  });
  const steps = [...guesses].map(([id, { fields }]) =>
    corrected({ ...fields, id }, written.steps[ids.indexOf(id)] ?? {}, stateNamed),
  );
  const pathOf = ({ id }: WorkflowStep): FieldPath =>
    ids.includes(id) ? ["steps", ids.indexOf(id)] : (paths.get(id) as FieldPath);
  const { type = "standard" } = written.runtime;
  const check = (step: WorkflowStep, refuse: Refuse): void => {
    const task = states.find(({ id }) => id === step.id) as NamedState;
    checkFields({ ...step, retry: step.retry ?? (step.retryDelay ? 0 : undefined) }, steps, refuse);
    checkCorrection(step, task, states, refuse);
    // Guide, "Standard vs. Express Workflows".
    const { pattern } = callOf(task.state);
    if (type === "express" && pattern) refuse(`"${step.id}" uses .${pattern}, which an Express workflow cannot.`);
  };
  checkEach(steps, locate, check, pathOf);
  return { from: definition, steps, runtime: { ...DEFAULT_RUNTIME, crashes: 0, freezes: 0, ...written.runtime, type } };
}

/** Taking away a key takes away its life, and an approval's effect is its question. */
function corrected(
  guess: Partial<WorkflowStep>,
  changes: Partial<WorkflowStep>,
  stateNamed: (name: string) => string,
): WorkflowStep {
  const { effect, approval, next, onError } = changes;
  const undone = undoneBy(changes as WorkflowStep).map(stateNamed);
  return withDefaults({
    ...guess,
    ...(effect !== undefined && effect !== "keyed" && { key: "stable", keyTtl: FOREVER }),
    ...(approval !== undefined && { fires: approval ? "before-approval" : "after-approval" }),
    ...given(changes),
    ...given({
      next: next && stateNamed(next),
      onError: onError && stateNamed(onError),
      undoes: undone.length > 1 ? undone : undone[0],
    }),
    id: guess.id,
  });
}

function checkCorrection(step: WorkflowStep, task: NamedState, states: readonly NamedState[], refuse: Refuse): void {
  const { id, needs, approval, fires, effect, next, onError } = step;
  const ofWait = Object.keys(approval || {}).filter((field) => field !== "maxWait");
  for (const field of [
    ...DECIDED.filter((name) => step[name] !== undefined),
    ...(needs.length > 0 ? ["needs"] : []),
    ...ofWait,
  ]) {
    refuse(`The state machine decides what ${field} would say of "${id}". Change it there.`, field);
  }
  if (effect === "transactional")
    refuse(`"${id}" cannot commit with the engine's own record. Write keyed, if a repeat does nothing.`, "effect");
  if (approval && fires === "after-approval")
    refuse(`"${id}" does its work and then waits, so it fires before-approval.`, "fires");
  const siblings = states.filter(({ scope }) => scope === task.scope).map((named) => named.id);
  for (const [field, to, keyword] of [
    ["next", next, END],
    ["onError", onError, FAIL],
  ] as const) {
    if (to === undefined || to === keyword || siblings.includes(to)) continue;
    refuse(
      unknownChoice("step", to, [...siblings, keyword], { noun: "state", owner: `the branch of "${id}"` }).message,
      field,
    );
  }
}
