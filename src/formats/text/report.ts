import { showArguments } from "../../base/show.ts";
import { assignments, counted, grouped, plain, printable, type Style } from "../../base/text.ts";
import type { PropertyReport, Report, StopReason, Verdict } from "../../results/reports.ts";
import { padded, paragraphs, widest, wrap } from "./layout.ts";
import { renderTrace } from "./trace.ts";
import { renderWarnings, withWarnings } from "./warnings.ts";

export interface TextOptions {
  readonly style?: Style;
  readonly columns?: number;
  /** The command that reproduces one property's counterexample. */
  readonly command?: (property: PropertyReport) => string;
}

const MARKS = { holds: "✓", violated: "✗", inconclusive: "?" } as const;
const COLOURS = { holds: "green", violated: "red", inconclusive: "yellow" } as const;

const STOPS: Readonly<Record<StopReason, string>> = {
  bail: "The search stopped after the first level with a violation.",
  "max-states": "The search stopped at the state limit. Raise --max-states to go on.",
  "max-depth": "The search stopped at the depth limit. Raise --max-depth to go on.",
  "max-time": "The search stopped at the time limit. Raise --max-time to go on.",
  "max-memory": "The search stopped at the memory limit. Raise --max-memory, or try smaller parameters.",
  interrupted: "The search was interrupted.",
  bound: "A bound stopped a process that had more to do.",
};

/** A report for people: each counterexample as a story, then the other properties, then the verdict. */
export function renderReport(report: Report, options: TextOptions = {}): string {
  const { style = plain } = options;
  const told = report.properties.filter(({ verdict, trace }) => verdict === "violated" && trace);
  const others = report.properties.filter((property) => !told.includes(property));
  const idWidth = widest(others.map(({ id }) => printable(id)));
  return paragraphs(
    renderSubject(report, style),
    ...told.map((property) => renderCounterexample(property, options)),
    others.map((property) => headline(property, style, idWidth)),
    renderWarnings(report.warnings, style),
    summary(report, style, options.columns),
  );
}

/** Which model this is, on one or two lines. */
export function renderSubject(
  { model, params, faults }: Pick<Report, "model" | "params" | "faults">,
  style: Style,
): string {
  const title = style.bold(printable(model)) + (faults.length > 0 ? ` with ${printable(faults.join(", "))}` : "");
  const settings = printable(assignments(params).join(" "));
  return paragraphs([title, settings && style.dim(settings)]);
}

/** One property with its trace. */
export function renderCounterexample(
  property: PropertyReport,
  { style = plain, columns, command }: TextOptions,
): string {
  const { trace, fairness = [] } = property;
  const why = trace?.loop === trace?.steps.length ? "Why the run may stop:" : "Why the loop is fair:";
  return paragraphs(
    headline(property, style, 0),
    trace && renderTrace(trace, style, columns),
    fairness.length > 0 && [`  ${why}`, ...fairness.map((reason) => `    ${printable(reason)}`)],
    command && style.dim(`  Reproduce: ${command(property)}`),
  );
}

/** A verdict's mark, in its colour. */
export function markOf(verdict: Verdict, style: Style): string {
  return style[COLOURS[verdict]](MARKS[verdict]);
}

/** A verdict's sentence, in bold and in its colour. */
export function renderConclusion(verdict: Verdict, sentence: string, style: Style): string {
  return style.bold(style[COLOURS[verdict]](printable(sentence)));
}

/** How often each action fired. */
export function firingsOf({ coverage }: Pick<Report, "coverage">): string[] {
  return Object.entries(coverage).map(([action, count]) => `${printable(action)} ${grouped(count)}`);
}

