// A run as a page draws it.
import type { Step, Trace } from "../../src/model/index.ts";
import { hasFired, hasLapsed } from "./effects.ts";
import { isFailure, type Outcome } from "./flow.ts";
import { type PlannedStep, WorkflowPlan } from "./plan.ts";
import type { State, WorkerPhase } from "./state.ts";
import { isSaved } from "./store.ts";
import type { Workflow } from "./workflow.ts";
import { effectOf } from "./world.ts";

/** The actions in which a worker or its attempt fails. */
export const MISHAPS = ["crash", "freeze", "seem-dead", "error", "time-out"];

export interface StepView extends PlannedStep {
  /** The column: the length of the longest chain of steps that leads to it. */
  readonly depth: number;
  readonly status: "pending" | "running" | "waiting" | "approved" | "held" | "recorded" | "failed" | "skipped";
  /** What its record says. */
  readonly outcome: Outcome | undefined;
  /** Its effect has reached the world. */
  readonly fired: boolean;
  readonly undone: boolean;
  /** An attempt that timed out is still on its way. */
  readonly isLate: boolean;
  readonly keyLapsed: boolean;
  /** The store has the intent to fire it, and no record yet. */
  readonly isIntended: boolean;
  /** The worker that owns its claim, or what became of the claim. */
  readonly claim: number | "abandoned" | "expired" | null;
}

export interface LaneView {
  readonly worker: number;
  readonly step: string | null;
  readonly next: WorkerPhase;
}

/** The end of a run. It takes the whole trace, since a state forgets which way the run came. */
export function workflowView(workflow: Workflow, trace: Trace<State>): { steps: StepView[]; lanes: LaneView[] } {
  const plan = new WorkflowPlan(workflow);
  const states = [trace.initial, ...trace.steps.map(({ state }) => state)];
  const s = states[states.length - 1];
  const outcomes = new Map<string | null, Outcome>();
  trace.steps.forEach(({ action, args }, index) => {
    const { step = null, outcome } = states[index].workers[args.worker as number] ?? {};
    if (action === "record" && !isSaved(states[index], plan.step(step)))
      outcomes.set(step, (outcome ?? "ok") as Outcome);
  });
  const lanes = Object.entries(s.workers).map(([worker, { step, next }]) => ({ worker: Number(worker), step, next }));
  const depths = new Map<string, number>();
  const steps = plan.steps.map((step): StepView => {
    const { saved, held, claim, owner, exit } = s.branches[step.branch];
    const depth = Math.max(-1, ...step.needs.map((id) => depths.get(id) as number)) + 1;
    depths.set(step.id, depth);
    const outcome = isSaved(s, step) ? outcomes.get(step.id) : undefined;
    const statusOf = (): StepView["status"] => {
      if (outcome) return isFailure(outcome) ? "failed" : "recorded";
      if (held === step.id) return "held";
      if (lanes.some((lane) => lane.step === step.id)) return "running";
      if (exit || s.ending === "stopped" || (s.cancelled && !plan.survivesCancel(step))) return "skipped";
      if (step.approval && s.approvals[step.id].asked) return "waiting";
      return step.approval && s.approvals[step.id].stored && !s.approvals[step.id].refusal ? "approved" : "pending";
    };
    const fired = plan.isRouted ? states.some(({ landed }) => landed === step.id) : hasFired(s, step);
    return {
      ...step,
      depth,
      status: statusOf(),
      outcome,
      fired: step.effect !== "none" && fired,
      undone: fired && s.standing?.[effectOf(step)] === false,
      isLate: s.late === step.id,
      isIntended: s.branches[step.branch].intended > step.position && !isSaved(s, step),
      keyLapsed: hasLapsed(plan, s, step),
      claim: step.position !== saved || claim === "free" ? null : claim === "owned" ? owner : claim,
    };
  });
  return { steps, lanes };
}

/** The id of the workflow step that an action of a trace concerns, if any. */
export function stepOf(before: State, { action, args, state }: Step<State>): string | undefined {
  if (typeof args.step === "string") return args.step;
  if (typeof args.worker !== "number") return (action === "land" && before.late) || undefined;
  return before.workers[args.worker].step ?? state.workers[args.worker].step ?? undefined;
}
