import { checkEveryPolicy, renderPolicies } from "../../tools/analysis/fork-intent.ts";
import type { DefineCommand } from "../command.ts";
import { addCacheOption, type SearchFlags } from "../options.ts";
import { addFormatOptions, type FormatFlags, textOptions } from "../output.ts";
import { print, printJson } from "../terminal.ts";

export const define: DefineCommand = (command) => {
  command.description("Search every server policy, to show that FD and CO need a message to say what it intends.");
  addFormatOptions(addCacheOption(command)).action(({ format, cache }: FormatFlags & SearchFlags) => {
    const policies = checkEveryPolicy(cache);
    if (format === "json") printJson({ schema: 1, kind: "fork-intent", policies });
    else print(renderPolicies(policies, textOptions()));
  });
};
