import { RmcError, unknownChoice } from "../../base/errors.ts";
import { CHOICES, CHOOSING, type Configuration, configure, listOf } from "../../model/configure.ts";
import type { Args } from "../../model/definition.ts";
import type { Checkable, ModelTypes, Params } from "../../model/family.ts";
import { show } from "../../base/show.ts";
import { stepperFor } from "../../model/stepper.ts";
import type { Trace } from "../../model/trace.ts";
import { checkOptions } from "../../base/options.ts";
import { counted, plain, printable, type Style } from "../../base/text.ts";
import { markOf } from "../../formats/text/report.ts";
import { renderTrace } from "../../formats/text/trace.ts";
import { traceOf } from "../../model/run/replay.ts";
import { Follower } from "../../formats/trace/follow.ts";
import { recordedStepOf } from "./log-entry.ts";

/** One line of a log: a label such as `resume(A)`, an object, or an object as JSON. Other fields are ignored. */
export type LogEntry = string | { readonly action: string; readonly args?: Args; readonly state?: unknown };

/** A log as one text, or line by line. */
export type Log = string | Iterable<LogEntry> | AsyncIterable<LogEntry>;

export interface LogOptions<T extends ModelTypes = ModelTypes> extends Configuration<T> {
  /** Actions that may happen without being logged. */
  readonly hidden?: readonly string[];
}

export interface LogReport<S = unknown> {
  readonly schema: 1;
  readonly model: string;
  readonly params: Params;
  readonly faults: readonly string[];
  /** `holds` if the log is a behaviour of the model. */
  readonly verdict: "holds" | "violated";
  /** Entries that fitted. */
  readonly entries: number;
  /** A run of the model that explains them. */
  readonly trace: Trace<S>;
  /** The first line that does not fit, counted from 1. */
  readonly mismatch?: { readonly line: number; readonly reason: string };
}

export async function followLog(subject: Checkable, log: Log, options: LogOptions = {}): Promise<LogReport> {
  checkOptions(options, { ...CHOOSING, owner: "checkLog", known: [...CHOICES, "hidden"] });
  const { name: model, params, faults, definition } = configure(subject, options);
  const stepper = stepperFor(definition);
  const hidden = listOf(options.hidden, "hidden");
  if (definition.dynamics.kind === "schema") {
    const names = definition.dynamics.actions.map(({ name }) => name);
    for (const name of hidden) if (!names.includes(name)) throw unknownChoice("action", name, names);
  }

  const follower = new Follower(definition, stepper, { place: "the log", loose: true, hidden });
  follower.start();
  let [line, entries] = [0, 0];
  const report = (verdict: LogReport["verdict"]): LogReport => {
    return { schema: 1, model, params, faults, verdict, entries, trace: traceOf(stepper, follower.run()) };
  };
  for await (const entry of linesOf(log)) {
    line++;
    const sighting = recordedStepOf(entry, line);
    if (sighting === undefined) continue;
    const reason = follower.step(sighting);
    if (reason !== undefined) return { ...report("violated"), mismatch: { line, reason } };
    entries++;
  }
  if (entries === 0) throw new RmcError("bad-log", "The log has no entries, so there is nothing to check.");
  return report("holds");
}

function linesOf(log: Log): Iterable<LogEntry> | AsyncIterable<LogEntry> {
  if (typeof log === "string") return log.split(/\r\n|\r|\n/);
  const isIterable = typeof log === "object" && log !== null && (Symbol.iterator in log || Symbol.asyncIterator in log);
  if (isIterable) return log;
  throw new RmcError("bad-log", `A log is one text, or an iterable of lines or objects; got ${show(log)}.`);
}

export function renderLogReport({ entries, trace, mismatch }: LogReport, style: Style = plain): string {
  const fitted = counted(entries, "entry", "entries");
  if (!mismatch) return `${markOf("holds", style)} The log is a behaviour of the model: ${fitted}.`;
  return [
    `${markOf("violated", style)} Line ${mismatch.line} does not fit the model: ${printable(mismatch.reason)}`,
    ...(entries === 0 ? [] : [`  The ${fitted} before it, as the model ran them:`, renderTrace(trace, style)]),
  ].join("\n\n");
}
