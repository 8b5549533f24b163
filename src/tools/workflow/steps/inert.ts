// The settings that can change nothing in a given workflow. A report must not claim to have checked them.
import { FOREVER, inWords } from "../../../../models/workflow/duration.ts";
import { besideApprovals, type Placed } from "../../../../models/workflow/order.ts";
import { WorkflowPlan } from "../../../../models/workflow/plan.ts";
import {
  canFreeze,
  canSeemDead,
  DEFAULT_RUNTIME,
  firesOutside,
  hasApproval,
  hasLapsingKey,
  hasLeases,
  hasSpareAnswers,
  isRouted,
  startsOf,
  type Workflow,
  type WorkflowRuntime,
  waitOf,
} from "../../../../models/workflow/workflow.ts";

export type RuntimeSetting = keyof WorkflowRuntime;

/** Each setting that has no effect, with the reason. */
export function inertSettings(workflow: Workflow): Map<RuntimeSetting, string> {
  const { steps, runtime } = workflow;
  const isShared = wakesSecondWorker(workflow);
  const fails = runtime.crashes > 0 || canFreeze(runtime);
  const isCalm = runtime.crashes === 0 && !isShared;
  const noticesFreeze = canSeemDead(runtime) || hasLeases(runtime) || steps.some(hasLapsingKey);
  const hasOutage = runtime.crashes > 0 || (isShared && canFreeze(runtime) && noticesFreeze);
  const calm = "nothing crashes, and only one worker runs";
  const rules: [RuntimeSetting, applies: boolean, reason: string][] = [
    ["workers", !isShared, "no repeated message, parallel approval or recovery wakes a second worker"],
    ["deliveries", !hasApproval(workflow) && runtime.starts !== undefined, "there is no approval, and starts is set"],
    ["answers", !hasSpareAnswers(workflow), "it takes two approvals, and a timeout or deliveries above 1"],
    ["runs", startsOf(workflow) === 1, "the starting message arrives only once"],
    ["freezes", !isShared || (runtime.freezes > 0 && !noticesFreeze), "no other worker can overtake a frozen one"],
    ["maxOutage", !steps.some(hasLapsingKey), "no key can lapse"],
    ["maxOutage", !hasOutage, "nothing crashes or freezes"],
    ["durability", isCalm && !isRouted(workflow), calm],
    ["recovery", !fails, "nothing crashes or freezes"],
    [
      "reenters",
      steps.every((step) => step.effect === "none" || step.fires === "after-approval"),
      "no effect comes before its approval",
    ],
    ["claim", isCalm, calm],
    ["lease", runtime.claim === "none", "claim is none"],
    ["lease", !hasOutage, "nothing crashes or freezes"],
    ["inDoubt", !steps.some(firesOutside), "no effect is plain or keyed"],
    ["inDoubt", isCalm, calm],
  ];
  const inert = new Map<RuntimeSetting, string>();
  for (const [name, applies, reason] of rules) if (applies && !inert.has(name)) inert.set(name, reason);
  return inert;
}

/** A warning for each thing that the user asked for in vain. They did not write the `measured` settings. */
export function inertWarnings(workflow: Workflow, measured: readonly string[]): string[] {
  const { steps, runtime } = workflow;
  const isAskedFor = (name: RuntimeSetting): boolean =>
    runtime[name] !== DEFAULT_RUNTIME[name] && runtime[name] !== 0 && !measured.includes(`runtime.${name}`);
  const shown = (name: RuntimeSetting): unknown => (name === "maxOutage" ? inWords(runtime.maxOutage) : runtime[name]);
  return [
    ...[...inertSettings(workflow)]
      .filter(([name]) => isAskedFor(name))
      .map(([name, reason]) => `${name} (${shown(name)}) has no effect: ${reason}.`),
    ...steps
      .filter(({ key, keyTtl }) => key === "per-attempt" && keyTtl !== FOREVER)
      .map(({ id, keyTtl }) => `The keyTtl of ${id} (${inWords(keyTtl)}) has no effect: no key is sent twice.`),
  ];
}

function wakesSecondWorker(workflow: Workflow): boolean {
  const { steps, runtime } = workflow;
  if (runtime.workers === 1) return false;
  const isRepeated = startsOf(workflow) > 1 || (hasApproval(workflow) && runtime.deliveries > 1);
  const isCalledAway = workflow.onCancel !== undefined || steps.some((step) => waitOf(step).timeout);
  const isTakenOver = hasLeases(runtime) && runtime.crashes > 0 && runtime.recovery !== "none";
  return isRepeated || isCalledAway || isTakenOver || canSeemDead(runtime) || stepsBesideApprovals(workflow).length > 0;
}

export function stepsBesideApprovals(workflow: Workflow): Placed[] {
  return hasApproval(workflow) ? besideApprovals(new WorkflowPlan(workflow).steps) : [];
}
