// A trace as the lines of a story. The steps that play no part in it are told in a single line.
import type { WorkflowState } from "../../../models/workflow/state.ts";
import { stepOf } from "../../../models/workflow/view.ts";
import { type Step, statesOf, type Trace } from "../../model/trace.ts";
import { listed } from "./bounds.ts";

export interface Line {
  /** The numbers of the trace's steps that it tells. */
  readonly from: number;
  readonly to: number;
  /** `run` for several routine actions. */
  readonly action: string;
  readonly worker: number | undefined;
  readonly text: string;
  readonly state: WorkflowState;
}

const ROUTINE = ["read", "claim", "intend", "fire", "record", "checkpoint"];

/** `focus` names the workflow steps that are told action by action. */
export function storyOf(trace: Trace<WorkflowState>, focus: readonly string[]): Line[] {
  const { steps } = trace;
  const states = statesOf(trace);
  const isAside = (index: number): boolean =>
    ROUTINE.includes(steps[index].action) && !focus.includes(stepOf(states[index], steps[index]) ?? "");
  const lines: Line[] = [];
  for (let first = 0; first < steps.length; first = lines[lines.length - 1].to) {
    const worker = steps[first].args.worker as number | undefined;
    const ran: string[] = [];
    let last = first;
    for (let index = first; index < steps.length && steps[index].args.worker === worker && isAside(index); index++) {
      const { action } = steps[index];
      if (action === "record") ran.push(stepOf(states[index], steps[index]) as string);
      if (action === "record" || (action === "checkpoint" && ran.length > 0)) last = index;
    }
    const isRun = last > first && steps[first].action === "read";
    const { action, text = action, state }: Step<WorkflowState> = steps[isRun ? last : first];
    const told = isRun ? { action: "run", text: `worker ${worker} runs ${listed(ran)}` } : { action, text };
    lines.push({ ...told, from: first + 1, to: (isRun ? last : first) + 1, worker, state });
  }
  return lines;
}
