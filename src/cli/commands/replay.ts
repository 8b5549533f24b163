import { RmcError, unknownChoice } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";
import { exportGraph, exportTrace } from "../../formats/export.ts";
import { readRecording } from "../../formats/read.ts";
import { type Rerun, rerun } from "../../formats/rerun.ts";
import { renderSubject } from "../../formats/text/report.ts";
import { renderReruns } from "../../formats/text/rerun.ts";
import { renderLogReport } from "../../formats/text/testing.ts";
import { traceFileText } from "../../formats/trace/file.ts";
import type { RecordedTrace } from "../../formats/trace/recording.ts";
import { fromReport } from "../../formats/trace/warnings.ts";
import { readText } from "../../host/input-file.ts";
import { namesIn } from "../../model/configure.ts";
import { withStepper } from "../../model/not-ready.ts";
import { warningsFor } from "../../results/warnings.ts";
import { loadModel } from "../../tools/catalog.ts";
import { followLog } from "../../tools/testing/log.ts";
import { type DefineCommand, EXIT } from "../command.ts";
import { addChoiceOptions, type ChoiceFlags, collect, configurationOf } from "../options.ts";
import { addTraceOptions, type FormatFlags, noteOtherTraces, textOptions } from "../output.ts";
import { builtInFor, instanceFor, isNamedAsLog, LOG_EXTENSIONS } from "../recordings.ts";
import { print, printJson } from "../terminal.ts";
import { addStrictOption, type StrictFlags, settleWarnings } from "../warnings.ts";

interface Flags extends ChoiceFlags, FormatFlags, StrictFlags {
  readonly property?: string;
  readonly log?: boolean;
  readonly hidden?: readonly string[];
}

export const define: DefineCommand = (command, exit) => {
  command
    .description("Run a saved trace again, or check that a log of actions is a behaviour of a model.")
    .argument("<file>", "a report from --json, a saved trace, ITF or a log; - for standard input")
    .argument("[model]", "a built-in model or a file (default: the built-in one that the trace names)");
  addChoiceOptions(command)
    .option("--property <id>", "replay only this property's trace")
    .option("--log", `the file is a log, with one action a line (implied by ${LOG_EXTENSIONS.join(", ")})`)
    .option("--hidden <action>", "an action that the log leaves out; repeat it, or use commas", collect);
  addTraceOptions(addStrictOption(command)).action(async (file: string, model: string | undefined, flags: Flags) => {
    const broken = await (flags.log || isNamedAsLog(file) ? replayLog : replayTraces)(file, model, flags);
    exit(broken ? EXIT.violated : EXIT.holds);
  });
};

function textOf(file: string): Promise<string> {
  return readText(file, { stream: file === "-" ? process.stdin : undefined });
}

async function replayTraces(file: string, model: string | undefined, flags: Flags): Promise<boolean> {
  const { format } = flags;
  if (flags.hidden) throw new RmcError("bad-option", "--hidden applies only to a log.");
  const recording = readRecording(await textOf(file));
  const source = model ?? builtInFor(recording, file, process.argv.slice(2));
  const family = await loadModel(source);
  const instance = instanceFor(family, recording, configurationOf(flags, family));
  const traces = chosen(recording.traces, flags.property);
  const subject = { model: instance.name, source, params: instance.params, faults: instance.faults };

  const { definition } = instance;
  const reruns: Rerun[] = [];
  for (const trace of format === "text" ? traces : traces.slice(0, 1)) {
    reruns.push(await withStepper(definition, (stepper) => rerun(definition, trace, stepper)));
  }
  const broken = reruns.some(({ violations }) => violations.length > 0);
  const warnings = [
    ...warningsFor({ properties: definition.properties, actions: new Map() }),
    ...new Set(reruns.flatMap((each) => each.warnings)),
    ...(recording.warnings ?? []).map(fromReport),
  ];
  if (format === "text") {
    print(`${renderSubject(subject, textOptions().style)}\n\n${renderReruns(reruns, warnings, textOptions())}`);
  } else {
    const [{ property, trace, violations }] = reruns;
    const saved = { ...subject, property, trace };
    if (format === "json") printJson({ ...JSON.parse(traceFileText(saved)), violated: violations.map(({ id }) => id) });
    else if (format !== "graph") print(exportTrace(saved, format, broken));
    else print(await withStepper(definition, (stepper) => exportGraph(definition, saved, stepper)));
    noteOtherTraces(traces.map((each) => each.property ?? ""));
  }
  settleWarnings({ verdict: broken ? "violated" : "holds", warnings }, flags);
  return broken;
}

function chosen(traces: readonly RecordedTrace[], id: string | undefined): readonly RecordedTrace[] {
  const matching = traces.filter(({ property }) => id === undefined || property === id);
  if (matching.length > 0) return matching;
  const ids = traces.flatMap(({ property }) => property ?? []).map(printable);
  throw unknownChoice("property", String(id), ids, { noun: "traced property" });
}

async function replayLog(file: string, model: string | undefined, flags: Flags): Promise<boolean> {
  const { format } = flags;
  if (flags.property) throw new RmcError("bad-option", "--property applies only to a trace.");
  if (format !== "text" && format !== "json")
    throw unknownChoice("format", format, ["text", "json"], { noun: "format for a log" });
  const family = await loadModel(model ?? "contract");
  const options = { ...configurationOf(flags, family), hidden: namesIn(flags.hidden ?? [], []) };
  const report = await followLog(family, await textOf(file), options);
  const { style } = textOptions();
  if (format === "json") printJson(report);
  else print(`${renderSubject(report, style)}\n\n${renderLogReport(report, style)}`);
  return report.verdict === "violated";
}
