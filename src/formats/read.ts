import { messageOf, RmcError } from "../base/errors.ts";
import { isPlainObject, show } from "../base/show.ts";
import { printable } from "../base/text.ts";
import type { Params } from "../model/family.ts";
import { foreignItf, ownItf } from "./itf/read.ts";
import { TRACE_FORMAT, TRACE_SCHEMA } from "./trace/file.ts";
import { damaged, type OwnTrace, type RecordedStep, type Recording } from "./trace/recording.ts";

type Json = Record<string, unknown>;

const MAX_NESTING = 500;

/** Reads a trace file, a report or ITF. */
export function readRecording(text: string): Recording {
  const file = parseJson(text, (cause) => {
    if (text.trim() === "") return damaged("the file is empty");
    return /^\s*[{[]/.test(text) ? damaged(`it is not valid JSON (${cause})`) : foreign("It is not JSON");
  });
  if (!isPlainObject(file)) throw foreign(`It holds ${Array.isArray(file) ? "an array" : show(file)}`);
  if ("vars" in file || Array.isArray(file.states)) return fromItf(file);
  if (file.format === TRACE_FORMAT) return { ...headerOf(file), traces: [traceOf(file.trace, file.property)] };
  if (Array.isArray(file.properties) && "model" in file) return fromReport(file, file.properties);
  throw foreign(Array.isArray(file.rows) ? "It holds many reports" : `Its fields are ${show(Object.keys(file))}`);
}

/** `JSON.parse`, with a limit on nesting so that nothing which walks the value can overflow the stack. */
export function parseJson(text: string, refuse: (cause: string) => RmcError): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // The message quotes the text.
    throw refuse(printable(messageOf(error)));
  }
  let level = [value];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > MAX_NESTING) throw refuse(`it nests deeper than the limit of ${MAX_NESTING}`);
    level = level.flatMap((item) => (typeof item === "object" && item !== null ? Object.values(item) : []));
  }
  return value;
}

function foreign(cause: string): RmcError {
  const advice = "Expected the output of --json or --format itf, a saved trace, or a log named .jsonl or .log.";
  return new RmcError("foreign-trace", `The file is not a trace. ${cause}. ${advice}`);
}

function fromItf(file: Json): Recording {
  const ours = isPlainObject(file["#meta"]) ? file["#meta"].rmc : undefined;
  if (!isPlainObject(ours)) return { traces: [foreignItf(file)] };
  const property = optionalText(ours.property, "property");
  return { ...headerOf(ours), traces: [{ ...ownItf(file, ours.whole === true), property }] };
}

function fromReport(report: Json, properties: readonly unknown[]): Recording {
  const header = headerOf(report);
  if (!properties.every(isPlainObject)) throw damaged("each of `properties` must be an object");
  const traced = properties.filter(({ trace }) => trace !== undefined);
  if (traced.length === 0) {
    throw new RmcError("no-trace", `The report has no trace to replay; its verdict is ${show(report.verdict)}.`);
  }
  const isBroken = ({ verdict }: Json): boolean => verdict === "violated";
  const ordered = [...traced.filter(isBroken), ...traced.filter((property) => !isBroken(property))];
  const warnings = Array.isArray(report.warnings) ? report.warnings.filter((each) => typeof each === "string") : [];
  return { ...header, warnings, traces: ordered.map(({ trace, id }) => traceOf(trace, id)) };
}

function headerOf({ schema, model, source, params = {}, faults = [] }: Json): Omit<Recording, "traces"> {
  if (typeof schema !== "number") throw damaged("it has no `schema` number");
  if (schema !== TRACE_SCHEMA) {
    const advice = schema > TRACE_SCHEMA ? "Upgrade rmc, or make the trace again." : "Make the trace again.";
    const problem = `The trace has schema ${schema}, but this version of rmc reads schema ${TRACE_SCHEMA}.`;
    throw new RmcError("outdated-trace", `${problem} ${advice}`);
  }
  if (typeof model !== "string") throw damaged("it names no `model`");
  if (!isPlainObject(params)) throw damaged("`params` must be an object");
  if (!Array.isArray(faults) || faults.some((fault) => typeof fault !== "string")) {
    throw damaged("`faults` must be an array of names");
  }
  return { model, source: optionalText(source, "source"), params: params as Params, faults };
}

function traceOf(trace: unknown, property: unknown): OwnTrace {
  if (!isPlainObject(trace) || !("initial" in trace) || !Array.isArray(trace.steps)) {
    throw damaged("`trace` must have `initial` and `steps`");
  }
  const steps = trace.steps.map((step: unknown, index): RecordedStep => {
    if (isPlainObject(step) && typeof step.action === "string" && "state" in step) {
      const { action, args = {}, state } = step;
      if (isPlainObject(args)) return { action, args, state };
    }
    throw damaged(`step ${index + 1} must have \`action\`, \`args\` and \`state\``);
  });
  return { property: optionalText(property, "property"), initial: trace.initial, steps, loop: trace.loop };
}

function optionalText(value: unknown, field: string): string | undefined {
  if (value === undefined || typeof value === "string") return value;
  throw damaged(`\`${field}\` must be a string`);
}
