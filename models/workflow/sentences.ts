// The sentences of a counterexample, in the user's own step names.

import { FOREVER } from "./duration.ts";
import { hasFired, hasLapsed, isBarred, keyAgeOf } from "./effects.ts";
import type { Outcome } from "./flow.ts";
import type { PlannedStep, WorkflowPlan } from "./plan.ts";
import type { State, WorkerPhase } from "./state.ts";
import { firstIdle, hasClaim, hasUnsavedRecord, isSaved } from "./store.ts";

export function sayRead(plan: WorkflowPlan, after: State, worker: number): string {
  const { step: id, waits } = after.workers[worker];
  const step = plan.step(id);
  const rival = plan.workers.find((other) => other !== worker && after.workers[other].step === id);
  if (plan.isRouted && after.workers[worker].outcome) return `worker ${worker} finds that ${id} was not approved`;
  const what = step.approval && !waits ? "the approval" : "the store";
  if (rival !== undefined && !waits) return `worker ${worker} reads ${what} before worker ${rival} records ${id}`;
  if (step.approval && step.fires === "before-approval" && after.approvals[step.id].parked) {
    return `worker ${worker} resumes ${id} ${plan.runtime.reenters ? "from its top" : "where it waited"}`;
  }
  if (hasFired(after, step)) return `worker ${worker} finds no record of ${id}, and starts it again`;
  return step.approval && !waits ? `worker ${worker} reads the approval of ${id}` : `worker ${worker} starts ${id}`;
}

export function sayClaim(before: State, after: State, worker: number): string {
  const { step } = before.workers[worker];
  return `worker ${worker} ${after.workers[worker].step === null ? "is too late to claim" : "claims"} ${step}`;
}

export function sayFire(plan: WorkflowPlan, before: State, after: State, worker: number): string {
  const step = plan.step(before.workers[worker].step);
  const isStale = plan.runtime.claim === "read-path" && before.branches[step.branch].owner !== worker;
  const fires = `worker ${worker} ${isStale ? "wakes without its lease and " : ""}fires ${step.id}`;
  return fires + onArrival(plan, before, after, step);
}

/** What the receiver makes of an effect, as the end of a sentence. */
export function onArrival(plan: WorkflowPlan, before: State, after: State, step: PlannedStep): string {
  if (isBarred(plan, before, step)) return ", and the receiver drops it, since it has been undone";
  if (after.repeated === null) return hasFired(before, step) ? " again, and the receiver drops the repeat" : "";
  if (step.effect !== "keyed") return " again";
  return ` again, ${step.key === "stable" ? "and the receiver has forgotten the key" : "with a new key"}`;
}

export function sayPark(plan: WorkflowPlan, before: State, after: State, worker: number): string {
  const step = plan.step(before.workers[worker].step);
  const commits = after.repeated !== null || hasFired(after, step) !== hasFired(before, step);
  const parks = `worker ${worker} ${commits ? "commits the effect and " : ""}parks ${step.id}`;
  if (!after.approvals[step.id].asked) return `${parks}, which has been answered meanwhile`;
  return `${parks}, and asks for approval${before.approvals[step.id].granted ? " again" : ""}`;
}

export function sayRecord(plan: WorkflowPlan, before: State, after: State, worker: number): string {
  const step = plan.step(before.workers[worker].step);
  const outcome = ((plan.isRouted && before.workers[worker].outcome) || "ok") as Outcome;
  const ending = isSaved(before, step) ? "" : endingOf(plan, step, outcome);
  if (step.effect !== "transactional" || FAILED[outcome]) {
    const what = FAILED[outcome] ? `that ${step.id} ${FAILED[outcome]}` : step.id;
    return `worker ${worker} records ${what}${plan.runtime.durability === "sync" ? "" : ", so far only in memory"}${ending}`;
  }
  if (isSaved(before, step)) return `worker ${worker} finds ${step.id} recorded, and rolls its transaction back`;
  return `worker ${worker} commits ${step.id} with its record${after.repeated === null ? "" : ", a second time"}${ending}`;
}

const FAILED: Partial<Record<Outcome, string>> = {
  error: "failed",
  timeout: "timed out",
  rejected: "was rejected",
  unanswered: "got no answer",
};

/** Where an outcome takes the run, unless it just goes on. */
function endingOf(plan: WorkflowPlan, step: PlannedStep, outcome: Outcome): string {
  const to = plan.flow.routesFrom(step.of).find(({ on }) => on === outcome)?.to ?? "";
  const ending = step.endings[outcome];
  if (ending === "stopped") return `; ${plan.flow.has(to) ? `${to} has had its last visit, so ` : ""}the run fails`;
  if (ending === "unfinished") return "; the run ends here, unfinished";
  return FAILED[outcome] ? `; the run goes to ${to}` : "";
}

