import { canFreeze, FOREVER, type Workflow } from "../../models/workflow/workflow.ts";
import { counted } from "../report/style.ts";

const MOST_NAMED = 6;

/** What a pass covers, and what it takes for granted. */
export function boundsOf(workflow: Workflow): string[] {
  const { steps, runtime } = workflow;
  const { workers, deliveries, crashes, freezes, maxOutage } = runtime;
  const failures = [
    crashes === 0 ? "no crash" : `up to ${counted(crashes, "crash", "crashes")}`,
    ...(canFreeze(workflow) ? [`up to ${counted(freezes, "freeze")}`] : []),
  ];
  const limits = [counted(workers, "worker"), ...failures];
  if (crashes > 0 || canFreeze(workflow)) {
    limits.push(maxOutage === FOREVER ? "outages of any length" : `outages of up to ${maxOutage} each`);
  }
  if (steps.some((step) => step.approval)) {
    limits.push(deliveries === 1 ? "each answer delivered once" : `each answer delivered up to ${deliveries} times`);
  }
  const settings = (["durability", "recovery", "reenters", "claim", "lease", "inDoubt"] as const).map(
    (name) => `${name} ${runtime[name]}`,
  );
  const bounds = [`Every order of events with ${limits.join(", ")}.`, `A runtime with ${settings.join(", ")}.`];

  const early = steps.filter((step) => step.effect !== "none" && step.fires === "before-approval");
  if (early.length > 0)
    bounds.push(`No approval guards the effect of ${listed(early.map(({ id }) => id))}: it fires first.`);
  if (workers > 1 && steps.some((step) => step.effect === "transactional")) {
    bounds.push("The store keeps one record for a step, and rolls back a second transaction on it.");
  }
  if (workers > 1 && runtime.claim === "read-path" && runtime.lease && runtime.inDoubt === "hold") {
    bounds.push("The store refuses an intent from a worker whose lease has expired.");
  }
  return bounds;
}

/** "a, b and c". A long list is cut short in the middle. */
export function listed(names: readonly string[]): string {
  const shown =
    names.length > MOST_NAMED ? [...names.slice(0, 3), `${names.length - 4} more`, ...names.slice(-1)] : names;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join("");
}
