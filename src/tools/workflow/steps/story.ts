// A trace as the lines of a story. The steps that play no part in it are told in a single line.
import { WorkflowPlan } from "../../../../models/workflow/plan.ts";
import type { WorkflowState } from "../../../../models/workflow/state.ts";
import { MISHAPS, stepOf } from "../../../../models/workflow/view.ts";
import type { Workflow } from "../../../../models/workflow/workflow.ts";
import { type Step, statesOf, type Trace } from "../../../model/trace.ts";
import type { Line } from "../dialect.ts";
import { listed } from "../names.ts";

const ROUTINE = ["read", "claim", "intend", "fire", "record", "checkpoint"];
const OFF_STAGE = [
  "crash",
  "freeze",
  "seem-dead",
  "recover",
  "rest",
  "run",
  "start-again",
  "take-over",
  "choose",
  "stop-waiting",
];

export function storyOf(workflow: Workflow, given: Trace, focus: readonly string[]): Line[] {
  const plan = new WorkflowPlan(workflow);
  const trace = given as Trace<WorkflowState>;
  const { steps } = trace;
  const states = statesOf(trace);
  const idAt = (index: number): string | undefined => stepOf(states[index], steps[index]);
  const isEventful = (index: number): boolean => {
    const { outcome } = states[index].workers[steps[index].args.worker as number];
    return steps[index].action === "record" && Boolean(outcome || steps[index].state.ending !== states[index].ending);
  };
  const isAside = (index: number): boolean =>
    ROUTINE.includes(steps[index].action) && !focus.includes(plan.step(idAt(index) ?? null)?.of) && !isEventful(index);
  const lines: Line[] = [];
  for (let first = 0; first < steps.length; first = lines[lines.length - 1].to) {
    const worker = steps[first].args.worker as number | undefined;
    const ran: string[] = [];
    let last = first;
    for (let index = first; index < steps.length && steps[index].args.worker === worker && isAside(index); index++) {
      const { action } = steps[index];
      if (action === "record") ran.push(idAt(index) as string);
      if (action === "record" || (action === "checkpoint" && ran.length > 0)) last = index;
    }
    const isRun = last > first && steps[first].action === "read";
    const told = isRun ? { ...steps[last], action: "run", text: `worker ${worker} runs ${listed(ran)}` } : steps[first];
    lines.push({ from: first + 1, to: (isRun ? last : first) + 1, ...lineOf(told, worker) });
  }
  return lines;
}

function lineOf(
  { action, text = action, state }: Step<WorkflowState>,
  worker: number | undefined,
): Omit<Line, "from" | "to"> {
  const lanes = Object.entries(state.workers).map(([lane, { next }]) => {
    if (Number(lane) === worker) return MISHAPS.includes(action) ? "fails" : "acts";
    return next === "idle" || next === "down" ? "asleep" : "awake";
  });
  return { text, lanes, parties: partiesOf(action, worker) };
}

function partiesOf(action: string, worker: number | undefined): string[] {
  const lane = `W${worker}`;
  if (worker === undefined) return [action === "land" ? "R" : "S"];
  if (OFF_STAGE.includes(action)) return [lane];
  if (["answer", "redeliver", "misdeliver", "reject"].includes(action)) return ["A", lane];
  if (action === "read") return ["S", lane];
  return [lane, ["fire", "error", "time-out"].includes(action) ? "R" : "S"];
}
