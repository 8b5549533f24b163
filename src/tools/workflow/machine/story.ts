// A trace of a state machine as the lines of a story. States that play no part in it are told in a single line.
import type { Workflow } from "../../../../models/workflow/workflow.ts";
import type { Step, Trace } from "../../../model/trace.ts";
import type { Line } from "../dialect.ts";
import { listed } from "../names.ts";

const ROUTINE = ["call", "pass", "choose", "open", "join"];
const OF_TASKS = ["call", "error", "expected-error"];

export function machineStory({ steps: tasks }: Workflow, { steps }: Trace, focus: readonly string[]): Line[] {
  const told = new Set([...focus, ...tasks.filter(({ approval }) => approval).map(({ id }) => id)]);
  const isAside = (step: Step | undefined): boolean =>
    step !== undefined &&
    step !== steps.at(-1) &&
    ROUTINE.includes(step.action) &&
    !told.has(step.args.state as string);
  const lines: Line[] = [];
  for (let first = 0; first < steps.length; first = lines[lines.length - 1].to) {
    let last = first;
    while (isAside(steps[first]) && isAside(steps[last + 1])) last++;
    const { action, text = action } = steps[first];
    const states = [...new Set(steps.slice(first, last + 1).map(({ args }) => args.state as string))];
    const parties = action === "land" ? ["R"] : last === first && OF_TASKS.includes(action) ? ["E", "R"] : ["E"];
    lines.push({
      from: first + 1,
      to: last + 1,
      text: last > first ? `the run goes by way of ${listed(states)}` : text,
      lanes: [],
      parties,
    });
  }
  return lines;
}
