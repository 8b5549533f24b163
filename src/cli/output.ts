import type { Command } from "commander";
import { RmcError, unknownChoice } from "../base/errors.ts";
import { printable } from "../base/text.ts";
import { renderReport, type TextOptions } from "../formats/text/report.ts";
import { configure } from "../model/configure.ts";
import type { Checkable } from "../model/family.ts";
import type { Report } from "../results/reports.ts";
import { print, printJson, reserveStdout, styleFor } from "./terminal.ts";

export interface FormatFlags {
  readonly json?: boolean;
  readonly format?: string;
}

export interface TraceFlags extends FormatFlags {
  readonly graph?: boolean;
}

/** The model behind a report, and what named it on the command line. */
export interface NamedModel {
  readonly family: Checkable;
  readonly source: string;
}

export const REPORT_FORMATS = ["text", "json"];
const TRACE_FORMATS = [...REPORT_FORMATS, "itf", "mermaid", "dot"];

export function addFormatOptions(command: Command, formats: readonly string[] = REPORT_FORMATS): Command {
  return command.option("--json", "the same as --format json").option("--format <format>", formats.join(", "));
}

/**
 * The chosen format. Call it before a model loads, so that a misspelt one is refused at once, and so that the model
 * cannot print into one that is for machines.
 */
export function formatOf(
  { json, format = json ? "json" : "text", graph }: TraceFlags,
  formats: readonly string[] = REPORT_FORMATS,
): string {
  if (!formats.includes(format)) throw unknownChoice("format", format, formats);
  if (json && format !== "json") throw new RmcError("bad-option", `--json contradicts --format ${format}.`);
  if (format !== "text" || graph) reserveStdout();
  return format;
}

/** The format options of a command whose result has traces. */
export function addTraceOptions(command: Command): Command {
  return addFormatOptions(command, TRACE_FORMATS).option("--graph", "draw every state as DOT, with the trace marked");
}

/** The chosen format, or `graph`. */
export function traceFormatOf(flags: TraceFlags): string {
  const format = formatOf(flags, TRACE_FORMATS);
  if (!flags.graph) return format;
  if (format === "dot" || (flags.format === undefined && !flags.json)) return "graph";
  throw new RmcError("bad-option", `--graph is drawn as dot, not as ${format}.`);
}

/** The style and the width of stdout. */
export function textOptions(): Required<Pick<TextOptions, "style" | "columns">> {
  return { style: styleFor(process.stdout), columns: process.stdout.columns || 110 };
}

/** Prints a report. The formats that export a trace need its `origin`. */
export async function printReport(
  report: Report,
  format: string,
  command?: TextOptions["command"],
  origin?: NamedModel,
): Promise<void> {
  if (format === "json") printJson(report);
  else if (format === "text" || !origin) print(renderReport(report, { ...textOptions(), command }));
  else await printExport(report, format, origin);
}

/** Prints a report's first counterexample, or else its first witness. With neither, `dot` draws the state graph. */
export async function printExport(
  {
    model,
    params,
    faults,
    properties,
    verdict,
  }: Pick<Report, "model" | "params" | "faults" | "properties" | "verdict">,
  format: string,
  { family, source }: NamedModel,
): Promise<void> {
  const { exportGraph, exportTrace } = await import("../formats/export.ts");
  const traced = properties.filter(({ trace }) => trace);
  const first = traced.find((property) => property.verdict === "violated") ?? traced.at(0);
  const subject = { model, source, params, faults, property: first?.id };
  const trace = first?.trace;
  if (format === "graph" || (format === "dot" && !trace)) {
    print(exportGraph(configure(family, { params, faults }).definition, { ...subject, trace }));
  } else if (trace) print(exportTrace({ ...subject, trace }, format, first.verdict === "violated"));
  else note(`There is no trace to export. The verdict is "${verdict}".`);
  if (first) noteOtherTraces([first, ...traced.filter((property) => property !== first)].map(({ id }) => id));
}

/** Says that only the first of these properties' traces was exported. */
export function noteOtherTraces([shown, ...others]: readonly string[]): void {
  if (others.length > 0) note(`This is the trace for ${shown}. For ${others.join(" or ")}, use --property.`);
}

function note(text: string): void {
  process.stderr.write(`${styleFor(process.stderr).dim(printable(text))}\n`);
}
