// What happens to workers: answers arrive, processes crash and freeze, leases expire.
import { type Addition, action } from "./actions.ts";
import { canAge, passTime } from "./effects.ts";
import type { Plan, PlannedStep } from "./plan.ts";
import { sayAnswer, sayCrash, sayFreeze, sayRecover, sayRedeliver } from "./sentences.ts";
import { freshWorker, type State, type WorkflowState } from "./state.ts";
import { disown, isSaved, readyStep } from "./store.ts";
import { canFreeze, FOREVER, hasLeases } from "./workflow.ts";

/** Defects of a runtime that no setting describes. */
export const FAULTS = {
  "shared-answer": "An answer opens every step that is waiting, not only its own",
};
export type Faults = Readonly<Record<keyof typeof FAULTS, boolean>>;

export function answerActions(plan: Plan, faults: Faults): Addition[] {
  const { deliveries, durability } = plan.runtime;
  const each = { worker: plan.workers, step: plan.approvals.map(({ id }) => id) };
  const take = (s: WorkflowState, worker: number, step: string): void => {
    s.workers[worker].next = "read";
    if (durability === "sync") s.approvals[step].stored = true;
    else if (!s.approvals[step].stored) s.workers[worker].answer = step;
    if (faults["shared-answer"]) openWaitingSteps(plan, s);
  };

  return [
    action("answer", {
      each,
      only: plan.approvals.length > 0,
      fair: "weak",
      when: (s, { worker, step }) => s.approvals[step].asked && isFirstIdle(plan, s, worker),
      run(s, { worker, step }) {
        waitForAnswer(plan, s, plan.step(step));
        // A late copy of an older answer can only wake a worker, which a copy of this one does too.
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
      when: (s, { worker, step }) => s.approvals[step].copies > 0 && isFirstIdle(plan, s, worker),
      run(s, { worker, step }) {
        s.approvals[step].copies--;
        take(s, worker, step);
      },
      say: (before, { worker, step }) => sayRedeliver(before, worker, plan.step(step)),
    }),
  ];
}

export function failureActions(plan: Plan): Addition[] {
  const { runtime, workers } = plan;
  const each = { worker: workers };
  const branches = plan.branches.map((_, index) => index);
  const leases = hasLeases(runtime);
  const freezes = canFreeze(plan);
  const claimed = (s: State, branch: number): string => plan.branches[branch].at(s.branches[branch].saved)?.id ?? "";

  return [
    action("crash", {
      each,
      only: runtime.crashes > 0,
      when: (s, { worker }) => s.crashes < runtime.crashes && isAwake(s, worker),
      run(s, { worker }) {
        s.crashes++;
        s.workers[worker] = freshWorker(plan, "down");
        for (const branch of s.branches) if (branch.owner === worker) disown(branch, "abandoned");
        passTime(plan, s, runtime.maxOutage);
      },
      say: (before, { worker }, after) => sayCrash(plan, before, after, worker),
    }),

    // The process that comes back is a new one, and owns none of the old one's claims.
    action("recover", {
      each,
      only: runtime.crashes > 0,
      fair: "weak",
      when: (s, { worker }) => s.workers[worker].next === "down",
      run(s, { worker }) {
        s.workers[worker].next = runtime.recovery === "none" ? "idle" : "read";
        if (runtime.recovery === "replay") forgetProgress(plan, s);
      },
      say: (_, { worker }) => sayRecover(plan, worker),
    }),

    // The worker stays where it is, and the others may take any number of actions before its next.
    action("freeze", {
      each,
      only: freezes,
      when: (s, { worker }) =>
        s.freezes < runtime.freezes &&
        isAwake(s, worker) &&
        ((leases && s.branches.some(({ owner }) => owner === worker)) ||
          (workers.some((other) => other !== worker && isAwake(s, other)) &&
            plan.keyed.some((step) => canAge(plan, s, step)))),
      run(s, { worker }) {
        s.freezes++;
        for (const branch of leases ? s.branches : []) if (branch.owner === worker) disown(branch, "expired");
        passTime(plan, s, runtime.maxOutage);
      },
      say: (before, { worker }, after) => sayFreeze(plan, before, after, worker),
    }),

    action("expire", {
      each: { branch: branches },
      only: leases && runtime.crashes > 0,
      fair: "weak",
      when: (s, { branch }) => s.branches[branch].claim === "abandoned",
      run: (s, { branch }) => disown(s.branches[branch], "expired"),
      say: (before, { branch }) =>
        `the crashed worker's lease on ${claimed(before, branch) || "its last step"} expires`,
    }),

    action("take-over", {
      each,
      only: leases && runtime.recovery !== "none" && (freezes || runtime.crashes > 0),
      fair: "weak",
      when: (s, { worker }) =>
        isFirstIdle(plan, s, worker) &&
        branches.some((b) => s.branches[b].claim === "expired" && readyStep(plan, s, worker, b) !== undefined),
      run(s, { worker }) {
        s.workers[worker].next = "read";
      },
      say: (_, { worker }) => `worker ${worker} sees an expired lease, and takes over`,
    }),
  ];
}

function isAwake(s: State, worker: number): boolean {
  const { next } = s.workers[worker];
  return next !== "idle" && next !== "down";
}

/** Idle workers are all alike, so work always goes to the first of them. */
function isFirstIdle(plan: Plan, s: State, worker: number): boolean {
  return plan.workers.find((other) => s.workers[other].next === "idle") === worker;
}

/**
 * The wait ages the step's own key. It ages another key only while nothing else goes on: work takes no time, a
 * takeover is part of an outage, and a wait of that key's own step is counted when it ends.
 */
function waitForAnswer(plan: Plan, s: WorkflowState, step: PlannedStep): void {
  if (plan.keyed.length === 0) return;
  const isOutage = hasLeases(plan.runtime) && s.branches.some(({ claim }) => claim !== "free");
  const isQuiet = !isOutage && plan.workers.every((worker) => s.workers[worker].next === "idle");
  const keys = plan.keyed.filter((key) => key === step || (isQuiet && !(key.approval && s.approvals[key.id].asked)));
  passTime(plan, s, step.approval ? step.approval.maxWait : FOREVER, keys);
}

/** A replay keeps the stored answers and the claims, and nothing else. */
function forgetProgress(plan: Plan, s: WorkflowState): void {
  for (const branch of s.branches) {
    branch.saved = 0;
    branch.intended = 0;
    branch.held = null;
  }
  for (const { id } of plan.approvals) s.approvals[id].parked = false;
}

function openWaitingSteps(plan: Plan, s: WorkflowState): void {
  for (const { id } of plan.approvals) {
    if (!s.approvals[id].asked) continue;
    s.approvals[id].asked = false;
    s.approvals[id].stored = true;
  }
}
