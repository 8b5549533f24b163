import { jsonOf } from "../../base/values.ts";
import type { Params } from "../../model/family.ts";
import type { Trace } from "../../model/trace.ts";

export const TRACE_FORMAT = "rmc-trace";
export const TRACE_SCHEMA = 1;

/** A trace, with what it takes to build its model again. */
export interface SavedTrace {
  /** The model's name. */
  readonly model: string;
  /** What named the model on the command line: a built-in name, or the path of a file. */
  readonly source?: string;
  readonly params: Params;
  readonly faults: readonly string[];
  /** The property that the trace breaks, or for `reachable` witnesses. */
  readonly property?: string;
  readonly trace: Trace;
}

/** The text of a trace file, which `rmc replay` reads. */
export function traceFileText({ model, source, params, faults, property, trace }: SavedTrace): string {
  const file = { format: TRACE_FORMAT, schema: TRACE_SCHEMA, model, source, params, faults, property, trace };
  return `${JSON.stringify(jsonOf(file), null, 2)}\n`;
}
