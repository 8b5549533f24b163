import type { Command, OptionValues } from "commander";
import { RmcError, unknownChoice } from "../base/errors.ts";
import { printable } from "../base/text.ts";
import type { TextOptions } from "../formats/text/report.ts";
import { replaceProgress } from "../host/progress-line.ts";
import { configure } from "../model/configure.ts";
import type { Checkable } from "../model/family.ts";
import { withStepper } from "../model/not-ready.ts";
import type { Report } from "../results/reports.ts";
import { print, printJson, reserveStdout, styleFor } from "./terminal.ts";

export interface FormatFlags {
  /** What `--format`, `--json` and `--graph` come to: a format, or `graph`. */
  readonly format: string;
}

/** The model behind a report, and what named it on the command line. */
export interface NamedModel {
  readonly family: Checkable;
  readonly source: string;
}

type Exportable = Pick<Report, "model" | "params" | "faults" | "properties" | "verdict">;

const REPORT_FORMATS = ["text", "json"];
export const TRACE_FORMATS = [...REPORT_FORMATS, "itf", "mermaid", "dot"];

/** A misspelt format is refused before the command's action starts, and a model cannot print into one for machines. */
export function addFormatOptions(command: Command, formats: readonly string[] = REPORT_FORMATS): Command {
  return command
    .option("--json", "the same as --format json")
    .option("--format <format>", formats.join(", "))
    .hook("preAction", () => {
      const format = formatOf(command.opts(), formats);
      command.setOptionValue("format", format);
      if (format !== "text") reserveStdout();
    });
}

/** The format options of a command whose result has traces. */
export function addTraceOptions(command: Command): Command {
  return addFormatOptions(command, TRACE_FORMATS).option("--graph", "draw every state as DOT, with the trace marked");
}

function formatOf({ json, graph, format: given }: OptionValues, formats: readonly string[]): string {
  const format: string = given ?? (json ? "json" : graph ? "dot" : "text");
  if (!formats.includes(format)) throw unknownChoice("format", format, formats);
  if (json && format !== "json") throw new RmcError("bad-option", `--json contradicts --format ${format}.`);
  if (graph && format !== "dot") throw new RmcError("bad-option", `--graph is drawn as dot, not as ${format}.`);
  return graph ? "graph" : format;
}

/** The style and the width of stdout. */
export function textOptions(): Required<Pick<TextOptions, "style" | "columns">> {
  return { style: styleFor(process.stdout), columns: process.stdout.columns || 110 };
}

/** Prints a report as JSON, as its `text`, or as an export. */
export async function printReport(
  report: Exportable,
  format: string,
  origin: NamedModel,
  text: () => string,
): Promise<void> {
  if (format === "json") printJson(report);
  else if (format === "text") print(text());
  else await printExport(report, format, origin);
}

/** Prints a report's first counterexample, or else its first witness. With neither, `dot` draws the state graph. */
async function printExport(report: Exportable, format: string, { family, source }: NamedModel): Promise<void> {
  const { model, params, faults, properties, verdict } = report;
  const { exportGraph, exportTrace } = await import("../formats/export.ts");
  const traced = properties.filter(({ trace }) => trace);
  const first = traced.find((property) => property.verdict === "violated") ?? traced.at(0);
  const subject = { model, source, params, faults, property: first?.id };
  const trace = first?.trace;
  if (format === "graph" || (format === "dot" && !trace)) {
    const { definition } = configure(family, { params, faults });
    print(await withStepper(definition, (stepper) => exportGraph(definition, { ...subject, trace }, stepper)));
  } else if (trace) print(exportTrace({ ...subject, trace }, format, first.verdict === "violated"));
  else printNote(`There is no trace to export. The verdict is "${verdict}".`);
  if (first) noteOtherTraces([first, ...traced.filter((property) => property !== first)].map(({ id }) => id));
}

/** Says that only the first of these properties' traces was exported. */
export function noteOtherTraces([shown, ...others]: readonly string[]): void {
  if (others.length > 0) printNote(`This is the trace for ${shown}. For ${others.join(" or ")}, use --property.`);
}

/** Says something beside the result, on stderr. */
export function printNote(text: string): void {
  replaceProgress(printable(text));
}
