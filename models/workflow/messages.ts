// The messages that wake a worker: the start and the answers, each perhaps more than once.
import { type AddAction, action } from "./actions.ts";
import { FOREVER } from "./duration.ts";
import { passTime } from "./effects.ts";
import type { PlannedStep, WorkflowPlan } from "./plan.ts";
import { sayAnswer, sayRedeliver, sayStart } from "./sentences.ts";
import { freshApproval, freshBranch, freshWorker, type State, type WorkflowState } from "./state.ts";
import { firstIdle, isSaved } from "./store.ts";
import { hasLeases, hasSpareAnswers, startsOf } from "./workflow.ts";

/** Defects of a runtime that no setting describes. */
export const WORKFLOW_FAULTS = {
  "shared-answer": "An answer opens every step that is waiting, not only its own",
};
export type WorkflowFaults = Readonly<Record<keyof typeof WORKFLOW_FAULTS, boolean>>;

export function messageActions(plan: WorkflowPlan, faults: WorkflowFaults): AddAction[] {
  const { answers, deliveries, durability } = plan.runtime;
  const starts = startsOf(plan);
  const each = { worker: plan.workers, step: plan.approvals.map(({ id }) => id) };
  const take = (s: WorkflowState, worker: number, step: string): void => {
    s.workers[worker].next = "read";
    if (durability === "sync") s.approvals[step].stored = true;
    else if (!s.approvals[step].stored) s.workers[worker].answer = step;
    if (faults["shared-answer"]) openWaitingSteps(plan, s);
  };

  return [
    action("start-again", {
      each: { worker: plan.workers },
      only: starts > 1,
      when: (s, { worker }) => s.starts !== starts && firstIdle(plan, s) === worker,
      run(s, { worker }) {
        s.starts = (s.starts as number) + 1;
        if (plan.runtime.runs === "per-start") beginAnotherRun(plan, s);
        s.workers[worker].next = "read";
      },
      say: (before, { worker }, after) => sayStart(plan, before, after, worker),
    }),

    action("answer", {
      each,
      only: plan.approvals.length > 0,
      fair: "weak",
      when: (s, { worker, step }) => s.approvals[step].asked && firstIdle(plan, s) === worker,
      run(s, { worker, step }) {
        waitForAnswer(plan, s, plan.step(step));
        // A late copy of an older answer can wake a worker or open a later question, and so can a copy of this one.
        for (const older of deliveries > 1 ? plan.approvals : []) {
          if (isSaved(s, older)) s.approvals[older.id].copies = 0;
        }
        const approval = s.approvals[step];
        approval.asked = false;
        approval.granted = true;
        approval.copies = deliveries - 1;
        take(s, worker, step);
      },
      say: (before, { worker, step }, after) => sayAnswer(plan, before, after, worker, plan.step(step)),
    }),

    action("redeliver", {
      each,
      only: plan.approvals.length > 0 && deliveries > 1,
      when: (s, { worker, step }) => s.approvals[step].copies > 0 && firstIdle(plan, s) === worker,
      run(s, { worker, step }) {
        s.approvals[step].copies--;
        take(s, worker, step);
      },
      say: (before, { worker, step }) => sayRedeliver(before, worker, plan.step(step)),
    }),

    // A bare answer does not say which question it is for.
    action("misdeliver", {
      each,
      only: answers === "bare" && hasSpareAnswers(plan),
      when: (s, { worker, step }) =>
        s.approvals[step].asked && firstIdle(plan, s) === worker && spareAnswer(plan, s, step) !== undefined,
      run(s, { worker, step }) {
        s.approvals[spareAnswer(plan, s, step) as string].copies--;
        s.approvals[step].asked = false;
        take(s, worker, step);
      },
      say: (before, { worker, step }) =>
        `the answer for ${spareAnswer(plan, before, step)} arrives again, and worker ${worker} takes it as the answer for ${step}`,
    }),
  ];
}

/**
 * A run of its own shares nothing with the one before but the world, so the state follows only the new one. That
 * hides nothing: the message may come at any point, the end included, or not at all. It may also come any time later.
 */
function beginAnotherRun(plan: WorkflowPlan, s: WorkflowState): void {
  for (const worker of plan.workers) s.workers[worker] = freshWorker(plan, "idle");
  s.branches = s.branches.map(({ fired }) => ({ ...freshBranch(), fired }));
  for (const { id } of plan.approvals) s.approvals[id] = { ...freshApproval(), granted: s.approvals[id].granted };
  passTime(plan, s, FOREVER);
}

/**
 * The wait ages the step's own key. It ages another key only while nothing else goes on: work takes no time, a
 * takeover is part of an outage, and a wait of that key's own step is counted when it ends.
 */
function waitForAnswer(plan: WorkflowPlan, s: WorkflowState, step: PlannedStep): void {
  if (plan.keyed.length === 0) return;
  const isOutage = hasLeases(plan.runtime) && s.branches.some(({ claim }) => claim !== "free");
  const isQuiet = !isOutage && plan.workers.every((worker) => s.workers[worker].next === "idle");
  const keys = plan.keyed.filter((key) => key === step || (isQuiet && !(key.approval && s.approvals[key.id].asked)));
  passTime(plan, s, step.approval ? step.approval.maxWait : FOREVER, keys);
}

/** Another step whose answer may still arrive. Bare answers are all alike, so the first stands for all. */
function spareAnswer(plan: WorkflowPlan, s: State, step: string): string | undefined {
  return plan.approvals.find(({ id }) => id !== step && s.approvals[id].copies > 0)?.id;
}

function openWaitingSteps(plan: WorkflowPlan, s: WorkflowState): void {
  for (const { id } of plan.approvals) {
    if (!s.approvals[id].asked) continue;
    s.approvals[id].asked = false;
    s.approvals[id].stored = true;
  }
}
