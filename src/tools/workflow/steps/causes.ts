// Reads from a counterexample why it comes about.
import { awaitedBy, stuckSteps } from "../../../../models/workflow/endings.ts";
import { gotNoYes, isFailure } from "../../../../models/workflow/flow.ts";
import { type PlannedStep, WorkflowPlan } from "../../../../models/workflow/plan.ts";
import { partsOfProperty } from "../../../../models/workflow/property-kinds.ts";
import type { WorkflowState } from "../../../../models/workflow/state.ts";
import { stepOf } from "../../../../models/workflow/view.ts";
import { undoneBy, type Workflow } from "../../../../models/workflow/workflow.ts";
import { statesOf, type Trace } from "../../../model/trace.ts";
import type { PropertyReport } from "../../../results/reports.ts";
import type { CauseKind, RootCause } from "../dialect.ts";

/** An action of a trace, with the step that it concerns. */
interface Deed {
  readonly action: string;
  readonly step: PlannedStep | undefined;
  /** What a `record` says of its step. */
  readonly outcome: string | undefined;
  readonly state: WorkflowState;
}

const ROUTES: Readonly<Record<string, string>> = {
  error: "onError",
  timeout: "onTimeout",
  rejected: "approval.onReject",
  unanswered: "approval.onTimeout",
};

export function stepCauses(workflow: Workflow): (property: PropertyReport) => RootCause {
  const plan = new WorkflowPlan(workflow);
  return (property) => {
    const trace = property.trace as Trace<WorkflowState>;
    const states = statesOf(trace);
    const deeds = trace.steps.map((taken, index): Deed => {
      const { action, args, state } = taken;
      const outcome = action === "record" ? (states[index].workers[args.worker as number].outcome ?? "ok") : undefined;
      return { action, step: plan.step(stepOf(states[index], taken) ?? null), outcome, state };
    });
    const { kind, step } = partsOfProperty(property.id);
    if (kind === "LIVE") return whyStuck(plan, states[states.length - 1]);
    const why = {
      EO: whyTwice,
      APPROVED: whyUnapproved,
      UNDONE: whyLeft,
      UNDO: () => ({ kind: "undo-fails" as const }),
    };
    return { steps: [step], ...why[kind](deeds, step, plan) };
  };
}

function whyTwice(deeds: readonly Deed[], id: string, plan: WorkflowPlan): Pick<RootCause, "kind"> {
  const { effect, key, fires } = plan.flow.step(id);
  if (effect === "keyed") return { kind: key === "stable" ? "key-lapses" : "key-changes" };
  const has = (...actions: string[]): boolean => deeds.some(({ action }) => actions.includes(action));
  const own = deeds.filter(({ step }) => step?.of === id);
  const repeated = deeds[deeds.length - 1].state.repeated;
  const rules: [CauseKind, boolean][] = [
    ["second-start", has("start-again") && plan.runtime.runs === "per-start"],
    ["crash", has("crash")],
    ["freeze", has("freeze", "seem-dead")],
    [
      "retry-loop",
      own.some(({ step }) => step?.id !== repeated) && deeds.some(({ outcome = "ok" }) => isFailure(outcome)),
    ],
    ["retry", own.some(({ action }) => action === "error" || action === "time-out")],
    ["reentry", fires === "before-approval" && own.some(({ action }) => action === "park")],
  ];
  return { kind: rules.find(([, applies]) => applies)?.[0] ?? "race" };
}

function whyUnapproved(deeds: readonly Deed[]): Omit<RootCause, "steps"> {
  if (deeds.some(({ action }) => action === "misdeliver")) return { kind: "stale-answer" };
  const failures = deeds.filter(({ outcome = "ok" }) => isFailure(outcome));
  const turn = failures.findLast(({ outcome = "" }) => gotNoYes(outcome)) ?? failures.at(-1);
  if (turn) return { kind: gotNoYes(turn.outcome as string) ? "refusal-leads-on" : "error-leads-on", ...routeOf(turn) };
  return deeds.some(({ action }) => action === "cancel")
    ? { kind: "error-leads-on", route: "onCancel" }
    : { kind: "shared-answer" };
}

function whyLeft(deeds: readonly Deed[], id: string, plan: WorkflowPlan): Omit<RootCause, "steps"> {
  const landings = deeds.flatMap(({ state }) => plan.step(state.landed ?? state.repeated) ?? []);
  const undo = landings.find(
    (step) => undoneBy(step).includes(id) && step.item === landings.findLast(({ of }) => of === id)?.item,
  );
  if (undo && landings.findLastIndex(({ of }) => of === id) > landings.indexOf(undo))
    return { kind: "lands-after-undo", last: undo.of };
  const turns = deeds.filter(({ action, outcome = "ok" }) => action === "cancel" || isFailure(outcome));
  const records = deeds.slice(deeds.indexOf(turns[turns.length - 1]) + 1).filter(({ outcome }) => outcome);
  const last = records.findLast(({ step }) => step && (turns.length === 0 || !plan.flow.main.has(step.of)))?.step?.of;
  const turn = turns.at(-1);
  if (turn === undefined) return { kind: "other-failure", at: last, last };
  const route = turn.action === "cancel" ? { route: "onCancel" } : routeOf(turn);
  return { kind: turn.step?.of === id ? "own-failure" : "other-failure", ...route, last };
}

function routeOf({ step, outcome = "" }: Deed): Pick<RootCause, "at" | "route"> {
  const { of, onTimeout } = step as PlannedStep;
  return {
    at: of,
    route: `steps.${of}.${outcome === "timeout" && !onTimeout && step?.onError ? "onError" : ROUTES[outcome]}`,
  };
}

function whyStuck(plan: WorkflowPlan, s: WorkflowState): RootCause {
  const stuck = stuckSteps(plan, s);
  const rules: [CauseKind, (step: PlannedStep) => unknown][] = [
    ["starved-join", (step) => plan.isRouted && awaitedBy(plan, s, step).length > 0],
    ["lost-answer", ({ id }) => s.approvals[id]?.refusal === "missed"],
    ["stuck-claim", ({ branch }) => s.branches[branch].claim === "abandoned"],
  ];
  const kind = rules.find(([, applies]) => stuck.some(applies))?.[0] ?? "no-recovery";
  return { kind, steps: [...new Set(stuck.map(({ of }) => of))] };
}
