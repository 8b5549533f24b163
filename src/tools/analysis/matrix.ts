import { THE_SIX } from "../../../properties/contract.ts";
import { grouped, printable, type Style } from "../../base/text.ts";
import { renderSubject } from "../../formats/text/report.ts";
import { renderColumns } from "../../formats/text/table.ts";
import { renderWarnings } from "../../formats/text/warnings.ts";
import type { FamilyInfo } from "../../model/family.ts";
import type { PropertyReport, Report } from "../../results/reports.ts";
import { mergedWarnings, type Warned } from "../../results/warnings.ts";

/** The faults of each row of a matrix: none, and then each one alone. */
export function singleFaults(family: FamilyInfo): string[][] {
  return [[], ...Object.keys(family.faults ?? {}).map((fault) => [fault])];
}

/** The faults that break exactly one property, by that property. For the contract, only the six count. */
export function isolatingFaults(rows: readonly Report[]): Map<string, string[]> {
  const found = new Map<string, string[]>(idsOf(rows).map((id) => [id, []]));
  for (const { model, faults, properties } of rows) {
    const counted = properties.filter(({ id }) => model !== "contract" || THE_SIX.some((one) => one === id));
    const broken = counted.filter(({ verdict }) => verdict !== "holds");
    const allChecked = model !== "contract" || counted.length === THE_SIX.length;
    if (allChecked && broken.length === 1 && broken[0].verdict === "violated") found.get(broken[0].id)?.push(...faults);
  }
  return new Map([...found].filter(([, faults]) => faults.length > 0));
}

export function matrixWarnings(rows: readonly Pick<Report, "faults" | "verdict" | "warnings">[]): Required<Warned> {
  return mergedWarnings(rows, ({ faults }) => faults.join(", ") || "no fault");
}

export function renderMatrix(rows: readonly Report[], style: Style): string {
  const paint = (cell: string): string =>
    cell.startsWith("✗") ? style.red(cell) : cell === "?" ? style.yellow(cell) : style.dim(cell);
  const [head, ...body] = cellsOf(rows);
  const table = renderColumns(
    [head.map((cell) => style.bold(cell)), ...body.map(([fault, ...cells]) => [fault, ...cells.map(paint)])],
    "",
  );
  const isolated = [...isolatingFaults(rows)].map(([id, faults]) => [printable(id), printable(faults.join(", "))]);
  const sections = [renderSubject(rows[0], style), table, style.dim(legendOf(rows))];
  if (isolated.length > 0) sections.push(`${isolationTitle(rows)}\n${renderColumns(isolated)}`);
  const { warnings } = matrixWarnings(rows);
  if (warnings.length > 0) sections.push(renderWarnings(warnings, style));
  return sections.join("\n\n");
}

export function renderMatrixMarkdown(rows: readonly Report[]): string {
  const escaped = (text: string): string => printable(text).replace(/[\\|`*_<>[\]&~]/g, "\\$&");
  const [head, ...body] = cellsOf(rows).map((cells) => cells.map(escaped));
  const table = [head, head.map(() => "---"), ...body].map((cells) => `| ${cells.join(" | ")} |`);
  const isolated = [...isolatingFaults(rows)].map(([id, faults]) => `- ${escaped(`${id}: ${faults.join(", ")}`)}`);
  const sections = [table.join("\n"), legendOf(rows)];
  if (isolated.length > 0) sections.push(isolationTitle(rows), isolated.join("\n"));
  return sections.join("\n\n");
}

/** A fault may add a property, so the columns come from every row. */
function idsOf(rows: readonly Report[]): string[] {
  return [...new Set(rows.flatMap(({ properties }) => properties.map(({ id }) => id)))];
}

function cellsOf(rows: readonly Report[]): string[][] {
  const ids = idsOf(rows);
  const body = rows.map(({ faults, properties, states, complete }) => [
    printable(faults.join(", ")) || "(none)",
    ...ids.map((id) => cellOf(properties.find((property) => property.id === id))),
    grouped(states) + (complete ? "" : "+"),
  ]);
  return [["fault", ...ids.map(printable), "states"], ...body];
}

function cellOf(property: PropertyReport | undefined): string {
  if (property === undefined) return "";
  if (property.verdict === "violated") return `✗ ${property.trace?.steps.length ?? ""}`.trimEnd();
  return property.verdict === "holds" ? "✓" : "?";
}

function legendOf(rows: readonly Report[]): string {
  const legend = "✓ holds. ✗ n is violated, and the shortest counterexample has n steps.";
  return rows.every(({ complete }) => complete) ? legend : `${legend} ? is not decided: that search stopped early.`;
}

function isolationTitle(rows: readonly Report[]): string {
  return `Faults that break exactly one ${rows[0].model === "contract" ? "of the six" : "property"}, at these parameters:`;
}
