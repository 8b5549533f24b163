// What a pass covers, and what it takes for granted.
import { type Duration, FOREVER, inWords } from "../../../models/workflow/duration.ts";
import { besideApprovals } from "../../../models/workflow/order.ts";
import {
  canRunTwice,
  hasApproval,
  hasStableKey,
  startsOf,
  type Workflow,
  type WorkflowStep,
} from "../../../models/workflow/workflow.ts";
import { counted } from "../../base/text.ts";
import { inertSettings, type RuntimeSetting } from "./inert.ts";

type Matters = (name: RuntimeSetting) => boolean;

const MOST_NAMED = 6;
const CHOICES = ["answers", "runs", "durability", "recovery", "reenters", "claim", "lease", "inDoubt"] as const;

export function boundsOf(workflow: Workflow): string[] {
  const inert = inertSettings(workflow);
  const matters: Matters = (name) => !inert.has(name);
  const choices = CHOICES.filter(matters).map((name) => `${name} ${workflow.runtime[name]}`);
  return [
    `Every order of events with ${limitsOf(workflow, matters).join(", ")}.`,
    ...(choices.length > 0 ? [`A runtime with ${choices.join(", ")}.`] : []),
    ...ofAnswers(workflow),
    ...ofKeys(workflow),
    ...ofStore(workflow, matters),
  ];
}

function limitsOf(workflow: Workflow, matters: Matters): string[] {
  const { workers, deliveries, crashes, freezes, maxOutage } = workflow.runtime;
  const upTo = (count: number, noun: string, plural?: string): string =>
    count === 0 ? `no ${noun}` : `up to ${counted(count, noun, plural)}`;
  const delivered = (what: string, times: number): string =>
    `${what} delivered ${times === 1 ? "once" : `up to ${times} times`}`;
  const isBounded = matters("maxOutage") && maxOutage !== FOREVER;
  const outages = isBounded ? `outages of up to ${inWords(maxOutage)} each` : "outages of any length";
  return [
    counted(matters("workers") ? workers : 1, "worker"),
    upTo(crashes, "crash", "crashes"),
    ...(matters("freezes") ? [upTo(freezes, "freeze")] : []),
    ...(crashes > 0 || (matters("freezes") && freezes > 0) ? [outages] : []),
    delivered("the start", startsOf(workflow)),
    ...(hasApproval(workflow) ? [delivered("each answer", deliveries)] : []),
  ];
}

function ofAnswers(workflow: Workflow): string[] {
  if (!hasApproval(workflow)) return [];
  const { steps, runtime } = workflow;
  const waits = byDuration(steps, ({ approval }) => (approval ? approval.maxWait : FOREVER));
  const when = waits === "" ? "in the end" : `within its maxWait (${waits})`;
  const sentences = [`Every answer is assumed to be yes, and to come ${when}. No rejection or timeout is checked.`];
  if (runtime.answers === "bare" && besideApprovals(steps).some((step) => step.approval)) {
    sentences.push("An answer is assumed to open one waiting step at a time; --fault shared-answer opens them all.");
  }
  const early = steps.filter((step) => step.effect !== "none" && step.fires === "before-approval");
  if (early.length > 0) sentences.push(`The effect of ${namesOf(early)} does not wait for its own approval.`);
  return sentences;
}

function ofKeys(workflow: Workflow): string[] {
  const keyed = workflow.steps.filter(hasStableKey);
  if (keyed.length === 0) return [];
  const where = canRunTwice(workflow) ? "on every attempt and in every run" : "on every attempt";
  const lives = byDuration(keyed, ({ keyTtl }) => keyTtl);
  const kept = lives === "" ? "for good" : `for its keyTtl (${lives})`;
  return [
    `${keyed.length > 1 ? "Each" : "The"} key of ${namesOf(keyed)} is assumed to be the same ${where}, and to be remembered ${kept}.`,
  ];
}

function ofStore({ steps, runtime }: Workflow, matters: Matters): string[] {
  const sentences: string[] = [];
  if (!matters("workers")) return sentences;
  if (steps.some((step) => step.effect === "transactional")) {
    sentences.push("The store keeps one record for a step, and rolls back a second transaction on it.");
  }
  if (runtime.claim === "read-path" && matters("lease") && runtime.lease && runtime.inDoubt === "hold") {
    sentences.push("The store refuses an intent from a worker whose lease has expired.");
  }
  return sentences;
}

/** Such as "3 days for a and b; 1 hour for c". It leaves out the steps that have no bound. */
function byDuration(steps: readonly WorkflowStep[], durationOf: (step: WorkflowStep) => Duration): string {
  const durations = [...new Set(steps.map(durationOf))].filter((duration) => duration !== FOREVER);
  return durations
    .map((duration) => `${inWords(duration)} for ${namesOf(steps.filter((step) => durationOf(step) === duration))}`)
    .join("; ");
}

function namesOf(steps: readonly WorkflowStep[]): string {
  return listed(steps.map(({ id }) => id));
}

/** "a, b and c". A long list is cut short in the middle. */
export function listed(names: readonly string[]): string {
  const shown =
    names.length > MOST_NAMED ? [...names.slice(0, 3), `${names.length - 4} more`, ...names.slice(-1)] : names;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join("");
}
