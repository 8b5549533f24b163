// What a pass covers, and what it takes for granted.
import { FOREVER, inWords } from "../../../../models/workflow/duration.ts";
import {
  canErr,
  canFail,
  firesOutside,
  hasApproval,
  hasLapsingKey,
  startsOf,
  type Workflow,
  type WorkflowStep,
  waitOf,
} from "../../../../models/workflow/workflow.ts";
import { counted } from "../../../base/text.ts";
import { keyBounds, undoBounds } from "../assumptions.ts";
import { aboutSteps, byDuration, byValue } from "../names.ts";
import { inertSettings, type RuntimeSetting, stepsBesideApprovals } from "./inert.ts";

type Matters = (name: RuntimeSetting) => boolean;

const CHOICES = ["answers", "runs", "durability", "recovery", "reenters", "claim", "lease", "inDoubt"] as const;

export function boundsOf(workflow: Workflow): string[] {
  const inert = inertSettings(workflow);
  const matters: Matters = (name) => !inert.has(name);
  const choices = CHOICES.filter(matters).map((name) => `${name} ${workflow.runtime[name]}`);
  return [
    `Every order of events with ${limitsOf(workflow, matters).join(", ")}.`,
    ...(choices.length > 0 ? [`A runtime with ${choices.join(", ")}.`] : []),
    ...ofErrors(workflow),
    ...ofRoutes(workflow),
    ...ofAnswers(workflow),
    ...keyBounds(workflow),
    ...undoBounds(workflow),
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

function ofErrors({ steps, onCancel }: Workflow): string[] {
  const cancel =
    onCancel === undefined
      ? "It is assumed that nobody cancels the run."
      : "A cancel may come at any point, and lets a step that has begun run on.";
  if (!steps.some(canFail)) return [`It is assumed that no step fails or times out. ${cancel}`];
  const mayLand = (step: WorkflowStep): boolean => firesOutside(step) && step.errors !== "before-effect";
  const retries = byValue(steps, ({ retry }) =>
    retry === FOREVER ? "until one succeeds" : retry ? `up to ${retry}` : undefined,
  );
  const delays = byDuration(steps, ({ retryDelay }) => retryDelay);
  const apart = steps.some(hasLapsingKey)
    ? ` They are ${delays ? `up to retryDelay apart (${delays}), or else ` : ""}any time apart.`
    : "";
  return [
    ...aboutSteps(
      steps,
      (step) => canErr(step) && mayLand(step),
      (names) => `An attempt at ${names} can fail before or after its effect lands.`,
    ),
    ...aboutSteps(
      steps,
      (step) => canErr(step) && !mayLand(step),
      (names) => `An attempt at ${names} can fail, but is assumed to have no effect if it does.`,
    ),
    ...aboutSteps(
      steps,
      ({ timeout }) => timeout,
      (names, timed) => {
        const limits = byDuration(timed, ({ timeout }) => timeout);
        return `An attempt at ${names} can time out${limits && ` (${limits})`}${timed.some(firesOutside) ? ", and may still land later" : ""}.`;
      },
    ),
    ...(retries ? [`Retries: ${retries}.${apart}`] : []),
    ...aboutSteps(
      steps,
      (step) => !canErr(step),
      (names) => `It is assumed that no error comes from ${names}.`,
    ),
    cancel,
  ];
}

function ofRoutes({ steps }: Workflow): string[] {
  const visits = byValue(steps, ({ maxVisits }) => maxVisits?.toString());
  const items = byValue(steps, (step) => step.items?.toString());
  return [
    ...aboutSteps(
      steps,
      ({ oneOf }) => oneOf,
      (names) => `Data is not followed, so every choice of ${names} can be taken.`,
    ),
    ...(visits ? [`Visits of a loop, each with an effect of its own unless an error caused it: up to ${visits}.`] : []),
    ...(items ? [`Items of a fan-out, each with an effect of its own: ${items}.`] : []),
  ];
}

function ofAnswers(workflow: Workflow): string[] {
  const asking = workflow.steps.filter(({ approval }) => approval);
  if (asking.length === 0) return [];
  const waits = byDuration(asking, (step) => waitOf(step).maxWait);
  const when = waits === "" ? "in the end" : `within its maxWait (${waits})`;
  const timeouts = byDuration(asking, (step) => waitOf(step).timeout);
  const isMeek = !asking.some((step) => waitOf(step).onReject ?? waitOf(step).timeout);
  const isShared = workflow.runtime.answers === "bare" && stepsBesideApprovals(workflow).some((step) => step.approval);
  return [
    ...(isMeek
      ? [`Every answer is assumed to be yes, and to come ${when}. No rejection or timeout is checked.`]
      : [
          ...aboutSteps(
            asking,
            (step) => !waitOf(step).onReject,
            (names) => `The answer for ${names} is assumed never to be no.`,
          ),
          ...aboutSteps(
            asking,
            (step) => !waitOf(step).timeout,
            (names) => `The answer for ${names} is assumed to come ${when}.`,
          ),
          ...aboutSteps(
            asking,
            (step) => waitOf(step).timeout,
            (names) =>
              `The wait of ${names} can time out${timeouts && ` (${timeouts})`}. The store is assumed to keep the first of an answer and a timeout.`,
          ),
        ]),
    ...aboutSteps(
      asking,
      (step) => !waitOf(step).early,
      (names) => `It is assumed that no answer for ${names} comes before the run waits for it.`,
    ),
    ...(isShared
      ? ["An answer is assumed to open one waiting step at a time; --fault shared-answer opens them all."]
      : []),
    ...aboutSteps(
      asking,
      ({ effect, fires }) => effect !== "none" && fires === "before-approval",
      (names) => `The effect of ${names} does not wait for its own approval.`,
    ),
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
