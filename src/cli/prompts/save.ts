import { BUILT_IN_NAMES } from "../../../models/index.ts";
import { counted } from "../../base/text.ts";
import { commandLine, shellWord } from "../../formats/text/command.ts";
import { TRACE_FORMAT, traceFileText } from "../../formats/trace/file.ts";
import { writeOutput } from "../../host/output-file.ts";
import type { Session } from "../../tools/session/session.ts";
import { isNamedAsLog } from "../recordings.ts";

/** Writes the run so far as a trace file, and says so. It replaces an earlier trace, but no other file. */
export function saveTrace(session: Session, source: string, path: string): string {
  const { params, faults, setup } = session;
  const broken = session.properties.find(({ status }) => status === "violated");
  const trace = { ...session.trace, loop: broken?.loop };
  const text = traceFileText({ model: setup.instance.name, source, params, faults, property: broken?.id, trace });
  writeOutput(path, text, { name: "a trace", mark: ["format", TRACE_FORMAT] });
  const model = BUILT_IN_NAMES.includes(source) ? [] : [source];
  // By its name, the file would be read as a log.
  const command = isNamedAsLog(path)
    ? `${commandLine(["replay", "/dev/stdin", ...model])} < ${shellWord(path)}`
    : commandLine(["replay", path, ...model]);
  return `Saved ${counted(trace.steps.length, "step")}. Run them again with: ${command}`;
}
