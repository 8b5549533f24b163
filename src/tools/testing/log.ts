import { RmcError, unknownChoice } from "../../base/errors.ts";
import { checkOptions, listOf } from "../../base/options.ts";
import { show } from "../../base/show.ts";
import { Follower } from "../../formats/trace/follow.ts";
import { CHOICES, CHOOSING, type Configuration, configure } from "../../model/configure.ts";
import type { Args } from "../../model/definition.ts";
import type { Checkable, ModelTypes } from "../../model/family.ts";
import { refuseScenario } from "../../model/not-ready.ts";
import { traceOf } from "../../model/run/replay.ts";
import { headerOf } from "../../results/findings.ts";
import type { LogReport } from "../../results/reports.ts";
import { recordedStepOf } from "./log-entry.ts";

/** One line of a log: a label such as `resume(A)`, an object, or an object as JSON. Other fields are ignored. */
export type LogEntry = string | { readonly action: string; readonly args?: Args; readonly state?: unknown };

/** A log as one text, or line by line. */
export type Log = string | Iterable<LogEntry> | AsyncIterable<LogEntry>;

export interface LogOptions<T extends ModelTypes = ModelTypes> extends Configuration<T> {
  /** Actions that may happen without being logged. */
  readonly hidden?: readonly string[];
}

export async function followLog(subject: Checkable, log: Log, options: LogOptions = {}): Promise<LogReport> {
  checkOptions(options, { ...CHOOSING, owner: "checkLog", known: [...CHOICES, "hidden"] });
  const instance = configure(subject, options);
  const { dynamics } = instance.definition;
  // A constraint bounds a search. A real run may well go beyond it.
  const definition = { ...instance.definition, dynamics: dynamics.amended?.({ constraints: [] }) ?? dynamics };
  refuseScenario(
    definition,
    "checkLog",
    "A log is checked against a model. To run a scenario along a trace, use rmc replay.",
  );
  const stepper = definition.dynamics.stepper();
  const hidden = listOf(options.hidden, "hidden");
  const names = definition.dynamics.actions?.map(({ name }) => name);
  for (const name of hidden) if (names && !names.includes(name)) throw unknownChoice("action", name, names);

  const follower = new Follower(definition, stepper, { place: "the log", loose: true, hidden });
  follower.start();
  let [line, entries] = [0, 0];
  const report = (verdict: LogReport["verdict"]): LogReport => {
    return { ...headerOf("log", instance), verdict, entries, trace: traceOf(stepper, follower.run()) };
  };
  for await (const entry of linesOf(log)) {
    line++;
    const record = recordedStepOf(entry, line);
    if (record === undefined) continue;
    const reason = follower.step(record);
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
