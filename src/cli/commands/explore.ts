import type { PropertyReport } from "../../results/reports.ts";
import { loadModel } from "../../tools/catalog.ts";
import { type DefineCommand, EXIT } from "../command.ts";
import { addChoiceOptions, addSearchOptions, checkOptionsOf, commandLine, type SearchFlags } from "../options.ts";
import { addTraceOptions, printReport, type TraceFlags, traceFormatOf } from "../output.ts";
import { watchedCheck } from "../search.ts";
import { settleWarnings } from "../warnings.ts";

export const define: DefineCommand = (command, exit) => {
  command
    .description("Search every state of a model, and give each broken property a shortest counterexample.")
    .argument("[model]", "a built-in model, or a .ts, .js or .mjs file", "contract");
  addTraceOptions(addSearchOptions(addChoiceOptions(command)));
  command.action(async (name: string, flags: SearchFlags & TraceFlags) => {
    const format = traceFormatOf(flags);
    const family = await loadModel(name);
    const report = await watchedCheck(family, checkOptionsOf(flags, family));
    const words = name === "contract" ? ["explore"] : ["explore", name];
    const reproduce = ({ id, kind }: PropertyReport): string =>
      commandLine(words, flags, ["--property", id, ...(kind === "invariant" ? ["--bail"] : [])]);
    await printReport(report, format, reproduce, { family, source: name });
    settleWarnings(report, format, flags);
    exit(EXIT[report.verdict]);
  });
};
