import { RmcError } from "../errors.ts";
import { type Configuration, configure, listOf } from "../model/configure.ts";
import type { Args } from "../model/definition.ts";
import type { Checkable, ModelTypes, Params } from "../model/family.ts";
import { isPlainObject, show } from "../model/show.ts";
import { stepperFor } from "../model/stepper.ts";
import type { Trace } from "../model/trace.ts";
import { counted, plain, printable, type Style } from "../report/style.ts";
import { markOf } from "../report/text.ts";
import { renderTrace } from "../report/trace-text.ts";
import { traceOf } from "../search/replay.ts";
import { refuseUnknown } from "../testing/known.ts";
import { Follower, type Sighting } from "./follow.ts";
import { parseJson } from "./read.ts";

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

const OPTIONS = ["preset", "params", "faults", "hidden"];

export async function followLog(subject: Checkable, log: Log, options: LogOptions = {}): Promise<LogReport> {
  refuseUnknown("option", Object.keys(options), OPTIONS);
  const { name: model, params, faults, definition } = configure(subject, options);
  const stepper = stepperFor(definition);
  const hidden = listOf(options.hidden, "hidden");
  if (definition.dynamics.kind === "schema") {
    const names = definition.dynamics.actions.map(({ name }) => name);
    refuseUnknown("action", hidden, names);
  }

  const follower = new Follower(stepper, { place: "the log", partial: true, hidden });
  let [line, entries] = [0, 0];
  const report = (verdict: LogReport["verdict"]): LogReport => {
    return { schema: 1, model, params, faults, verdict, entries, trace: traceOf(stepper, follower.run()) };
  };
  for await (const entry of typeof log === "string" ? log.split(/\r\n|\r|\n/) : log) {
    line++;
    const sighting = sightingOf(entry, line);
    if (sighting === undefined) continue;
    const reason = follower.step(sighting);
    if (reason !== undefined) return { ...report("violated"), mismatch: { line, reason } };
    entries++;
  }
  if (entries === 0) throw new RmcError("bad-log", "The log has no entries, so there is nothing to check.");
  return report("holds");
}

/** Gives nothing for a blank line or a comment. */
function sightingOf(entry: unknown, line: number): Sighting | undefined {
  const refuse = (cause: string): RmcError => new RmcError("bad-log", `Line ${line} of the log is damaged: ${cause}.`);
  if (typeof entry === "string") {
    const text = entry.trim();
    if (/^($|#|\/\/)/.test(text)) return undefined;
    if (text.startsWith("[")) throw refuse("a log has one entry on each line, and is not a JSON array");
    if (!/^["{]/.test(text)) return { action: text };
    const parsed = parseJson(text, refuse);
    return typeof parsed === "string" ? { action: parsed } : sightingOf(parsed, line);
  }
  if (!isPlainObject(entry) || typeof entry.action !== "string") throw refuse(`${show(entry)} names no \`action\``);
  const args = entry.args ?? {};
  if (!isPlainObject(args)) throw refuse(`\`args\` is ${show(args)}, but must be an object`);
  return { action: entry.action, args, state: entry.state };
}

export function renderLogReport({ entries, trace, mismatch }: LogReport, style: Style = plain): string {
  const fitted = counted(entries, "entry", "entries");
  if (!mismatch) return `${markOf("holds", style)} The log is a behaviour of the model: ${fitted}.`;
  return [
    `${markOf("violated", style)} Line ${mismatch.line} does not fit the model: ${printable(mismatch.reason)}`,
    ...(entries === 0 ? [] : [`  The ${fitted} before it, as the model ran them:`, renderTrace(trace, style)]),
  ].join("\n\n");
}
