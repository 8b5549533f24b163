// What a worker does. Each action is one access to the store or to the world, so others can come between any two.
import { type AddAction, action } from "./actions.ts";
import { confirm, deliver, goRound } from "./effects.ts";
import { isFailure, type Outcome } from "./flow.ts";
import type { LeanShortcuts } from "./lean.ts";
import type { PlannedStep, WorkflowPlan } from "./plan.ts";
import { afterEffect, enter, leave, reachesEffect } from "./route.ts";
import { sayCheckpoint, sayClaim, sayFire, sayPark, sayRead, sayRecord } from "./sentences.ts";
import type { Exit, State, WorkerPhase } from "./state.ts";
import { hasUnsaved, hasUnsavedRecord, hasWork, isSaved, landWrites, readyStep } from "./store.ts";
import { firesOutside } from "./workflow.ts";

export function workActions(plan: WorkflowPlan, { holdsBack }: LeanShortcuts): AddAction[] {
  const { claim, durability, inDoubt } = plan.runtime;
  const always = { each: { worker: plan.workers }, fair: "weak" } as const;
  const at = (place: WorkerPhase) => (s: State, args: { worker: number }) => s.workers[args.worker].next === place;
  const stepOf = (s: State, worker: number): PlannedStep => plan.step(s.workers[worker].step);
  const fires = plan.steps.some(firesOutside);
  const holds = fires && inDoubt === "hold";
  const choices = [...new Set(plan.steps.flatMap((step) => step.choices))];
  const mustChoose = (s: State, worker: number): boolean =>
    choices.length > 0 && s.workers[worker].outcome === null && stepOf(s, worker).choices.length > 0;

  return [
    action("read", {
      each: { worker: plan.workers, branch: plan.branches.map((_, index) => index) },
      fair: "weak",
      when: (s, { worker, branch }) =>
        s.workers[worker].next === "read" && readyStep(plan, s, worker, branch) !== undefined && !holdsBack(s),
      run: (s, { worker, branch }) => enter(plan, s, worker, readyStep(plan, s, worker, branch) as PlannedStep, false),
      say: (_, { worker }, after) => sayRead(plan, after, worker),
    }),

    // A compare-and-set: it fails if the step has been claimed, recorded or parked since it was read.
    action("claim", {
      ...always,
      only: claim !== "none",
      when: at("claim"),
      run(s, { worker }) {
        const step = stepOf(s, worker);
        if (readyStep(plan, s, worker, step.branch) !== step) return leave(plan, s, worker);
        s.branches[step.branch].claim = "owned";
        s.branches[step.branch].owner = worker;
        if (claim === "read-path") enter(plan, s, worker, step, true);
        else s.workers[worker].next = "record";
      },
      say: (before, { worker }, after) => sayClaim(before, after, worker),
    }),

    // Under a read-path claim, the store refuses an intent from a worker whose lease has expired.
    action("intend", {
      ...always,
      only: holds,
      when: at("intend"),
      run(s, { worker }) {
        const step = stepOf(s, worker);
        const branch = s.branches[step.branch];
        if (claim === "read-path" && branch.owner !== worker) return leave(plan, s, worker);
        branch.intended = Math.max(branch.intended, step.position + 1);
        s.workers[worker].next = "fire";
      },
      say: (before, { worker }, after) =>
        after.workers[worker].step === null
          ? `worker ${worker} has lost its lease, and leaves ${stepOf(before, worker).id}`
          : `worker ${worker} records its intent to fire ${stepOf(before, worker).id}`,
    }),

    action("hold", {
      ...always,
      only: holds,
      when: at("hold"),
      run(s, { worker }) {
        const step = stepOf(s, worker);
        const branch = s.branches[step.branch];
        if (!isSaved(s, step) && branch.intended > step.position) branch.held = step.id;
        leave(plan, s, worker);
      },
      say(before, { worker }, after) {
        const { id, branch } = stepOf(before, worker);
        return after.branches[branch].held === id
          ? `worker ${worker} finds ${id} begun but unconfirmed, and holds it for an operator`
          : `worker ${worker} finds ${id} confirmed after all`;
      },
    }),

    action("fire", {
      ...always,
      only: fires,
      when: at("fire"),
      run(s, { worker }) {
        deliver(plan, s, stepOf(s, worker));
        confirm(plan, s, stepOf(s, worker));
        if (plan.isRouted) s.workers[worker].retries = 0;
        s.workers[worker].next = afterEffect(plan, s.workers[worker].waits);
      },
      say: (before, { worker }, after) => sayFire(plan, before, after, worker),
    }),

    // Parking saves everything, whatever the durability, and confirms an effect that came ahead of the wait.
    // With no other branch to run, it also ends the worker's call.
    action("park", {
      ...always,
      only: plan.approvals.length > 0,
      when: at("park"),
      run(s, { worker }) {
        const step = stepOf(s, worker);
        const approval = s.approvals[step.id];
        const branch = s.branches[step.branch];
        if (step.effect === "transactional" && step.fires === "before-approval" && !approval.parked) {
          deliver(plan, s, step);
        }
        landWrites(plan, s, worker);
        approval.parked = true;
        if (!approval.stored) approval.asked = true;
        if (holds && step.fires === "before-approval" && branch.intended === step.position + 1 && !isSaved(s, step)) {
          branch.intended = step.position;
          if (branch.held === step.id) branch.held = null;
        }
        leave(plan, s, worker);
        if (!hasWork(plan, s, worker)) s.workers[worker].next = "idle";
      },
      say: (before, { worker }, after) => sayPark(plan, before, after, worker),
    }),

    action("choose", {
      each: { worker: plan.workers, choice: choices },
      only: choices.length > 0,
      fair: "weak",
      when: (s, { worker, choice }) =>
        s.workers[worker].next === "record" && mustChoose(s, worker) && stepOf(s, worker).choices.includes(choice),
      run(s, { worker, choice }) {
        s.workers[worker].outcome = choice as Exit;
      },
      say: (before, { worker, choice }) =>
        `worker ${worker} chooses ${choice.replace("chose ", "")} at ${stepOf(before, worker).id}`,
    }),

    // A transaction is saved at once. A step has one record, so a second transaction on it is rolled back.
    action("record", {
      ...always,
      when: (s, { worker }) =>
        s.workers[worker].next === "record" &&
        !mustChoose(s, worker) &&
        !(durability === "async" && hasUnsavedRecord(s, worker)),
      run(s, { worker }) {
        const step = stepOf(s, worker);
        const me = s.workers[worker];
        const outcome = (plan.isRouted && me.outcome) || null;
        const commits = step.effect === "transactional" && !isFailure(outcome ?? "ok");
        if (commits && !isSaved(s, step) && reachesEffect(plan, s, step, false)) {
          deliver(plan, s, step);
          confirm(plan, s, step);
        }
        if (!isSaved(s, step)) goRound(plan, s, step, (outcome ?? "ok") as Outcome);
        if (plan.isRouted) (me.exits as Exit[])[step.branch] = outcome;
        me.ahead[step.branch] = step.position + 1;
        if (durability !== "sync" && !commits) return leave(plan, s, worker);
        me.next = "checkpoint";
        landWrites(plan, s, worker);
      },
      say: (before, { worker }, after) => sayRecord(plan, before, after, worker),
    }),

    // It ends a step whose record is saved. Under `async` and `exit`, it is also what saves the records.
    action("checkpoint", {
      ...always,
      when(s, { worker }) {
        const { next } = s.workers[worker];
        if (next === "checkpoint") return true;
        if (durability === "sync" || !hasUnsaved(s, worker)) return false;
        return durability === "async" || (next === "read" && !hasWork(plan, s, worker));
      },
      run(s, { worker }) {
        landWrites(plan, s, worker);
        const { next } = s.workers[worker];
        if (next === "checkpoint" || next === "read") leave(plan, s, worker);
      },
      say: (before, { worker }) => sayCheckpoint(plan, before, worker),
    }),

    action("rest", {
      ...always,
      when: (s, { worker }) => s.workers[worker].next === "read" && !hasUnsaved(s, worker) && !hasWork(plan, s, worker),
      run(s, { worker }) {
        s.workers[worker].next = "idle";
      },
      say: (_, { worker }) => `worker ${worker} finds nothing that it may run, and stops`,
    }),
  ];
}
