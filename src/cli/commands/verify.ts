import { workflowFamily } from "../../../models/workflow/index.ts";
import { WORKFLOW_FAULTS } from "../../../models/workflow/messages.ts";
import { RmcError } from "../../base/errors.ts";
import { renderSequence } from "../../tools/workflow/mermaid.ts";
import type { VerifyOptions } from "../../tools/workflow/options.ts";
import type { WorkflowReport } from "../../tools/workflow/report.ts";
import { renderDoubts, renderWorkflowReport } from "../../tools/workflow/text.ts";
import { verifyWorkflow } from "../../tools/workflow/verify.ts";
import { type DefineCommand, EXIT } from "../command.ts";
import { addSearchOptions, checkOptionsOf, collect, commandLine, type SearchFlags } from "../options.ts";
import { addFormatOptions, type FormatFlags, formatOf, noteOtherTraces, printExport } from "../output.ts";
import { interruptible, watchedCheck } from "../search.ts";
import { print, printJson, styleFor } from "../terminal.ts";
import { settleWarnings } from "../warnings.ts";

interface Flags extends SearchFlags, FormatFlags {
  readonly suggest?: boolean;
  readonly runtime?: string;
}

const FORMATS = ["text", "json", "itf", "mermaid", "dot"];

export const define: DefineCommand = (command, exit) => {
  command
    .description("Check whether an effect of your workflow can fire twice or unapproved, and whether every run ends.")
    .argument("<file>", "a .yaml or .json workflow; rmc init writes one")
    .option("--suggest", "search for the smallest sets of changes under which everything holds")
    .option(
      "--set <name=value>",
      "override the file, as runtime.workers=3 or steps.pay.effect=keyed; repeat it",
      collect,
    )
    .option("--runtime <file>", "use the settings that rmc conform --profile measured")
    .option("--fault <name>", `switch on a defect of the runtime: ${Object.keys(WORKFLOW_FAULTS).join(", ")}`, collect);
  addFormatOptions(addSearchOptions(command), FORMATS);
  command.action(async (file: string, flags: Flags) => {
    const format = formatOf(flags, FORMATS);
    if (flags.suggest && format !== "text" && format !== "json") {
      throw new RmcError("bad-option", `--suggest is shown as text or json, not as ${format}.`);
    }
    const report = await interruptible((signal) => verifyWorkflow(file, { ...optionsOf(flags), signal }, watchedCheck));
    await show(report, format, file, flags);
    if (format !== "text" && report.doubts.length > 0) {
      process.stderr.write(`${renderDoubts(report, styleFor(process.stderr))}\n`);
    }
    settleWarnings(report, format, flags);
    exit(EXIT[report.verdict]);
  });
};

function optionsOf({ set = [], runtime, suggest, ...flags }: Flags): VerifyOptions {
  const { preset, ...options } = checkOptionsOf(flags, { name: "workflow", faults: WORKFLOW_FAULTS });
  const settings = set.map((setting) => {
    const match = /^(.+)=([^=]*)$/s.exec(setting);
    if (match) return [match[1].trim(), match[2]];
    throw new RmcError("bad-option", `--set needs NAME=VALUE, such as runtime.workers=3; got "${setting}".`);
  });
  return { ...(options as VerifyOptions), params: Object.fromEntries(settings), runtime, suggest };
}

async function show(report: WorkflowReport, format: string, file: string, flags: Flags): Promise<void> {
  if (format === "json") printJson(report);
  else if (format === "text") {
    const words = ["verify", file, ...(flags.runtime === undefined ? [] : ["--runtime", flags.runtime])];
    const command = (...more: string[]): string => commandLine(words, flags, more);
    print(renderWorkflowReport(report, { style: styleFor(process.stdout), command }));
  } else if (format === "mermaid") {
    const broken = report.properties.filter(({ verdict }) => verdict === "violated");
    print(renderSequence(report, broken[0]));
    noteOtherTraces(broken.map(({ id }) => id));
  } else await printExport(report, format, { family: workflowFamily(report.workflow), source: file });
}
