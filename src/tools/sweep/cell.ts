// One check of a sweep: what is asked, and what comes back. Both are plain data, to cross threads and machines.
import type { Params } from "../../model/family.ts";
import type { PropertyReport, Report, Verdict } from "../../results/reports.ts";
import type { SearchOptions } from "../../search/options.ts";

/** One point of the grid. */
export interface GridPoint {
  /** Every parameter, whether it varies or not. */
  readonly params: Params;
  readonly faults: readonly string[];
}

/** The options that every check of a sweep shares. */
export type Bounds = Pick<
  SearchOptions,
  "properties" | "liveness" | "bail" | "maxStates" | "maxDepth" | "maxTime" | "store" | "cache" | "symmetry"
>;

interface PropertyResult extends Pick<PropertyReport, "id" | "kind" | "verdict" | "vacuous"> {
  /** The length of the counterexample. */
  readonly steps?: number;
}

/** A report without its traces. The counts are missing if the search failed or never ran. */
export interface CellResult
  extends Partial<Pick<Report, "stoppedBy" | "states" | "transitions" | "depth" | "collisionOdds">> {
  readonly verdict: Verdict | "error";
  readonly complete: boolean;
  readonly error?: string;
  readonly properties: readonly PropertyResult[];
  /** Left out if there is none. */
  readonly warnings?: readonly string[];
}

export type SweepCell = GridPoint & CellResult;

/** Told each cell's result, once, by its place in the grid. */
export type OnResult = (index: number, result: CellResult) => void;

export const NOT_RUN: CellResult = {
  verdict: "inconclusive",
  complete: false,
  stoppedBy: "interrupted",
  properties: [],
};

export function failure(error: string): CellResult {
  return { verdict: "error", complete: false, error, properties: [] };
}

export function resultOf(report: Report): CellResult {
  const { verdict, complete, stoppedBy, states, transitions, depth, collisionOdds } = report;
  const properties = report.properties.map(({ id, kind, verdict, trace, vacuous }) => {
    return { id, kind, verdict, steps: verdict === "violated" ? trace?.steps.length : undefined, vacuous };
  });
  const warnings = report.warnings.length > 0 ? report.warnings : undefined;
  return { verdict, complete, stoppedBy, states, transitions, depth, collisionOdds, properties, warnings };
}

/** A property's verdict in a cell. If the model has no such property there, nothing breaks it. */
export function verdictIn(cell: SweepCell, id: string): Verdict {
  if (cell.states === undefined) return "inconclusive";
  return cell.properties.find((property) => property.id === id)?.verdict ?? "holds";
}

/** A fault may add a property, so the ids come from every cell. */
export function propertyIds(cells: readonly SweepCell[]): string[] {
  return [...new Set(cells.flatMap(({ properties }) => properties.map(({ id }) => id)))];
}
