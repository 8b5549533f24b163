import { contract } from "../../../models/contract/index.ts";
import { counted, type Style } from "../../base/text.ts";
import { markOf, renderSubject } from "../../formats/text/report.ts";
import { renderTrace } from "../../formats/text/trace.ts";
import { renderWarnings, withWarnings } from "../../formats/text/warnings.ts";
import { asFamily } from "../../model/configure.ts";
import type { InductionReport, Obligation } from "../../results/reports.ts";
import { induct } from "../../tools/analysis/induction.ts";
import { type DefineCommand, EXIT } from "../command.ts";
import { addCacheOption, addChoiceOptions, configurationOf, countOf, type SearchFlags } from "../options.ts";
import { addFormatOptions, type FormatFlags, formatOf, textOptions } from "../output.ts";
import { print, printJson } from "../terminal.ts";
import { addStrictOption, settleWarnings } from "../warnings.ts";

const FORMATS = ["text", "json"];
const CLAIMS = {
  initial: "The invariant holds at first",
  preserved: "It survives every action, from every state that satisfies it",
  sufficient: "It implies PC, EO, FD, CV, CO and RD",
};

export const define: DefineCommand = (command, exit) => {
  command.description("Check the contract's inductive invariant on every state that satisfies it, within bounds.");
  addChoiceOptions(command).option(
    "--max-states <n>",
    "refuse bounds with more states than this (default: 20,000,000)",
  );
  addFormatOptions(addStrictOption(addCacheOption(command)), FORMATS).action((flags: SearchFlags & FormatFlags) => {
    const format = formatOf(flags, FORMATS);
    const limit = flags.maxStates === undefined ? undefined : countOf(flags.maxStates, "--max-states", 1);
    const report = induct(configurationOf(flags, asFamily(contract)), limit, flags.cache);
    if (format === "json") printJson(report);
    else print(render(report, textOptions()));
    settleWarnings(report, format, flags);
    exit(EXIT[report.verdict]);
  });
};

function render(report: InductionReport, { style, columns }: { style: Style; columns: number }): string {
  const line = ({ id, verdict, broken, trace }: Obligation): string => {
    const claim = `${markOf(verdict, style)} ${CLAIMS[id]}`;
    if (trace === undefined) return claim;
    const story = renderTrace(trace, style, columns, { showStart: true });
    return `${claim}\n\n${story}\n\n  Now this is false: ${broken}.\n  The start satisfies the invariant, though a run need not reach it.\n`;
  };
  const { verdict, warnings } = report;
  const conclusion = withWarnings(verdict === "holds" ? "Inductive within these bounds." : "Not inductive.", warnings);
  const summary = [
    style.bold(verdict === "holds" ? style.green(conclusion) : style.red(conclusion)),
    `Checked ${counted(report.states, "state")} that satisfy the invariant, and ${counted(report.transitions, "step")} from them.`,
    "This check is bounded: it covers these parameters only, and is not a proof for all sizes.",
  ];
  const claims = report.obligations.map(line).join("\n");
  const sections = [renderSubject(report, style), claims, renderWarnings(warnings, style), summary.join("\n")];
  return sections.filter((section) => section !== "").join("\n\n");
}
