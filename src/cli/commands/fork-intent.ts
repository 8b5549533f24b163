import { checkEveryPolicy, renderPolicies } from "../../analysis/fork-intent.ts";
import type { DefineCommand } from "../command.ts";
import { addFormatOptions, type FormatFlags, formatOf, textOptions } from "../output.ts";
import { print, printJson } from "../terminal.ts";

const FORMATS = ["text", "json"];

export const define: DefineCommand = (command) => {
  command.description("Search every server policy, to show that FD and CO need a message to say what it intends.");
  addFormatOptions(command, FORMATS).action((flags: FormatFlags) => {
    const format = formatOf(flags, FORMATS);
    const policies = checkEveryPolicy();
    if (format === "json") printJson({ schema: 1, policies });
    else print(renderPolicies(policies, textOptions()));
  });
};
