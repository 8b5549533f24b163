// A state as a page draws it.
import type { Step } from "../../src/model/index.ts";
import { hasFired, hasLapsed } from "./effects.ts";
import { WorkflowPlan } from "./plan.ts";
import type { State, WorkerPhase } from "./state.ts";
import { isSaved } from "./store.ts";
import type { Workflow, WorkflowStep } from "./workflow.ts";

/** The actions in which a worker fails. */
export const MISHAPS = ["crash", "freeze", "seem-dead"];

export interface StepView extends WorkflowStep {
  /** The column: the length of the longest chain of steps that it needs. */
  readonly depth: number;
  readonly status: "pending" | "running" | "waiting" | "approved" | "held" | "recorded";
  /** Its effect has reached the world. */
  readonly fired: boolean;
  readonly keyLapsed: boolean;
  /** The worker that owns its claim, or what became of the claim. */
  readonly claim: number | "abandoned" | "expired" | null;
}

export interface LaneView {
  readonly worker: number;
  readonly step: string | null;
  readonly next: WorkerPhase;
}

export function workflowView(workflow: Workflow, s: State): { steps: StepView[]; lanes: LaneView[] } {
  const plan = new WorkflowPlan(workflow);
  const lanes = Object.entries(s.workers).map(([worker, { step, next }]) => ({ worker: Number(worker), step, next }));
  const depths = new Map<string, number>();
  const steps = plan.steps.map((step): StepView => {
    const { saved, held, claim, owner } = s.branches[step.branch];
    const depth = Math.max(-1, ...step.needs.map((id) => depths.get(id) as number)) + 1;
    depths.set(step.id, depth);
    const statusOf = (): StepView["status"] => {
      if (isSaved(s, step)) return "recorded";
      if (held === step.id) return "held";
      if (lanes.some((lane) => lane.step === step.id)) return "running";
      if (step.approval && s.approvals[step.id].asked) return "waiting";
      return step.approval && s.approvals[step.id].stored ? "approved" : "pending";
    };
    return {
      ...step,
      depth,
      status: statusOf(),
      fired: step.effect !== "none" && hasFired(s, step),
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
