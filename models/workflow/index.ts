import { type Family, family, type Params, type ParamValue } from "../../src/model/index.ts";
import { durationOf, lengthOf } from "./duration.ts";
import { errorActions } from "./errors.ts";
import { failureActions } from "./failures.ts";
import { type LeanShortcuts, NO_SHORTCUTS, shortcutsFor } from "./lean.ts";
import { messageActions, WORKFLOW_FAULTS, type WorkflowFaults } from "./messages.ts";
import { WorkflowPlan } from "./plan.ts";
import { withHoldWitnesses, withWorkflowProperties } from "./properties.ts";
import { emptyModel, type WorkflowModel, type WorkflowState } from "./state.ts";
import { workActions } from "./work.ts";
import { hasApproval, RUNTIME_FIELDS, startsOf, type Workflow, type WorkflowRuntime } from "./workflow.ts";

export type WorkflowFault = keyof typeof WORKFLOW_FAULTS;
export type WorkflowFamily = Family<WorkflowState, string, Record<string, ParamValue>, WorkflowFault, never> & {
  readonly workflow: Workflow;
};

const PREFIX = "runtime.";
/** The settings that a saved search need not name. Where one of them matters, it adds an action, which the search does name. */
const IMPLIED = {
  key: "stable",
  answers: "bare",
  runs: "per-start",
  ...prefixed<ParamValue>({ answers: "bare", runs: "per-start", starts: 1 }),
};

/**
 * The model of a parsed workflow. Its parameters are the runtime's settings, such as `runtime.workers`. With
 * `findHolds`, it also has a `reachable` property for each step that might be held for an operator. With `isLean`, it
 * leaves out orders of events that change no verdict.
 */
export function workflowFamily(workflow: Workflow, findHolds = false, isLean = false): WorkflowFamily {
  // The first spread only gives the order.
  const settings = { ...RUNTIME_FIELDS, ...workflow.runtime, starts: startsOf(workflow) };
  const made = family({
    name: workflow.name,
    summary: "a workflow under crashes, repeated answers and rival workers",
    params: prefixed<ParamValue>(settings),
    about: prefixed(RUNTIME_FIELDS),
    faults: WORKFLOW_FAULTS,
    source: { url: "rmc:workflow", args: [workflow, findHolds, ...(isLean ? [true] : [])], implied: IMPLIED },
    build({ params, faults }) {
      const plan = new WorkflowPlan(withParams(workflow, params));
      const checked = modelOf(plan, faults, isLean ? shortcutsFor(plan) : undefined);
      return findHolds ? withHoldWitnesses(checked, plan) : checked;
    },
  });
  return { ...made, workflow, paramsOfTrace: (recorded) => paramsOfTrace(workflow, recorded) };
}

export function modelOf(
  plan: WorkflowPlan,
  faults: WorkflowFaults,
  shortcuts: LeanShortcuts = NO_SHORTCUTS,
): WorkflowModel {
  const actions = [
    ...workActions(plan, shortcuts),
    ...errorActions(plan),
    ...messageActions(plan, faults, shortcuts),
    ...failureActions(plan),
  ];
  const run = actions.reduce((model, add) => add(model, plan), emptyModel(plan));
  return withWorkflowProperties(run, plan);
}

/** The workflow that a choice of its family's parameters describes. */
export function withParams(workflow: Workflow, params: Readonly<Record<string, ParamValue>>): Workflow {
  const settings = Object.entries(params).map(([name, value]) => [name.slice(PREFIX.length), value]);
  const runtime: WorkflowRuntime = { ...workflow.runtime, ...Object.fromEntries(settings) };
  const maxOutage = durationOf(lengthOf(runtime.maxOutage, "runtime.maxOutage"));
  // A parameter at its default may not have been set at all, so `deliveries` can still raise the count of starts.
  const unset = { ...workflow, runtime: { ...runtime, starts: workflow.runtime.starts } };
  const starts = runtime.starts === startsOf(workflow) ? Math.max(runtime.starts, startsOf(unset)) : runtime.starts;
  return { ...workflow, runtime: { ...runtime, maxOutage, starts } };
}

/** A trace that names no count of starts had one start, whatever `deliveries` says. */
function paramsOfTrace(workflow: Workflow, recorded: Params): Params {
  if (!Object.hasOwn(recorded, "runtime.deliveries")) return recorded;
  const starts = recorded["runtime.starts"] ?? 1;
  return { ...recorded, "runtime.starts": starts, ...(!hasApproval(workflow) && { "runtime.deliveries": starts }) };
}

function prefixed<T>(fields: Readonly<Record<string, T>>): Record<string, T> {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [PREFIX + name, value]));
}
