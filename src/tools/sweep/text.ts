import { counted, grouped, printable, type Style } from "../../base/text.ts";
import { renderColumns } from "../../formats/text/table.ts";
import { renderWarnings } from "../../formats/text/warnings.ts";
import { mergedWarnings, type Warned } from "../../results/warnings.ts";
import { type GridPoint, propertyIds, type SweepCell } from "./cell.ts";
import type { Breach, Sweep } from "./summary.ts";

const ERRORS_SHOWN = 3;

/** Every cell as a table, and then what they add up to. `command` gives the command that shows a breach. */
export function renderSweep(sweep: Sweep, style: Style, command: (breach: Breach) => string): string {
  const { cells, smallest, combinations, skipped } = sweep;
  const title = (text: string, body: string): string => `${style.bold(text)}\n${body}`;
  const listed = (breaches: readonly (Breach & { certain?: boolean })[]): string =>
    breaches
      .map((breach) => {
        const steps = breach.steps === undefined ? "" : ` (${counted(breach.steps, "step")})`;
        const doubt = breach.certain === false ? style.yellow("; a smaller one was not decided") : "";
        const line = `${style.red(`✗ ${printable(breach.property)}`)}  ${describe(sweep, breach)}${steps}${doubt}`;
        return `  ${line}\n      ${style.dim(printable(command(breach)))}`;
      })
      .join("\n");

  const sections = [`${style.bold(printable(sweep.model))}  ${counted(cells.length, "check")}`, tableOf(sweep, style)];
  const legend = "✓ holds. ✗ n is violated, and the shortest counterexample has n steps.";
  sections.push(style.dim(sweep.complete ? legend : `${legend} ? is not decided.`));
  if (smallest.length > 0)
    sections.push(title("The smallest configuration that breaks each property:", listed(smallest)));
  if (combinations.length > 0) {
    sections.push(title("Faults that break a property only together, at these parameters:", listed(combinations)));
  }

  const notes: string[] = [];
  const decided = sweep.complete ? "" : ", as far as was decided";
  const unbroken = propertyIds(cells).filter((id) => !smallest.some(({ property }) => property === id));
  if (unbroken.length > 0) notes.push(`Nothing in the grid breaks ${printable(unbroken.join(", "))}${decided}.`);
  if (combinations.length === 0 && cells.some(({ faults }) => faults.length > 1)) {
    notes.push(`No combination of faults breaks more than its members do${decided}.`);
  }
  if (skipped.length > 0) {
    const [{ params, reason }] = skipped;
    const example = `${settings(sweep, { params, faults: [] }).join(" ")}: ${reason}`;
    notes.push(`Skipped ${counted(skipped.length, "choice")} of parameters, such as ${printable(example)}`);
  }
  notes.push(...cautions(cells).map((caution) => style.yellow(caution)));
  if (notes.length > 0) sections.push(notes.join("\n"));
  const { warnings } = sweepWarnings(sweep);
  if (warnings.length > 0) sections.push(renderWarnings(warnings, style));
  return sections.join("\n\n");
}

export function sweepWarnings(sweep: Sweep): Required<Warned> {
  const searched = sweep.cells.filter(({ states }) => states !== undefined);
  return mergedWarnings(searched, (cell) => describe(sweep, cell));
}

/** Why some checks failed, if any did. */
export function describeErrors(sweep: Sweep): string | undefined {
  const failed = sweep.cells.filter(({ verdict }) => verdict === "error");
  if (failed.length === 0) return undefined;
  const shown = failed.slice(0, ERRORS_SHOWN).map((cell) => `With ${describe(sweep, cell)}: ${cell.error}`);
  if (failed.length > shown.length) shown.push("--json and --format csv give the rest.");
  return [`${counted(failed.length, "check")} failed.`, ...shown].join("\n");
}

function cautions(cells: readonly SweepCell[]): string[] {
  const stopped = cells.filter(({ stoppedBy }) => stoppedBy);
  const reasons = [...new Set(stopped.map(({ stoppedBy }) => stoppedBy))].join(", ");
  const odds = cells.reduce((sum, { collisionOdds = 0 }) => sum + collisionOdds, 0);
  return [
    stopped.length > 0 && `${counted(stopped.length, "check")} stopped early or did not run: ${reasons}.`,
    odds > 0 && `The chance that any check mistook two states for one is ${odds.toExponential(1)}.`,
  ].filter((caution) => caution !== false);
}

function tableOf(sweep: Sweep, style: Style): string {
  const ids = propertyIds(sweep.cells);
  const varied = variedIn(sweep);
  const mark = (cell: SweepCell, id: string): string => {
    const property = cell.properties.find((one) => one.id === id);
    if (property?.verdict === "violated") return style.red(`✗ ${property.steps ?? ""}`.trimEnd());
    if (property?.verdict === "holds") return style.dim("✓");
    return property || cell.states === undefined ? style.yellow("?") : "";
  };
  const size = ({ verdict, states, complete, stoppedBy }: SweepCell): string => {
    if (states !== undefined) return grouped(states) + (complete ? "" : "+");
    return verdict === "error" ? style.red("error") : stoppedBy === "max-time" ? "stuck" : "not run";
  };
  const rows = sweep.cells.map((cell) => [
    ...varied.map((name) => printable(String(cell.params[name]))),
    printable(cell.faults.join(" + ")) || "(none)",
    ...ids.map((id) => mark(cell, id)),
    size(cell),
  ]);
  return renderColumns(
    [[...varied, "faults", ...ids, "states"].map((name) => style.bold(printable(name))), ...rows],
    "",
  );
}

function describe(sweep: Sweep, choice: GridPoint): string {
  return printable([choice.faults.join(" + ") || "no fault", ...settings(sweep, choice)].join(", "));
}

function settings(sweep: Sweep, { params }: GridPoint): string[] {
  return variedIn(sweep).map((name) => `${name}=${params[name]}`);
}

function variedIn({ ranges }: Sweep): string[] {
  return Object.keys(ranges).filter((name) => ranges[name].length > 1);
}
