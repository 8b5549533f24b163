// What the tables of `rmc matrix` and `rmc sweep` have in common.
import type { Style } from "../../base/text.ts";
import type { Verdict } from "../../results/reports.ts";

export const GRID_LEGEND = "✓ holds. ✗ n is violated, and the shortest counterexample has n steps.";

/** The cell of one property. It is empty if the search had no such property. */
export function verdictCell(verdict: Verdict | undefined, steps: number | undefined, style: Style): string {
  if (verdict === "violated") return style.red(`✗ ${steps ?? ""}`.trimEnd());
  return verdict === undefined ? "" : verdict === "holds" ? style.dim("✓") : style.yellow("?");
}