function headline(property: PropertyReport, style: Style, idWidth: number): string {
  const { id, name, verdict, args, explanation, trace } = property;
  const subject = [name, args && verdict === "violated" && `for ${showArguments(args)}`].filter(Boolean).join(", ");
  const words = [subject, verdict === "inconclusive" ? "not decided" : explanation].filter(Boolean).join(": ");
  const steps = trace && counted(trace.steps.length, "step");
  const length = steps && style.dim(verdict === "holds" ? `(reached in ${steps})` : `(${steps})`);
  const detail = [printable(words), length].filter(Boolean).join(" ");
  return `${markOf(verdict, style)} ${style.bold(padded(printable(id), detail ? idWidth : 0))}  ${detail}`.trimEnd();
}

function waysToSaveMemory({ stoppedBy, properties, collisionOdds }: Report): string {
  const flags = [
    ...(properties.some(({ kind }) => kind === "liveness") ? ["--no-liveness"] : []),
    ...(collisionOdds === undefined ? ["--store fingerprint"] : []),
  ];
  if (stoppedBy !== "max-memory") return "";
  const less = flags.length > 0 ? `\nIt needs less with ${flags.join(" or ")}.` : "";
  const heap =
    "\nA system also needs room on the JavaScript heap, which NODE_OPTIONS=--max-old-space-size=MB enlarges.";
  return collisionOdds === undefined ? less : less + heap;
}

/** What a scenario's search covered, and if it was cut short, what made it so large. */
function renderScenario({ scenario, stoppedBy = "bail" }: Report, columns: number): string[] {
  if (scenario === undefined) return [];
  const listed = (title: string, parts: readonly string[]): string =>
    `${title}: ${wrap(parts.map(printable), columns - title.length - 2).join(`\n${" ".repeat(title.length + 2)}`)}`;
  const sizes = Object.entries(scenario.sizes).map(([what, count]) => `${grouped(count)} ${what}`);
  const advice = "These multiply. Lower the bounds, keep logs and counters out of the state, or use rmc simulate.";
  return [
    ...scenario.cuts.flatMap((cut) => wrap(printable(cut).split(" "), columns - 2, " ").map((line) => `  ${line}`)),
    listed("Bounds", scenario.bounds),
    ...(stoppedBy === "bail" || stoppedBy === "bound" || sizes.length === 0
      ? []
      : [listed("Largest", sizes.slice(0, 5)), advice]),
  ];
}

function renderSymmetry({ symmetry }: Report): string | undefined {
  if (symmetry === undefined) return undefined;
  if (symmetry.unusedFor !== undefined)
    return printable(`Symmetry was not used, because ${symmetry.unusedFor} needs every renaming of a state.`);
  return printable(
    `Each state stands for all its renamings of ${symmetry.values.map((names) => names.join(", ")).join(" and of ")}.`,
  );
}

function summary(report: Report, style: Style, columns = 100): string {
  const { verdict, properties, stoppedBy, collisionOdds, warnings } = report;
  const broken = properties.filter((property) => property.verdict === "violated").map(({ id }) => id);
  const all = properties.length > 1 && warnings.length === 0 ? `: all ${grouped(properties.length)} properties` : "";
  const within = report.constrained ? " within the constraint" : "";
  const conclusion = {
    holds: properties.length === 0 ? "Nothing to check." : `Holds${within}${all}.`,
    violated: `Violated: ${broken.join(", ")}.`,
    inconclusive: "Inconclusive: no violation so far, but the search is not complete.",
  }[verdict];
  const size = `${counted(report.states, "state")}, ${counted(report.transitions, "transition")}, depth ${grouped(report.depth)}${within && verdict !== "holds" ? `,${within}` : ""}`;
  const fired = wrap(firingsOf(report), columns - 7);
  return paragraphs([
    renderConclusion(verdict, withWarnings(conclusion, warnings), style),
    stoppedBy ? `${STOPS[stoppedBy]}${waysToSaveMemory(report)}\nCovered: ${size}.` : `Searched all ${size}.`,
    renderSymmetry(report),
    ...renderScenario(report, columns),
    collisionOdds !== undefined &&
      `The chance that two states shared a 64-bit fingerprint is about ${collisionOdds.toExponential(1)}.`,
    fired.length > 0 && !report.scenario && style.dim(`Fired: ${fired.join("\n       ")}`),
  ]);
}
