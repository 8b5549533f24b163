// A scenario's trace, with a lane for each process.
import { changesBetween } from "../../base/compare.ts";
import { clipped, counted, printable, type Style } from "../../base/text.ts";
import { statesOf, type Trace } from "../../model/trace.ts";
import { padded, widest, wrap } from "./layout.ts";

const MOST_CHANGES = 6;
const LONGEST_PART = 90;

export function renderLanes(trace: Trace, style: Style, columns: number): string {
  const { steps, loop } = trace;
  const states = statesOf(trace);
  const laneAt = steps.map(({ scene }) => scene?.lane ?? "");
  const lanes = [...new Set(laneAt)].filter(Boolean);
  const nameWidth = widest(lanes.map(printable));
  const numberWidth = String(steps.length).length + 2;
  const room = Math.max(30, columns - (numberWidth + 2 * lanes.length + nameWidth + 5));

  /** A lane is drawn from its first step to its last. `mark` goes in that of the step at `index`. */
  const row = (index: number, number: string, mark: string | undefined, text: string): string => {
    const cells = lanes.map((lane) => {
      if (mark && lane === laneAt[index]) return mark;
      return laneAt.indexOf(lane) <= index && index < laneAt.lastIndexOf(lane) ? style.dim("│") : " ";
    });
    const name = padded(mark ? printable(laneAt[index]) : "", nameWidth);
    return `${style.dim(number.padStart(numberWidth))}  ${cells.join(" ")}  ${style.cyan(name)}  ${text}`.trimEnd();
  };

  const rows: string[] = [];
  for (let index = 0; index < steps.length; index++) {
    if (index === loop) rows.push(row(index - 1, "", undefined, style.yellow("↓ the loop starts here")));
    const first = index;
    const joins = (at: number): boolean => steps[at]?.scene?.routine === true && laneAt[at] === laneAt[first];
    while (joins(first) && joins(index + 1) && index + 1 !== loop) index++;
    if (index > first) {
      rows.push(row(index, "", style.dim("⋮"), style.dim(counted(index + 1 - first, "routine step"))));
      continue;
    }
    const { action, text = "", scene } = steps[index];
    const lines = wrap(printable(text).split(" "), room, " ").map((line) => (scene?.routine ? style.dim(line) : line));
    const place = scene?.at && style.dim(printable(scene.at));
    if (place && wrap([lines.at(-1) as string, place], room, "  ").length === 1) lines.push(`${lines.pop()}  ${place}`);
    else if (place) lines.push(place);
    const changes = scene?.whole ? [] : changesToServices(states[index], states[index + 1]);
    const changed = wrap(changes, room).flatMap((line) => wrap(line.split(" "), room, " "));
    const [head, ...rest] = [...lines, ...changed.map(style.dim)];
    rows.push(row(index, String(index + 1), action.startsWith("crash") ? style.red("✗") : "●", head));
    rows.push(...rest.map((line) => row(index, "", undefined, line)));
  }
  if (loop === steps.length) rows.push(row(loop, "", undefined, style.yellow("■ the run stays here forever")));
  else if (loop !== undefined)
    rows.push(row(steps.length, "", undefined, style.yellow(`↺ back to step ${loop + 1}, forever`)));
  return rows.join("\n");
}

/** What a step did to the services. Its own sentence says what became of the process. */
export function changesToServices(before: unknown, after: unknown): string[] {
  const changes = changesBetween(before, after).filter(({ path }) => !/^processes\b/.test(path));
  const phrases = changes
    .slice(0, MOST_CHANGES)
    .map(({ path, text }) => printable(`${clipped(path, LONGEST_PART)} ${clipped(text, LONGEST_PART)}`));
  return changes.length > MOST_CHANGES ? [...phrases, `${changes.length - MOST_CHANGES} more changes`] : phrases;
}
