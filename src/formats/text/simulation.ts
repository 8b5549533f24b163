import { counted, grouped, plain, printable } from "../../base/text.ts";
import type { SimulationReport } from "../../results/reports.ts";
import { markOf, renderCounterexample, renderSubject, type TextOptions } from "./report.ts";
import { renderWarnings, withWarnings } from "./warnings.ts";

/** The result of random walks, for people. */
export function renderSimulation(report: SimulationReport, options: TextOptions = {}): string {
  const { style = plain } = options;
  const broken = report.properties.filter(({ verdict }) => verdict === "violated");
  const others = report.properties.filter(({ verdict }) => verdict !== "violated");
  const width = Math.max(0, ...others.map(({ id }) => id.length));
  const lines = others.map(({ id, kind, trace }) => {
    const unseen = kind === "reachable" ? "not reached" : "no violation seen";
    const seen = trace ? `reached in ${counted(trace.steps.length, "step")}` : unseen;
    return `${markOf("inconclusive", style)} ${style.bold(printable(id.padEnd(width)))}  ${seen}`;
  });
  const conclusion =
    broken.length > 0
      ? style.red(
          `${withWarnings(`Violated: ${printable(broken.map(({ id }) => id).join(", "))}.`, report.warnings)} A shorter trace may exist.`,
        )
      : style.yellow(withWarnings("Inconclusive: no violation seen, but random walks can miss one.", report.warnings));
  const { walks, steps, depth, seed, coverage } = report;
  const fired = Object.entries(coverage).map(([action, count]) => `${printable(action)} ${grouped(count)}`);
  const summary = [
    style.bold(conclusion),
    `Took ${counted(walks, "walk")} with seed ${seed}: ${counted(steps, "step")} in all, ${grouped(depth)} in the longest.`,
    ...(fired.length > 0 ? [style.dim(`Fired: ${fired.join(" · ")}`)] : []),
  ];
  const sections = [
    renderSubject(report, style),
    ...broken.map((property) => renderCounterexample(property, options)),
    lines.join("\n"),
    renderWarnings(report.warnings, style),
    summary.join("\n"),
  ];
  return sections.filter((section) => section !== "").join("\n\n");
}
