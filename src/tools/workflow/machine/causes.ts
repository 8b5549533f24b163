// Reads from a state machine's counterexample why it comes about.
import { type MachineDefinition, statesIn } from "../../../../models/machine/definition.ts";
import type { MachineState } from "../../../../models/machine/state.ts";
import { partsOfProperty } from "../../../../models/workflow/property-kinds.ts";
import { undoneBy, type Workflow, type WorkflowStep } from "../../../../models/workflow/workflow.ts";
import { type Step, statesOf, type Trace } from "../../../model/trace.ts";
import type { PropertyReport } from "../../../results/reports.ts";
import { type RootCause, WHOLE_EXECUTION } from "../dialect.ts";
import { guessesIn } from "./tasks.ts";

type Deeds = readonly Step<MachineState>[];

const TASK_ERRORS = ["error", "expected-error"];

export function machineCauses(workflow: Workflow): (property: PropertyReport) => RootCause {
  const definition = workflow.from as MachineDefinition;
  const guesses = guessesIn(definition, statesIn(definition));
  return (property) => {
    const trace = property.trace as Trace<MachineState>;
    const { kind, step: id } = partsOfProperty(property.id);
    const step = workflow.steps.find((other) => other.id === id) as WorkflowStep;
    if (kind === "EO") {
      return {
        kind: whyTwice(trace.steps, step, workflow),
        steps: [id],
        doubt: step.effect === "plain" ? guesses.get(id)?.doubt : undefined,
      };
    }
    if (kind === "APPROVED") return { ...whyUnapproved(trace.steps, workflow), steps: [id] };
    if (kind === "UNDONE") return { ...whyLeft(trace.steps, id, workflow), steps: [id] };
    if (kind === "UNDO") return { kind: "undo-fails", steps: [id] };
    const looping = statesOf(trace)
      .slice(trace.loop)
      .flatMap(({ threads }) => threads.map(({ at }) => at));
    return {
      kind: "endless-loop",
      steps: workflow.steps.map((task) => task.id).filter((task) => looping.includes(task)),
    };
  };
}

function whyTwice(deeds: Deeds, { id, effect, key }: WorkflowStep, { runtime }: Workflow): RootCause["kind"] {
  if (effect === "keyed") return key === "stable" ? "key-lapses" : "key-changes";
  const has = (action: string): boolean => deeds.some((deed) => deed.action === action);
  if (has("rerun-item") || (has("rerun") && runtime.type === "express")) return "express";
  if (has("rerun")) return "second-start";
  const retry = deeds.findLast(({ action }) => action === "retry");
  if (retry === undefined) return "retry-loop";
  return retry.args.state === id ? "retry" : "retry-around";
}

function whyUnapproved(deeds: Deeds, { steps }: Workflow): Omit<RootCause, "steps"> {
  const failed = deeds.filter(({ action }) => TASK_ERRORS.includes(action)).map(({ args }) => args.state as string);
  const gate = failed.findLast((id) => steps.some((step) => step.id === id && step.approval));
  const at = gate ?? failed.at(-1) ?? (deeds.findLast(({ action }) => action === "catch")?.args.state as string);
  return {
    kind: gate ? "refusal-leads-on" : "error-leads-on",
    at,
    ...(failed.length > 0 && { route: `steps.${at}.onError` }),
  };
}

function whyLeft(deeds: Deeds, id: string, { steps }: Workflow): Omit<RootCause, "steps"> {
  const taskOf = ({ args }: Deeds[number]): WorkflowStep | undefined => steps.find((step) => step.id === args.state);
  const calls = deeds.filter(({ action }) => action === "call");
  const undo = calls.findLast((call) => undoneBy(taskOf(call) as WorkflowStep).includes(id));
  const landing = deeds.findLast(({ state }) => state.effect.news !== null);
  if (undo && landing && deeds.indexOf(landing) > deeds.indexOf(undo))
    return { kind: "lands-after-undo", last: taskOf(undo)?.id };
  const turn = deeds.findLast(({ action }) => [...TASK_ERRORS, "other-fails", "other-ends", "expire"].includes(action));
  const last = calls.findLast((call) => !turn || deeds.indexOf(call) > deeds.indexOf(turn))?.args.state as
    | string
    | undefined;
  if (turn === undefined)
    return { kind: "other-failure", at: deeds.findLast(({ action }) => action === "fail")?.args.state as string };
  const at = (turn.args.state ?? WHOLE_EXECUTION) as string;
  return {
    kind: at === id ? "own-failure" : "other-failure",
    at,
    last,
    ...(taskOf(turn) && { route: `steps.${at}.onError` }),
  };
}
