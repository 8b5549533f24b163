import { counted, plain, printable } from "../../base/text.ts";
import type { Rerun } from "../rerun.ts";
import { paragraphs } from "./layout.ts";
import { renderCounterexample, type TextOptions } from "./report.ts";
import { renderTrace } from "./trace.ts";
import { renderWarnings, withWarnings } from "./warnings.ts";

/** Replayed traces, for people: each as a story, then the warnings, then what they break. */
export function renderReruns(reruns: readonly Rerun[], warnings: readonly string[], options: TextOptions): string {
  const { style = plain } = options;
  const broken = new Set(reruns.flatMap(({ violations }) => violations.map(({ id }) => printable(id))));
  const conclusion =
    broken.size > 0
      ? style.red(`Violated: ${[...broken].join(", ")}.`)
      : withWarnings("No property is broken.", warnings);
  const steps = reruns.reduce((sum, { trace }) => sum + trace.steps.length, 0);
  const stutters = reruns.reduce((sum, each) => sum + each.stutters, 0);
  return paragraphs(...reruns.map((rerun) => renderRerun(rerun, options)), renderWarnings(warnings, style), [
    style.bold(conclusion),
    `Replayed ${counted(reruns.length, "trace")}, ${counted(steps, "step")}; the model agrees with each.`,
    stutters > 0 && `Left out ${counted(stutters, "step")} that changed nothing.`,
  ]);
}

function renderRerun({ property, trace, violations }: Rerun, options: TextOptions): string {
  const { style = plain, columns } = options;
  const own = violations.find(({ id }) => id === property);
  if (own) return renderCounterexample(own, options);
  const title = property === undefined ? "The trace" : `The trace for ${printable(property)}, which it does not break`;
  const heading = `${style.bold(title)} (${counted(trace.steps.length, "step")})`;
  const headlines = violations.map((violation) => {
    const when = violation.kind === "liveness" ? "" : style.dim(` (at step ${violation.trace?.steps.length})`);
    return renderCounterexample({ ...violation, trace: undefined, fairness: undefined }, options) + when;
  });
  return paragraphs(heading, renderTrace(trace, style, columns), headlines);
}
