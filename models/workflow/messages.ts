// The messages that wake a worker: the start and the answers, each perhaps more than once, timers, and a cancel.
import { type AddAction, action } from "./actions.ts";
import { FOREVER, lengthOf } from "./duration.ts";
import { hasFired, passTime } from "./effects.ts";
import { dueSteps } from "./endings.ts";
import type { LeanShortcuts } from "./lean.ts";
import type { PlannedStep, WorkflowPlan } from "./plan.ts";
import { sayAnswer, sayRedeliver, sayStart } from "./sentences.ts";
import { freshApproval, freshBranch, freshRun, freshWorker, type State, type WorkflowState } from "./state.ts";
import { dueStep, firstIdle, isSaved, STORE } from "./store.ts";
import { hasLeases, hasSpareAnswers, type StepApproval, startsOf, waitOf } from "./workflow.ts";

/** Defects of a runtime that no setting describes. */
export const WORKFLOW_FAULTS = {
  "shared-answer": "An answer opens every step that is waiting, not only its own",
};
export type WorkflowFaults = Readonly<Record<keyof typeof WORKFLOW_FAULTS, boolean>>;

export function messageActions(plan: WorkflowPlan, faults: WorkflowFaults, shortcuts: LeanShortcuts): AddAction[] {
  const { answers, deliveries, durability } = plan.runtime;
  const starts = startsOf(plan.workflow);
  const each = { worker: plan.workers, step: plan.approvals.map(({ id }) => id) };
  const take = (s: WorkflowState, worker: number, step: string): void => {
    s.workers[worker].next = "read";
    if (durability === "sync") s.approvals[step].stored = true;
    else if (!s.approvals[step].stored) s.workers[worker].answer = step;
    if (faults["shared-answer"]) openWaitingSteps(plan, s);
  };
  const refuse = (
    s: WorkflowState,
    worker: number,
    step: string,
    refusal: "rejected" | "unanswered",
    copies: number,
  ): void => {
    Object.assign(s.approvals[step], { asked: false, granted: false, stored: true, copies, refusal });
    s.workers[worker].next = "read";
  };
  const askingWith = (field: keyof StepApproval): string[] =>
    plan.approvals.filter((step) => waitOf(step)[field] !== undefined).map(({ id }) => id);
  const [rejectable, timed, hasty] = [askingWith("onReject"), askingWith("timeout"), askingWith("early")];
  const isOpen = (s: State, { worker, step }: { worker: number; step: string }): boolean =>
    s.approvals[step].asked && firstIdle(plan, s) === worker;
  const isMissed = (s: State, step: string): boolean => plan.isRouted && s.approvals[step].refusal === "missed";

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
      when: (s, args) => isOpen(s, args) && !isMissed(s, args.step),
      run(s, { worker, step }) {
        waitForAnswer(plan, s, plan.step(step), longestWait(plan.step(step)));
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
      say: (before, { worker, step }, after) =>
        sayAnswer(plan, before, after, worker, step, longestWait(plan.step(step))),
    }),

    action("redeliver", {
      each,
      only: plan.approvals.length > 0 && (deliveries > 1 || timed.length > 0),
      when: (s, { worker, step }) => s.approvals[step].copies > 0 && firstIdle(plan, s) === worker,
      run(s, { worker, step }) {
        s.approvals[step].copies--;
        take(s, worker, step);
      },
      say: (before, { worker, step }) => sayRedeliver(plan, before, worker, plan.step(step)),
    }),

    // A bare answer does not say which question it is for.
    action("misdeliver", {
      each: { ...each, step: each.step.filter(shortcuts.mayBeMisread) },
      only: answers === "bare" && hasSpareAnswers(plan.workflow) && plan.approvals.length > 1,
      when: (s, args) => isOpen(s, args) && spareAnswer(plan, s, args.step) !== undefined,
      run(s, { worker, step }) {
        s.approvals[spareAnswer(plan, s, step) as string].copies--;
        s.approvals[step].asked = false;
        take(s, worker, step);
      },
      say(before, { worker, step }) {
        const spare = spareAnswer(plan, before, step) as string;
        const how = plan.isRouted && before.approvals[spare].refusal === "unanswered" ? "too late" : "again";
        return `the answer for ${spare} arrives ${how}, and worker ${worker} takes it as the answer for ${step}`;
      },
    }),

    // A no and a timeout are saved at once. Losing one would only make the question stay open for longer.
    action("reject", {
      each: { ...each, step: rejectable },
      only: rejectable.length > 0,
      when: (s, args) => isOpen(s, args) && !isMissed(s, args.step),
      run(s, { worker, step }) {
        waitForAnswer(plan, s, plan.step(step), longestWait(plan.step(step)));
        refuse(s, worker, step, "rejected", deliveries - 1);
      },
      say: (_, { worker, step }) => `worker ${worker} takes the answer for ${step}, which is no`,
    }),

    // The answer may still come, and so may its copies.
    action("stop-waiting", {
      each: { ...each, step: timed },
      only: timed.length > 0,
      fair: "weak",
      when: isOpen,
      run(s, { worker, step }) {
        waitForAnswer(plan, s, plan.step(step), waitOf(plan.step(step)).timeout as string);
        refuse(s, worker, step, "unanswered", deliveries);
      },
      say: (_, { worker, step }) =>
        `worker ${worker} stops waiting for ${step}, after ${waitOf(plan.step(step)).timeout} with no answer`,
    }),

    action("answer-early", {
      each: { step: hasty },
      only: hasty.length > 0,
      when: (s, { step }) => canBeAnsweredEarly(plan, s, plan.step(step)),
      run(s, { step }) {
        const isKept = waitOf(plan.step(step)).early === "kept";
        Object.assign(s.approvals[step], isKept ? { stored: true } : { refusal: "missed" });
        Object.assign(s.approvals[step], { granted: true, copies: isKept ? deliveries - 1 : 0 });
      },
      say: (_, { step }) =>
        `the answer for ${step} arrives before the run waits for it, and is ${waitOf(plan.step(step)).early}`,
    }),

    // A step that has begun goes on to its end. With no idle worker, those that are awake see the cancel when they read.
    action("cancel", {
      only: plan.workflow.onCancel !== undefined,
      when: (s) => !s.cancelled && dueSteps(plan, s).length > 0,
      run(s) {
        s.cancelled = true;
        const worker = firstIdle(plan, s);
        if (worker !== undefined) s.workers[worker].next = "read";
      },
      say: () => "the run is cancelled from outside",
    }),
  ];
}

