import { loadModel } from "../../node/load.ts";
import { type DefineCommand, EXIT } from "../command.ts";
import { addChoiceOptions, addSearchOptions, checkOptionsOf, commandLine, type SearchFlags } from "../options.ts";
import { addFormatOptions, type FormatFlags, formatOf, printReport } from "../output.ts";
import { watchedCheck } from "../search.ts";

export const define: DefineCommand = (command, exit) => {
  command
    .description("Search every state of a model, and give each broken property a shortest counterexample.")
    .argument("[model]", "a built-in model, or a .ts, .js or .mjs file", "contract");
  addFormatOptions(addSearchOptions(addChoiceOptions(command)));
  command.action(async (name: string, flags: SearchFlags & FormatFlags) => {
    const format = formatOf(flags);
    const family = await loadModel(name);
    const report = await watchedCheck(family, checkOptionsOf(flags, family));
    const words = name === "contract" ? ["explore"] : ["explore", name];
    await printReport(report, format, ({ id, kind }) =>
      commandLine(words, flags, ["--property", id, ...(kind === "invariant" ? ["--bail"] : [])]),
    );
    exit(EXIT[report.verdict]);
  });
};
