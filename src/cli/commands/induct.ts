import { contract } from "../../../models/contract/index.ts";
import { counted, type Style } from "../../base/text.ts";
import { paragraphs } from "../../formats/text/layout.ts";
import { markOf, renderConclusion, renderSubject } from "../../formats/text/report.ts";
import { renderTrace } from "../../formats/text/trace.ts";
import { renderWarnings, withWarnings } from "../../formats/text/warnings.ts";
import { asFamily } from "../../model/configure.ts";
import type { InductionReport, Obligation } from "../../results/reports.ts";
import { induct } from "../../tools/analysis/induction.ts";
import { type DefineCommand, EXIT } from "../command.ts";
import { addCacheOption, addChoiceOptions, configurationOf, countFor, type SearchFlags } from "../options.ts";
import { addFormatOptions, type FormatFlags, textOptions } from "../output.ts";
import { print, printJson } from "../terminal.ts";
import { addStrictOption, settleWarnings } from "../warnings.ts";

const CLAIMS = {
  initial: "The invariant holds at first",
  preserved: "It survives every action, from every state that satisfies it",
  sufficient: "It implies PC, EO, FD, CV, CO and RD",
};

export const define: DefineCommand = (command, exit) => {
  command.description("Check the contract's inductive invariant on every state that satisfies it, within bounds.");
  const limit = "refuse bounds with more states than this (default: 20,000,000)";
  addChoiceOptions(command).option("--max-states <n>", limit, countFor("--max-states", 1));
  addFormatOptions(addStrictOption(addCacheOption(command))).action((flags: SearchFlags & FormatFlags) => {
    const report = induct(configurationOf(flags, asFamily(contract)), flags.maxStates, flags.cache);
    if (flags.format === "json") printJson(report);
    else print(render(report, textOptions()));
    settleWarnings(report, flags);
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
  return paragraphs(renderSubject(report, style), report.obligations.map(line), renderWarnings(warnings, style), [
    renderConclusion(verdict, conclusion, style),
    `Checked ${counted(report.states, "state")} that satisfy the invariant, and ${counted(report.transitions, "step")} from them.`,
    "This check is bounded: it covers these parameters only, and is not a proof for all sizes.",
  ]);
}
