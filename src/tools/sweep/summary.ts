// What the cells of a sweep add up to.
import { type GridPoint, propertyIds, type SweepCell, verdictIn } from "./cell.ts";
import { type Grid, type Ranges, subsets } from "./grid.ts";

/** A configuration that breaks a property. */
export interface Breach extends GridPoint {
  readonly property: string;
  readonly steps?: number;
}

/** What `rmc sweep --json` prints. It holds no timing, and does not depend on where the checks ran. */
export interface Sweep {
  readonly schema: 1;
  readonly kind: "sweep";
  readonly model: string;
  /** Whether every cell's search was complete. */
  readonly complete: boolean;
  readonly ranges: Ranges;
  /** For each broken property. `certain` is false if a smaller configuration was left undecided. */
  readonly smallest: readonly (Breach & { readonly certain: boolean })[];
  /** Faults that break a property together, which holds with any fewer of them at the same parameters. */
  readonly combinations: readonly Breach[];
  readonly cells: readonly SweepCell[];
  readonly skipped: Grid["skipped"];
}

export function summarise(model: string, { ranges, skipped }: Grid, cells: readonly SweepCell[]): Sweep {
  const bySize = sizeOrder(ranges);
  const byChoice = new Map(cells.map((cell) => [keyOf(cell), cell]));
  const smallest: Sweep["smallest"][number][] = [];
  const combinations: Breach[] = [];

  for (const property of propertyIds(cells)) {
    const breaches = cells
      .filter((cell) => verdictIn(cell, property) === "violated")
      .map(({ params, faults, properties }): Breach => {
        return { property, params, faults, steps: properties.find(({ id }) => id === property)?.steps };
      })
      .sort((a, b) => bySize(a, b) || (a.steps ?? 0) - (b.steps ?? 0));
    if (breaches.length === 0) continue;
    const doubtful = cells.some(
      (cell) => verdictIn(cell, property) === "inconclusive" && bySize(cell, breaches[0]) < 0,
    );
    smallest.push({ ...breaches[0], certain: !doubtful });

    const reported = new Set<string>();
    for (const breach of breaches) {
      const { params, faults } = breach;
      const holdsWith = (fewer: string[]): boolean =>
        verdictIn(byChoice.get(keyOf({ params, faults: fewer })) as SweepCell, property) === "holds";
      const key = JSON.stringify(faults);
      if (faults.length < 2 || reported.has(key) || !subsets(faults, faults.length - 1).every(holdsWith)) continue;
      reported.add(key);
      combinations.push(breach);
    }
  }
  const complete = cells.every((cell) => cell.complete);
  return { schema: 1, kind: "sweep", model, complete, ranges, smallest, combinations, cells, skipped };
}

/** Fewer faults come first, and then parameters that are fewer places up their ranges in all. */
function sizeOrder(ranges: Ranges): (a: GridPoint, b: GridPoint) => number {
  const places = Object.entries(ranges).map(([name, values]) => ({
    name,
    placeOf: new Map(values.map((value, place) => [value, place])),
  }));
  const sizeOf = ({ params }: GridPoint): number =>
    places.reduce((sum, { name, placeOf }) => sum + (placeOf.get(params[name]) ?? 0), 0);
  return (a, b) => a.faults.length - b.faults.length || sizeOf(a) - sizeOf(b);
}

function keyOf({ params, faults }: GridPoint): string {
  return JSON.stringify([params, faults]);
}
