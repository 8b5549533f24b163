import { join } from "node:path";
import { configure } from "../../model/configure.ts";
import type { Report } from "../../results/reports.ts";
import { matrixWarnings, renderMatrix, renderMatrixMarkdown, singleFaults } from "../../tools/analysis/matrix.ts";
import { loadModel } from "../../tools/catalog.ts";
import { type DefineCommand, EXIT } from "../command.ts";
import { addModelOptions, addSearchOptions, checkOptionsOf, type SearchFlags } from "../options.ts";
import { addFormatOptions, type FormatFlags } from "../output.ts";
import { interruptible, watchedCheck } from "../search.ts";
import { print, printJson, styleFor } from "../terminal.ts";
import { settleWarnings } from "../warnings.ts";

const FORMATS = ["text", "markdown", "json"];

export const define: DefineCommand = (command, exit) => {
  command.description("Search a model once with no fault and once with each fault alone. --fault chooses the rows.");
  addFormatOptions(addSearchOptions(addModelOptions(command)), FORMATS);
  command.action(async (name: string, flags: SearchFlags & FormatFlags) => {
    const family = await loadModel(name);
    const options = checkOptionsOf(flags, family);
    const chosen = configure(family, options).faults;
    const wanted = singleFaults(family).filter(
      (faults) => chosen.length === 0 || faults.every((f) => chosen.includes(f)),
    );

    const rows: Report[] = [];
    await interruptible(async (signal) => {
      for (const faults of wanted) {
        const checkpoint = options.checkpoint && join(options.checkpoint, `fault-${encodeURIComponent(faults.join())}`);
        rows.push(await watchedCheck(family, { ...options, faults, checkpoint, signal }, faults[0] ?? "no fault"));
      }
    });
    if (flags.format === "json") printJson({ kind: "matrix", rows });
    else print(flags.format === "text" ? renderMatrix(rows, styleFor(process.stdout)) : renderMatrixMarkdown(rows));
    settleWarnings(matrixWarnings(rows), flags);
    if (rows.some(({ stoppedBy }) => stoppedBy !== undefined && stoppedBy !== "bail")) exit(EXIT.inconclusive);
  });
};