export function sayCheckpoint(plan: WorkflowPlan, before: State, worker: number): string {
  const { next, step } = before.workers[worker];
  if (next === "checkpoint") return `worker ${worker} checkpoints after ${step}`;
  return `worker ${worker} saves ${unsaved(plan, before, worker)}`;
}

export function sayStart(plan: WorkflowPlan, before: State, after: State, worker: number): string {
  const does = plan.runtime.runs === "by-id" ? "joins the same run" : "begins another run";
  return `the starting message arrives again, and worker ${worker} ${does}${lapses(plan, before, after, FOREVER)}`;
}

export function sayAnswer(
  plan: WorkflowPlan,
  before: State,
  after: State,
  worker: number,
  step: string,
  wait: string,
): string {
  return `worker ${worker} takes the answer for ${step}${lapses(plan, before, after, wait)}`;
}

export function sayRedeliver(plan: WorkflowPlan, before: State, worker: number, step: PlannedStep): string {
  const which = plan.isRouted && before.approvals[step.id].refusal === "unanswered" ? "late" : "same";
  return `worker ${worker} takes the ${which} answer for ${step.id}${isSaved(before, step) ? ", and finds the record" : ""}`;
}

const BEFORE: Partial<Record<WorkerPhase, string>> = {
  claim: "claims",
  hold: "holds",
  intend: "records its intent to fire",
  fire: "fires",
  park: "parks",
  record: "records",
  checkpoint: "checkpoints after",
};

export function sayCrash(plan: WorkflowPlan, before: State, after: State, worker: number): string {
  const lost = unsaved(plan, before, worker);
  const claims = hasClaim(before, worker) ? ", holding the claim" : "";
  const lapse = lapses(plan, before, after, plan.runtime.maxOutage);
  return `worker ${worker} crashes${moment(before, worker)}${claims}${lost && `, and loses ${lost}`}${lapse}`;
}

export function sayFreeze(plan: WorkflowPlan, before: State, after: State, worker: number): string {
  const expires = before.branches.some(({ owner }, index) => owner === worker && after.branches[index].owner === null);
  const lapse = lapses(plan, before, after, plan.runtime.maxOutage);
  return `worker ${worker} freezes${moment(before, worker)}${expires ? ", and its lease expires" : ""}${lapse}`;
}

export function saySeemDead(plan: WorkflowPlan, before: State, after: State, worker: number): string {
  const task = plan.runtime.recovery === "replay" ? " to replay the run" : "";
  const recovery = `it seems dead, so recovery sends worker ${firstIdle(plan, before)}${task}`;
  const lapse = lapses(plan, before, after, plan.runtime.maxOutage);
  return `worker ${worker} freezes${moment(before, worker)}; ${recovery}${lapse}`;
}

export function sayRecover(plan: WorkflowPlan, worker: number): string {
  const how = {
    continue: "and continues from what is saved",
    replay: "and replays from the first step",
    none: "but does not take up the run",
  }[plan.runtime.recovery];
  return `worker ${worker} comes back, ${how}`;
}

function moment(s: State, worker: number): string {
  const { next, step } = s.workers[worker];
  return step === null ? "" : ` before it ${BEFORE[next]} ${step}`;
}

/** What a worker has only in memory. */
function unsaved(plan: WorkflowPlan, s: State, worker: number): string {
  const { ahead, answer } = s.workers[worker];
  const ids = plan.branches
    .flatMap((chain, index) => chain.slice(s.branches[index].saved, ahead[index]))
    .map(({ id }) => id);
  const records = ids.length > 3 ? `${ids.length} records` : `its record of ${ids.join(", ")}`;
  const parts = [...(ids.length > 0 ? [records] : []), ...(answer === null ? [] : [`the answer for ${answer}`])];
  return parts.join(" and ") || (hasUnsavedRecord(s, worker) ? "a record that the store already has" : "");
}

/** What a wait did to the keys, as the end of a sentence. */
export function lapses(plan: WorkflowPlan, before: State, after: State, wait: string): string {
  const aged = plan.keyed.filter((step) => keyAgeOf(after, step) > keyAgeOf(before, step));
  if (aged.length === 0) return "";
  const passes = wait === FOREVER ? "; any time may pass" : `; ${wait} may pass`;
  const lapsed = aged.filter((step) => hasLapsed(plan, after, step));
  if (lapsed.length === 0) return passes;
  const [{ id, keyTtl }] = lapsed;
  return `${passes}, and ${lapsed.length === 1 ? `the ${keyTtl} key of ${id} lapses` : `${lapsed.length} keys lapse`}`;
}
