import { counted, grouped, printable, type Style } from "../../base/text.ts";
import { GRID_LEGEND, verdictCell } from "../../formats/text/grid.ts";
import { paragraphs, renderColumns } from "../../formats/text/layout.ts";
import { renderWarnings } from "../../formats/text/warnings.ts";
import { mergedWarnings, type Warned } from "../../results/warnings.ts";
import { type GridPoint, propertyIds, type SweepCell } from "./cell.ts";
import type { Breach, Sweep } from "./summary.ts";

const ERRORS_SHOWN = 3;

/** Every cell as a table, and then what they add up to. `command` gives the command that shows a breach. */
export function renderSweep(sweep: Sweep, style: Style, command: (breach: Breach) => string): string {
  const { cells, smallest, combinations, skipped } = sweep;
  const listed = (title: string, breaches: readonly (Breach & { certain?: boolean })[]): string[] => {
    const lines = breaches.map((breach) => {
      const steps = breach.steps === undefined ? "" : ` (${counted(breach.steps, "step")})`;
      const doubt = breach.certain === false ? style.yellow("; a smaller one was not decided") : "";
      const line = `${style.red(`✗ ${printable(breach.property)}`)}  ${describe(sweep, breach)}${steps}${doubt}`;
      return `  ${line}\n      ${style.dim(command(breach))}`;
    });
    return lines.length > 0 ? [style.bold(title), ...lines] : [];
  };
  const decided = sweep.complete ? "" : ", as far as was decided";
  const unbroken = propertyIds(cells).filter((id) => !smallest.some(({ property }) => property === id));
  const combinedInVain = combinations.length === 0 && cells.some(({ faults }) => faults.length > 1);
  const [example] = skipped.map(({ params, reason }) => `${settings(sweep, params).join(" ")}: ${reason}`);
  return paragraphs(
    `${style.bold(printable(sweep.model))}  ${counted(cells.length, "check")}`,
    tableOf(sweep, style),
    style.dim(sweep.complete ? GRID_LEGEND : `${GRID_LEGEND} ? is not decided.`),
    listed("The smallest configuration that breaks each property:", smallest),
    listed("Faults that break a property only together, at these parameters:", combinations),
    [
      unbroken.length > 0 && `Nothing in the grid breaks ${printable(unbroken.join(", "))}${decided}.`,
      combinedInVain && `No combination of faults breaks more than its members do${decided}.`,
      example && `Skipped ${counted(skipped.length, "choice")} of parameters, such as ${printable(example)}`,
      ...cautions(cells).map((caution) => style.yellow(caution)),
    ],
    renderWarnings(sweepWarnings(sweep).warnings, style),
  );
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
    return verdictCell(cell.states === undefined ? "inconclusive" : property?.verdict, property?.steps, style);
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
  const head = [...varied, "faults", ...ids, "states"].map((name) => style.bold(printable(name)));
  return renderColumns([head, ...rows], "");
}

function describe(sweep: Sweep, choice: GridPoint): string {
  return printable([choice.faults.join(" + ") || "no fault", ...settings(sweep, choice.params)].join(", "));
}

function settings(sweep: Sweep, params: GridPoint["params"]): string[] {
  return variedIn(sweep).map((name) => `${name}=${params[name]}`);
}

function variedIn({ ranges }: Sweep): string[] {
  return Object.keys(ranges).filter((name) => ranges[name].length > 1);
}
