// The Informal Trace Format of Apalache (ADR-015), which Quint and its viewers also read.
import { isBag } from "../../base/bags.ts";
import { isA } from "../../base/realms.ts";
import { isPlainObject, nativeOf } from "../../base/show.ts";
import { statesOf } from "../../model/trace.ts";
import { type SavedTrace, TRACE_SCHEMA } from "../trace/file.ts";

/** The one variable of a state that is not a record with fixed fields. */
export const WHOLE_STATE = "state";

export function renderItf({ model, source, params, faults, property, trace }: SavedTrace): string {
  const states = statesOf(trace).map(nativeOf);
  const vars = sharedFields(states);
  const file = {
    "#meta": {
      format: "ITF",
      "format-description": "https://apalache-mc.org/docs/adr/015adr-trace.html",
      source: source ?? model,
      rmc: { schema: TRACE_SCHEMA, model, source, params, faults, property, whole: vars ? undefined : true },
    },
    vars: vars ?? [WHOLE_STATE],
    states: states.map((state, index) => {
      const step = trace.steps[index - 1];
      const meta = step ? { index, action: step.action, args: itfOf(step.args) } : { index };
      return { "#meta": meta, ...(itfOf(vars ? state : { [WHOLE_STATE]: state }) as object) };
    }),
    loop: trace.loop,
  };
  return JSON.stringify(file, null, 2);
}

function sharedFields(states: readonly unknown[]): string[] | undefined {
  if (!states.every(isRecord)) return undefined;
  const names = Object.keys(states[0]);
  const hasThem = (state: object): boolean =>
    Object.keys(state).length === names.length && names.every((name) => Object.hasOwn(state, name));
  return states.every(hasThem) ? names : undefined;
}

/** ITF keeps names that start with # for itself. */
function isRecord(value: unknown): value is Record<string, unknown> {
  return isPlainObject(value) && !Object.keys(value).some((key) => key.startsWith("#"));
}

function itfOf(given: unknown): unknown {
  const value = nativeOf(given);
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "bigint" || Number.isInteger(value)) return { "#bigint": String(BigInt(value as number)) };
  // ITF has no null. This is how Quint writes an empty option.
  if (value === null) return { tag: "None", value: { "#tup": [] } };
  if (Array.isArray(value)) return value.map(itfOf);
  if (isA(value, Set)) return { "#set": [...value].map(itfOf) };
  // TLA+ has a bag as a function from its members to their copies.
  if (isBag(value)) return { "#map": [...value.copies].map(itfOf) };
  if (isA(value, Map)) return { "#map": [...value].map(itfOf) };
  if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, itfOf(item)]));
  return isPlainObject(value) ? { "#map": Object.entries(value).map(itfOf) } : { "#unserializable": String(value) };
}
