// What goes wrong with workers, and what recovery does about it.
import { type AddAction, action } from "./actions.ts";
import { canAge, passTime } from "./effects.ts";
import type { WorkflowPlan } from "./plan.ts";
import { sayCrash, sayFreeze, sayRecover, saySeemDead } from "./sentences.ts";
import { freshRun, freshWorker, type State, type WorkflowState } from "./state.ts";
import { disown, firstIdle, hasClaim, readyStep } from "./store.ts";
import { canFreeze, canSeemDead, hasLapsingKey, hasLeases } from "./workflow.ts";

export function failureActions(plan: WorkflowPlan): AddAction[] {
  const { runtime, workers } = plan;
  const each = { worker: workers };
  const branches = plan.branches.map((_, index) => index);
  const leases = hasLeases(runtime);
  const freezes = canFreeze(runtime) && (leases || plan.steps.some(hasLapsingKey));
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
        ((leases && hasClaim(s, worker)) ||
          (workers.some((other) => other !== worker && isAwake(s, other)) &&
            plan.keyed.some((step) => canAge(plan, s, step)))),
      run(s, { worker }) {
        s.freezes++;
        for (const branch of leases ? s.branches : []) if (branch.owner === worker) disown(branch, "expired");
        passTime(plan, s, runtime.maxOutage);
      },
      say: (before, { worker }, after) => sayFreeze(plan, before, after, worker),
    }),

    // Only a claim tells recovery that a silent worker is alive. Without one, it does what it does after a crash.
    action("seem-dead", {
      each,
      only: canSeemDead(runtime),
      when: (s, { worker }) =>
        s.freezes < runtime.freezes && isAwake(s, worker) && !hasClaim(s, worker) && firstIdle(plan, s) !== undefined,
      run(s) {
        s.freezes++;
        passTime(plan, s, runtime.maxOutage);
        s.workers[firstIdle(plan, s) as number].next = "read";
        if (runtime.recovery === "replay") forgetProgress(plan, s);
      },
      say: (before, { worker }, after) => saySeemDead(plan, before, after, worker),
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
        firstIdle(plan, s) === worker &&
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

/** A replay keeps the stored answers and the claims, and nothing else. */
function forgetProgress(plan: WorkflowPlan, s: WorkflowState): void {
  for (const branch of s.branches) {
    branch.saved = 0;
    branch.intended = 0;
    branch.held = null;
    if (plan.isRouted) branch.exit = null;
  }
  if (plan.isRouted) Object.assign(s, { ending: null, failedUndos: freshRun(plan).failedUndos });
  for (const { id } of plan.approvals) s.approvals[id].parked = false;
}
