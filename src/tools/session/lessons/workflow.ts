// What the contract's model leaves out: an effect and its record are two actions, and there is more than one worker.
import { FOREVER } from "../../../../models/workflow/duration.ts";
import { workflowFamily } from "../../../../models/workflow/index.ts";
import { DEFAULT_RUNTIME, type Workflow, type WorkflowStep } from "../../../../models/workflow/workflow.ts";
import type { Lesson } from "./lesson.ts";

/** A workflow with one step, which pays. */
function paying(
  approval: WorkflowStep["approval"],
  runtime: Partial<Workflow["runtime"]>,
): Pick<Lesson, "family" | "picture" | "properties" | "broken"> {
  const workflow: Workflow = {
    name: "refund",
    steps: [
      { id: "pay", needs: [], effect: "plain", key: "stable", keyTtl: FOREVER, approval, fires: "after-approval" },
    ],
    runtime: { ...DEFAULT_RUNTIME, ...runtime },
  };
  const picture = { kind: "workflow", workflow } as const;
  return { family: workflowFamily(workflow), picture, properties: ["EO:pay"], broken: {} };
}

export const workflowLessons: readonly Lesson[] = [
  {
    id: "window",
    title: "Paid, but not written down",
    topic: "the effect window",
    story: [
      "Until now, a step fired its effect and saved its checkpoint in one move. No real runtime can do that. The bank is one system and your database is another, so a worker first fires the payment and then records it.",
      "This runtime has none of the earlier faults. After a crash it reads the store, and runs whatever has no record.",
    ],
    challenge: "Pay the refund twice, with a single crash.",
    ...paying(false, { crashes: 1 }),
    repaired: { params: { "runtime.inDoubt": "hold" } },
    bridges: ["intend", "hold"],
    repair:
      "The worker now records its intent before it fires. An intent with no record is held for a person to settle, not retried.",
    moral:
      "The window between an effect and its record cannot be closed. Give the effect an idempotency key, or hold it when in doubt.",
  },
  {
    id: "race",
    title: "Two workers, one approval",
    topic: "concurrent resume",
    story: [
      "You scale up to two workers that share one store. The manager approves a refund once, but the webhook that carries her answer is delivered twice, and each worker gets a copy.",
      "Each worker is careful: it reads the store, and pays only if there is no record. Nothing will crash.",
    ],
    challenge: "Get both workers to pay.",
    ...paying({ maxWait: FOREVER }, { workers: 2, deliveries: 2, crashes: 0, freezes: 0 }),
    repaired: { params: { "runtime.claim": "read-path" } },
    bridges: ["claim", "rest"],
    repair: "A worker must now claim the step in the store before it runs it, and only one claim can succeed.",
    moral: "What a worker read may be stale by the time it acts. Checking is not enough: claim first, and then fire.",
  },
];
