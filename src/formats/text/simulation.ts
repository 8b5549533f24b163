import { counted, grouped, plain, printable } from "../../base/text.ts";
import type { SimulationReport } from "../../results/reports.ts";
import { paragraphs, renderColumns } from "./layout.ts";
import {
  firingsOf,
  markOf,
  renderConclusion,
  renderCounterexample,
  renderSubject,
  type TextOptions,
} from "./report.ts";
import { renderWarnings, withWarnings } from "./warnings.ts";

/** The result of random walks, for people. */
export function renderSimulation(report: SimulationReport, options: TextOptions = {}): string {
  const { style = plain } = options;
  const broken = report.properties.filter(({ verdict }) => verdict === "violated");
  const others = report.properties.filter(({ verdict }) => verdict !== "violated");
  const rows = others.map(({ id, kind, trace }) => {
    const unseen = kind === "reachable" ? "not reached" : "no violation seen";
    const seen = trace ? `reached in ${counted(trace.steps.length, "step")}` : unseen;
    return [`${markOf("inconclusive", style)} ${style.bold(printable(id))}`, seen];
  });
  const { verdict, warnings, walks, steps, depth, seed } = report;
  const conclusion =
    broken.length > 0
      ? `${withWarnings(`Violated: ${broken.map(({ id }) => id).join(", ")}.`, warnings)} A shorter trace may exist.`
      : withWarnings("Inconclusive: no violation seen, but random walks can miss one.", warnings);
  const fired = firingsOf(report).join(" · ");
  return paragraphs(
    renderSubject(report, style),
    ...broken.map((property) => renderCounterexample(property, options)),
    renderColumns(rows, ""),
    renderWarnings(warnings, style),
    [
      renderConclusion(verdict, conclusion, style),
      `Took ${counted(walks, "walk")} with seed ${seed}: ${counted(steps, "step")} in all, ${grouped(depth)} in the longest.`,
      fired && style.dim(`Fired: ${fired}`),
    ],
  );
}
