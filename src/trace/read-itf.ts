import { isPlainObject, show } from "../model/show.ts";
import { WHOLE_STATE } from "../report/itf.ts";
import type { Sighting } from "./follow.ts";
import { damaged, type RecordedTrace } from "./recording.ts";

/** Quint's `--mbt` adds variables with this prefix, which say what happened and are no part of the state. */
const QUINT = "mbt::";

/** The trace in an ITF file, ours or another tool's. `whole` says that its one variable is the whole state. */
export function itfTrace({ states, vars, loop }: Record<string, unknown>, whole: boolean): RecordedTrace {
  if (!Array.isArray(vars)) throw damaged("`vars` must be an array");
  if (!Array.isArray(states) || states.length === 0) throw damaged("`states` must be an array of one state or more");
  const [first, ...steps] = states.map((given, index): Sighting => {
    if (!isPlainObject(given)) throw damaged(`state ${index} is ${show(given)}, but must be an object`);
    const missing = vars.find((name) => !Object.hasOwn(given, name));
    if (missing !== undefined) throw damaged(`state ${index} lacks the variable ${show(missing)}`);
    const meta = isPlainObject(given["#meta"]) ? given["#meta"] : {};
    const fields = Object.entries(given).filter(([name]) => name !== "#meta" && !name.startsWith(QUINT));
    const state = Object.fromEntries(fields.map(([name, value]) => [name, decoded(value)]));
    const action = meta.action ?? given[`${QUINT}actionTaken`];
    const args = decoded(meta.args);
    return {
      action: typeof action === "string" ? action : undefined,
      args: isPlainObject(args) ? args : undefined,
      state: whole ? state[WHOLE_STATE] : state,
    };
  });
  return { initial: first.state, steps, loop };
}

function decoded(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(decoded);
  if (!isPlainObject(value)) return value;
  const [tag] = Object.keys(value);
  if (tag?.startsWith("#")) return special(tag, value[tag]);
  const isNone = value.tag === "None" && JSON.stringify(value.value) === '{"#tup":[]}';
  return isNone ? null : Object.fromEntries(Object.entries(value).map(([name, item]) => [name, decoded(item)]));
}

function special(tag: string, body: unknown): unknown {
  if (tag === "#bigint" && typeof body === "string" && /^-?\d+$/.test(body)) {
    return Number.isSafeInteger(Number(body)) ? Number(body) : BigInt(body);
  }
  if (tag === "#unserializable") return body === "undefined" ? undefined : Number(body);
  if (Array.isArray(body)) {
    if (tag === "#tup") return body.map(decoded);
    if (tag === "#set") return new Set(body.map(decoded));
    const isPair = (entry: unknown): boolean => Array.isArray(entry) && entry.length === 2;
    if (tag === "#map" && body.every(isPair)) return new Map(body.map(decoded) as [unknown, unknown][]);
  }
  throw damaged(`${show({ [tag]: body })} is not an ITF value`);
}
