import type { Command } from "commander";
import { RmcError, unknownChoice } from "../errors.ts";
import type { Report } from "../report/report.ts";
import { renderReport, type TextOptions } from "../report/text.ts";
import { print, printJson, styleFor } from "./terminal.ts";

export interface FormatFlags {
  readonly json?: boolean;
  readonly format?: string;
}

export const REPORT_FORMATS = ["text", "json"];

export function addFormatOptions(command: Command, formats: readonly string[] = REPORT_FORMATS): Command {
  return command.option("--json", "the same as --format json").option("--format <format>", formats.join(", "));
}

/** The chosen format. Call it before a search, so that a misspelt one is refused at once. */
export function formatOf({ json, format }: FormatFlags, formats: readonly string[] = REPORT_FORMATS): string {
  if (format === undefined) return json ? "json" : "text";
  if (!formats.includes(format)) throw unknownChoice("format", format, formats);
  if (json && format !== "json") throw new RmcError("bad-option", `--json contradicts --format ${format}.`);
  return format;
}

/** The style and the width of stdout. */
export function textOptions(): Required<Pick<TextOptions, "style" | "columns">> {
  return { style: styleFor(process.stdout), columns: process.stdout.columns || 110 };
}

export async function printReport(report: Report, format: string, command?: TextOptions["command"]): Promise<void> {
  if (format === "json") printJson(report);
  else print(renderReport(report, { ...textOptions(), command }));
}
