// Warnings on the command line.

import type { Command } from "commander";
import { RmcError } from "../base/errors.ts";
import { counted } from "../base/text.ts";
import { renderWarnings } from "../formats/text/warnings.ts";
import { refusedWarnings, type Warned } from "../results/warnings.ts";
import type { FormatFlags } from "./output.ts";
import { styleFor } from "./terminal.ts";

export interface StrictFlags {
  readonly strict?: boolean;
}

export function addStrictOption(command: Command): Command {
  return command.option("--strict", "exit 2 on a warning, unless something is violated");
}

/**
 * Call it once a result is printed. Text has shown the warnings itself; beside any other format they go to stderr.
 * Under `--strict` they are then an error.
 */
export function settleWarnings(result: Warned, { format, strict }: FormatFlags & StrictFlags): void {
  const { warnings = [] } = result;
  if (format !== "text" && warnings.length > 0) {
    process.stderr.write(`${renderWarnings(warnings, styleFor(process.stderr))}\n`);
  }
  const refused = strict ? refusedWarnings(result) : [];
  if (refused.length > 0) throw new RmcError("warnings", `--strict refuses ${counted(refused.length, "warning")}.`);
}