/**
 * A run of its own shares nothing with the one before but the world, so the state follows only the new one. That
 * hides nothing: the message may come at any point, the end included, or not at all. It may also come any time later.
 */
function beginAnotherRun(plan: WorkflowPlan, s: WorkflowState): void {
  for (const worker of plan.workers) s.workers[worker] = freshWorker(plan, "idle");
  s.branches = s.branches.map(({ fired }) => ({ ...freshBranch(plan), fired }));
  for (const { id } of plan.approvals) s.approvals[id] = { ...freshApproval(plan), granted: s.approvals[id].granted };
  Object.assign(s, freshRun(plan));
  passTime(plan, s, FOREVER);
}

function longestWait(step: PlannedStep): string {
  const { maxWait = FOREVER, timeout = FOREVER } = waitOf(step);
  return lengthOf(timeout) < lengthOf(maxWait) ? timeout : maxWait;
}

/** An answer can come once its request is out: the step's own effect, or else that of a step just before it. */
function canBeAnsweredEarly(plan: WorkflowPlan, s: State, step: PlannedStep): boolean {
  const { parked, granted, stored } = s.approvals[step.id];
  if (parked || granted || stored || isSaved(s, step)) return false;
  if (step.fires === "before-approval" && step.effect !== "none") return hasFired(s, step);
  const isSent = (need: PlannedStep): boolean => need.effect !== "none" && hasFired(s, need) && !isSaved(s, need);
  return dueStep(plan, s, STORE, step.branch) === step || step.needs.some((id) => isSent(plan.step(id)));
}

/**
 * The wait ages the step's own key. It ages another key only while nothing else goes on: work takes no time, a
 * takeover is part of an outage, and a wait of that key's own step is counted when it ends.
 */
function waitForAnswer(plan: WorkflowPlan, s: WorkflowState, step: PlannedStep, wait: string): void {
  if (plan.keyed.length === 0) return;
  const isOutage = hasLeases(plan.runtime) && s.branches.some(({ claim }) => claim !== "free");
  const isQuiet = !isOutage && plan.workers.every((worker) => s.workers[worker].next === "idle");
  const keys = plan.keyed.filter((key) => key === step || (isQuiet && !(key.approval && s.approvals[key.id].asked)));
  passTime(plan, s, wait, keys);
}

/** Another step whose yes may still arrive. Bare answers are all alike, so the first stands for all. */
function spareAnswer(plan: WorkflowPlan, s: State, step: string): string | undefined {
  const isYes = (id: string): boolean => !plan.isRouted || s.approvals[id].refusal !== "rejected";
  return plan.approvals.find(({ id }) => id !== step && s.approvals[id].copies > 0 && isYes(id))?.id;
}

function openWaitingSteps(plan: WorkflowPlan, s: WorkflowState): void {
  for (const { id } of plan.approvals) {
    if (!s.approvals[id].asked) continue;
    s.approvals[id].asked = false;
    s.approvals[id].stored = true;
  }
}
