import { WORKFLOW_FAULTS } from "../../../models/workflow/messages.ts";
import { RmcError } from "../../base/errors.ts";
import { dialectOf } from "../../tools/workflow/dialects.ts";
import { renderSequence } from "../../tools/workflow/mermaid.ts";
import type { VerifyOptions } from "../../tools/workflow/options.ts";
import type { WorkflowReport } from "../../tools/workflow/report.ts";
import { renderDoubts, renderWorkflowReport, type WorkflowTextOptions } from "../../tools/workflow/text.ts";
import { verifyWorkflow } from "../../tools/workflow/verify.ts";
import { type DefineCommand, EXIT } from "../command.ts";
import {
  addSearchOptions,
  checkOptionsOf,
  collect,
  repeatCommand,
  type SearchFlags,
  splitSetting,
} from "../options.ts";
import { addFormatOptions, type FormatFlags, noteOtherTraces, printReport, TRACE_FORMATS } from "../output.ts";
import { interruptible, watchedCheck } from "../search.ts";
import { print, styleFor } from "../terminal.ts";
import { settleWarnings } from "../warnings.ts";

interface Flags extends SearchFlags, FormatFlags {
  readonly suggest?: boolean;
  readonly runtime?: string;
}

export const define: DefineCommand = (command, exit) => {
  command
    .description(
      "Check whether an effect of your workflow can fire twice, fire unapproved or miss its undo, and whether every run ends.",
    )
    .argument("<file>", "a workflow (rmc init writes one), or a state machine in Amazon's States Language")
    .option("--suggest", "search for the smallest sets of changes under which everything holds")
    .option(
      "--set <name=value>",
      "override the file, as runtime.workers=3 or steps.pay.effect=keyed; repeat it",
      collect,
    )
    .option(
      "--runtime <name>",
      "use what was measured of a framework, such as dbos, or a file from rmc conform --profile",
    )
    .option("--fault <name>", `switch on a defect of the runtime: ${Object.keys(WORKFLOW_FAULTS).join(", ")}`, collect);
  addFormatOptions(addSearchOptions(command), TRACE_FORMATS);
  command.action(async (file: string, flags: Flags) => {
    const { format } = flags;
    if (flags.suggest && format !== "text" && format !== "json") {
      throw new RmcError("bad-option", `--suggest is shown as text or json, not as ${format}.`);
    }
    const report = await interruptible((signal) => verifyWorkflow(file, { ...optionsOf(flags), signal }, watchedCheck));
    await show(report, file, flags);
    if (format !== "text" && report.doubts.length > 0) {
      process.stderr.write(`${renderDoubts(report, styleFor(process.stderr))}\n`);
    }
    settleWarnings(report, flags);
    exit(EXIT[report.verdict]);
  });
};

function optionsOf({ set = [], runtime, suggest, ...flags }: Flags): VerifyOptions {
  const { preset, ...options } = checkOptionsOf(flags, { name: "workflow", faults: WORKFLOW_FAULTS });
  // The id of a step may have a `=` in it, and a value never does.
  const settings = set.map((setting) => splitSetting(setting, "runtime.workers=3", /^(.+)=([^=]*)$/s));
  return { ...(options as VerifyOptions), params: Object.fromEntries(settings), runtime, suggest };
}

async function show(report: WorkflowReport, file: string, flags: Flags): Promise<void> {
  if (flags.format === "mermaid") {
    const broken = report.findings.flatMap(({ properties }) => properties);
    print(
      renderSequence(
        report,
        report.properties.find(({ id }) => id === broken[0]),
      ),
    );
    return noteOtherTraces(broken);
  }
  const { set: given = [], runtime } = flags;
  // A `--set` of an effect may have taken the file's key away. One that replaces it must not bring that key back.
  const withNewKey = (setting: string): string[] =>
    setting.endsWith(".effect=keyed") && given.some((earlier) => /\.effect\s*=/i.test(earlier))
      ? ["effect=keyed", "key=stable", "keyTtl=forever"].map((field) => setting.replace(/effect=keyed$/, field))
      : [setting];
  const command: WorkflowTextOptions["command"] = ({ set = [], ...more }) =>
    repeatCommand("verify", file, flags, { set: [...given, ...set.flatMap(withNewKey)], runtime, ...more });
  // In a pipe, a sentence stays on one line.
  const columns = process.stdout.columns || Number.POSITIVE_INFINITY;
  const text = (): string => renderWorkflowReport(report, { style: styleFor(process.stdout), columns, command });
  await printReport(
    report,
    flags.format,
    { family: dialectOf(report.workflow).family(report.workflow), source: file },
    text,
  );
}
