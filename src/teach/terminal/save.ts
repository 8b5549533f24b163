import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { messageOf, RmcError } from "../../errors.ts";
import { counted, shellWord } from "../../report/style.ts";
import { TRACE_FORMAT, traceFileText } from "../../trace/file.ts";
import type { Session } from "../session.ts";

/** Writes the run so far as a trace file, and says so. It replaces an earlier trace, but no other file. */
export function saveTrace(session: Session, source: string, path: string): string {
  const { params, faults, setup } = session;
  const broken = session.properties.find(({ status }) => status === "violated");
  const trace = { ...session.trace, loop: broken?.loop };
  const text = traceFileText({ model: setup.instance.name, source, params, faults, property: broken?.id, trace });
  try {
    if (holdsOtherData(path)) throw new Error("it exists, and is not a trace. Choose another name.");
    writeFileSync(path, text);
  } catch (error) {
    throw new RmcError("cannot-write", `Could not save to ${path}: ${messageOf(error)}`, { cause: error });
  }
  return `Saved ${counted(trace.steps.length, "step")}. Run them again with: rmc replay ${shellWord(path)}`;
}

function holdsOtherData(path: string): boolean {
  if (!existsSync(path) || statSync(path).size === 0) return false;
  return !readFileSync(path).subarray(0, 100).includes(`"format": "${TRACE_FORMAT}"`);
}
