import { THE_SIX } from "../../../properties/contract.ts";
import { grouped, plain, printable, type Style } from "../../base/text.ts";
import { GRID_LEGEND, verdictCell } from "../../formats/text/grid.ts";
import { paragraphs, renderColumns } from "../../formats/text/layout.ts";
import { renderSubject } from "../../formats/text/report.ts";
import { renderWarnings } from "../../formats/text/warnings.ts";
import type { FamilyInfo } from "../../model/family.ts";
import type { Report } from "../../results/reports.ts";
import { mergedWarnings, type Warned } from "../../results/warnings.ts";

/** The faults of each row of a matrix: none, and then each one alone. */
export function singleFaults(family: FamilyInfo): string[][] {
  return [[], ...Object.keys(family.faults ?? {}).map((fault) => [fault])];
}

/** The faults that break exactly one property, by that property. For the contract, only the six count. */
function isolatingFaults(rows: readonly Report[]): Map<string, string[]> {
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
  const isolated = [...isolatingFaults(rows)].map(([id, faults]) => [printable(id), printable(faults.join(", "))]);
  return paragraphs(
    renderSubject(rows[0], style),
    renderColumns(cellsOf(rows, style), ""),
    style.dim(legendOf(rows)),
    isolated.length > 0 && [isolationTitle(rows), renderColumns(isolated)],
    renderWarnings(matrixWarnings(rows).warnings, style),
  );
}

export function renderMatrixMarkdown(rows: readonly Report[]): string {
  const escaped = (text: string): string => printable(text).replace(/[\\|`*_<>[\]&~]/g, "\\$&");
  const [head, ...body] = cellsOf(rows, plain).map((cells) => cells.map(escaped));
  const table = [head, head.map(() => "---"), ...body].map((cells) => `| ${cells.join(" | ")} |`);
  const isolated = [...isolatingFaults(rows)].map(([id, faults]) => `- ${escaped(`${id}: ${faults.join(", ")}`)}`);
  return paragraphs(table, legendOf(rows), isolated.length > 0 && isolationTitle(rows), isolated);
}

/** A fault may add a property, so the columns come from every row. */
function idsOf(rows: readonly Report[]): string[] {
  return [...new Set(rows.flatMap(({ properties }) => properties.map(({ id }) => id)))];
}

function cellsOf(rows: readonly Report[], style: Style): string[][] {
  const ids = idsOf(rows);
  const body = rows.map(({ faults, properties, states, complete }) => [
    printable(faults.join(", ")) || "(none)",
    ...ids.map((id) => {
      const property = properties.find((one) => one.id === id);
      return verdictCell(property?.verdict, property?.trace?.steps.length, style);
    }),
    style.dim(grouped(states) + (complete ? "" : "+")),
  ]);
  return [["fault", ...ids, "states"].map((name) => style.bold(printable(name))), ...body];
}

function legendOf(rows: readonly Report[]): string {
  return GRID_LEGEND + (rows.every(({ complete }) => complete) ? "" : " ? is not decided: that search stopped early.");
}

function isolationTitle(rows: readonly Report[]): string {
  return `Faults that break exactly one ${rows[0].model === "contract" ? "of the six" : "property"}, at these parameters:`;
}
