import { describeChanges } from "../../base/compare.ts";
import { labelOf, showFields } from "../../base/show.ts";
import { counted, plain, printable, type Style } from "../../base/text.ts";
import { statesOf, type Trace } from "../../model/trace.ts";
import { renderLanes } from "./lanes.ts";
import { padded, widest, wrap } from "./layout.ts";

/** A longer trace is shown as this many steps from each end. */
const ENDS = 15;
/** A longer label, such as one that names a message, gets a line to itself. */
const LONGEST_LABEL = 28;

/** A trace as a story: a sentence for each step if the model has them, and only the fields that changed. */
export function renderTrace(trace: Trace, style: Style = plain, columns = 100, { showStart = false } = {}): string {
  const { steps, loop } = trace;
  if (steps[0]?.scene) return renderLanes(trace, style, columns);
  const states = statesOf(trace);
  const elided = steps.length > 2 * ENDS + 10;
  const isShown = (number: number): boolean =>
    !elided ||
    number <= ENDS ||
    number > steps.length - ENDS ||
    (loop !== undefined && Math.abs(number - loop - 0.5) < 2);
  const numbers = steps.map((_, index) => index + 1).filter(isShown);
  const labels = new Map(numbers.map((number) => [number, printable(labelOf(steps[number - 1]))]));
  const isShort = (label: string): boolean => widest([label]) <= LONGEST_LABEL;
  const labelWidth = widest(["start", ...labels.values()].filter(isShort));
  const numberWidth = String(steps.length).length + 2;
  const margin = " ".repeat(numberWidth + 2);
  const indent = margin + " ".repeat(labelWidth + 2);
  const flow = (parts: string[]): string[] => wrap(parts.map(printable), Math.max(30, columns - indent.length));
  const row = (number: number, label: string, lines: string[]): string => {
    const head = `${style.dim(String(number).padStart(numberWidth))}  ${style.cyan(padded(label, labelWidth))}`;
    return head + (isShort(label) ? "  " : `\n${indent}`) + lines.join(`\n${indent}`);
  };

  const rows: string[] = [];
  // A model that tells its own story needs no listing of where it starts.
  if (showStart || steps[0]?.text === undefined) rows.push(row(0, "start", flow(showFields(trace.initial))));
  numbers.forEach((number, position) => {
    const skipped = number - 1 - (numbers[position - 1] ?? 0);
    if (skipped > 0) rows.push(margin + style.dim(`⋮ ${counted(skipped, "more step")}; the JSON report has them all`));
    if (number - 1 === loop) rows.push(margin + style.yellow("↓ the loop starts here"));
    const lines = flow(describeChanges(states[number - 1], states[number]));
    const { text } = steps[number - 1];
    const told = text === undefined ? lines : [printable(text), ...lines.map((line) => style.dim(line))];
    rows.push(row(number, labels.get(number) as string, told));
  });
  if (loop === steps.length) rows.push(margin + style.yellow("■ the run stays here forever"));
  else if (loop !== undefined) rows.push(margin + style.yellow(`↺ back to step ${loop + 1}, forever`));
  return rows.join("\n");
}
