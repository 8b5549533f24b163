// The change that answers a counterexample which no key and no setting of the store can mend.
import { FOREVER } from "../../../models/workflow/duration.ts";
import { FAIL, type Workflow } from "../../../models/workflow/workflow.ts";
import { ADDRESS_ANSWERS } from "./changes.ts";
import type { RootCause } from "./dialect.ts";
import { undoOf } from "./findings.ts";
import type { Fix } from "./report.ts";

export function repairFor(cause: RootCause, workflow: Workflow): Fix | undefined {
  const { kind, steps, at, route, last } = cause;
  const [id] = steps;
  const set = (step: string, field: string, value: string | boolean): Pick<Fix, "step" | "params"> => ({
    step,
    params: { [`steps.${step}.${field}`]: value },
  });
  switch (kind) {
    case "stale-answer":
      return ADDRESS_ANSWERS;
    case "refusal-leads-on":
    case "error-leads-on":
      if (route === undefined) return undefined;
      return {
        kind: "stop",
        step: at,
        params: { [route]: FAIL },
        summary: "let the run fail, and not go on unapproved",
        price: "nothing after it runs",
      };
    case "lost-answer": {
      const waiting = workflow.steps.find(
        (step) => steps.includes(step.id) && step.approval && step.approval.early === "lost",
      );
      const words = {
        summary: "keep an answer that comes early",
        price: "a place to store answers that nothing waits for yet",
      };
      return { kind: "keep-early", ...set(waiting?.id ?? id, "approval.early", "kept"), ...words };
    }
    case "lands-after-undo": {
      const words = {
        summary: "leave a tombstone, so that the receiver drops a late attempt",
        price: "the receiver must remember each undo, even one of nothing",
      };
      return { kind: "tombstone", ...set(last as string, "tombstone", true), ...words };
    }
    case "undo-fails": {
      const words = {
        summary: "retry the undo until it succeeds",
        price: "a run may stay open for long, and someone must notice",
      };
      return { kind: "retry-undo", ...set(id, "retry", FOREVER), ...words };
    }
    case "own-failure":
    case "other-failure":
      return undoRepair(cause, workflow);
    default:
      return undefined;
  }
}

/** A failure goes to the undo of the latest effect, and each undo on to that of the one before. */
function undoRepair({ kind, steps: [id], at, route, last }: RootCause, workflow: Workflow): Fix | undefined {
  const price = "the undo must do no harm where nothing has landed";
  const undo = undoOf(workflow, id) as string;
  if (kind === "own-failure" && route) {
    return {
      kind: "undo-own",
      step: at,
      params: { [route]: undo },
      summary: "send its own failure to its undo too",
      price,
    };
  }
  const ids = workflow.steps.map((step) => step.id);
  const isTooFar = ids.slice(0, ids.indexOf(id)).some((earlier) => undoOf(workflow, earlier) === last);
  if (last !== undefined && last !== undo && !isTooFar) {
    return {
      kind: "undo-next",
      step: last,
      params: { [`steps.${last}.next`]: undo },
      summary: `go on to ${undo}`,
      price,
    };
  }
  if (route === undefined) return undefined;
  const before = at === undefined ? ids : ids.slice(0, ids.indexOf(at));
  const to = before.map((step) => undoOf(workflow, step)).findLast((other) => other && other !== at) ?? undo;
  return {
    kind: "undo",
    step: at,
    params: { [route]: to },
    summary: `send ${at ? "its failure" : "a cancel"} to ${to}`,
    price,
  };
}
