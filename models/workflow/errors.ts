// Attempts that go wrong. An error may come before or after the effect, and an attempt that timed out may land later.
import { type AddAction, action } from "./actions.ts";
import { FOREVER } from "./duration.ts";
import { deliver, forgetKeys, passTime } from "./effects.ts";
import { forgetBranches } from "./past.ts";
import type { PlannedStep, WorkflowPlan } from "./plan.ts";
import { afterEffect, reachesEffect } from "./route.ts";
import { lapses, onArrival } from "./sentences.ts";
import type { State, WorkflowState } from "./state.ts";
import { canErr, firesOutside } from "./workflow.ts";

export function errorActions(plan: WorkflowPlan): AddAction[] {
  const stepOf = (s: State, worker: number): PlannedStep => plan.step(s.workers[worker].step);
  const hasTimeouts = plan.steps.some(({ timeout }) => timeout !== undefined);

  return [
    action("error", {
      each: { worker: plan.workers, lands: ["never", "before"] },
      only: plan.steps.some(canErr),
      when(s, { worker, lands }) {
        if (!isAttempting(plan, s, worker)) return false;
        const step = stepOf(s, worker);
        return canErr(step) && (lands === "never" || (firesOutside(step) && step.errors !== "before-effect"));
      },
      run(s, { worker, lands }) {
        if (lands === "before") deliver(plan, s, stepOf(s, worker));
        retryOrGiveUp(plan, s, worker, "error");
      },
      say(before, { worker, lands }, after) {
        const step = stepOf(before, worker);
        const fails = `tries ${step.id}, which fails${step.effect === "none" ? "" : " before it has any effect"}`;
        const errs = `fires ${step.id}${onArrival(plan, before, after, step)}, but gets an error back`;
        return `worker ${worker} ${lands === "never" ? fails : errs}${sequel(plan, before, after, worker)}`;
      },
    }),

    action("time-out", {
      each: { worker: plan.workers, lands: ["never", "before", "later"] },
      only: hasTimeouts,
      when(s, { worker, lands }) {
        if (!isAttempting(plan, s, worker) || stepOf(s, worker).timeout === undefined) return false;
        return lands === "never" || (firesOutside(stepOf(s, worker)) && (lands === "before" || s.late === null));
      },
      run(s, { worker, lands }) {
        const step = stepOf(s, worker);
        if (lands === "before") deliver(plan, s, step);
        if (lands === "later") s.late = step.id;
        passTime(plan, s, step.timeout as string);
        retryOrGiveUp(plan, s, worker, "timeout");
      },
      say(before, { worker, lands }, after) {
        const step = stepOf(before, worker);
        const told = {
          before: `fires ${step.id}${onArrival(plan, before, after, step)}, but hears nothing within ${step.timeout}`,
          later: `tries ${step.id}, which times out after ${step.timeout} and is still on its way`,
          never: `tries ${step.id}, which times out after ${step.timeout}`,
        };
        return `worker ${worker} ${told[lands]}${sequel(plan, before, after, worker)}`;
      },
    }),

    action("land", {
      only: hasTimeouts,
      fair: "weak",
      when: (s) => s.late !== null,
      run(s) {
        deliver(plan, s, plan.step(s.late ?? null));
        s.late = null;
        forgetBranches(plan, s);
        forgetKeys(plan, s);
      },
      say(before, _, after) {
        const step = plan.step(before.late ?? null);
        return `the attempt that timed out gets through, and fires ${step.id}${onArrival(plan, before, after, step)}`;
      },
    }),
  ];
}

/** A step with nothing to fire outside the store does its work just before its record, or ahead of its wait. */
function isAttempting(plan: WorkflowPlan, s: State, worker: number): boolean {
  const { next, step, outcome } = s.workers[worker];
  if (next !== "record" && next !== "park") return next === "fire";
  const planned = plan.step(step);
  return outcome === null && !firesOutside(planned) && reachesEffect(plan, s, planned, next === "park");
}

/** The worker counts its retries in memory, so a crash gives the step all of them again. */
function retryOrGiveUp(plan: WorkflowPlan, s: WorkflowState, worker: number, outcome: "error" | "timeout"): void {
  const me = s.workers[worker];
  const { retry = 0, retryDelay = FOREVER } = plan.step(me.step);
  if (retry === FOREVER) passTime(plan, s, FOREVER);
  else if ((me.retries as number) < retry) {
    me.retries = (me.retries as number) + 1;
    passTime(plan, s, retryDelay);
  } else {
    Object.assign(me, { outcome, retries: 0, waits: false });
    if (me.next !== "record") me.next = afterEffect(plan, false);
  }
}

function sequel(plan: WorkflowPlan, before: State, after: State, worker: number): string {
  const { retry = 0, retryDelay = FOREVER } = plan.step(before.workers[worker].step);
  const { outcome } = after.workers[worker];
  if (outcome === "error" || outcome === "timeout") return retry === 0 ? "" : ", and has no retry left";
  return `, and will retry${lapses(plan, before, after, retry === FOREVER ? FOREVER : retryDelay)}`;
}
