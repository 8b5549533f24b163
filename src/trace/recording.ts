// What a trace file holds, whichever format it was in. Nothing here has been checked against a model yet.
import { RmcError } from "../errors.ts";
import type { SavedTrace } from "./file.ts";
import type { Sighting } from "./follow.ts";

export interface RecordedTrace {
  readonly property?: string;
  readonly initial: unknown;
  readonly steps: readonly Sighting[];
  readonly loop?: unknown;
}

/** Another tool's ITF names no model. */
export interface Recording extends Partial<Pick<SavedTrace, "model" | "source" | "params" | "faults">> {
  readonly traces: readonly RecordedTrace[];
}

export function damaged(cause: string): RmcError {
  return new RmcError("damaged-trace", `The trace is damaged: ${cause}.`);
}
