// The Informal Trace Format: https://apalache-mc.org/docs/adr/015adr-trace.html
import { isPlainObject, show } from "../../base/show.ts";
import { damaged, type ForeignTrace, type OwnTrace, type RecordedStep } from "../trace/recording.ts";
import { variantOf } from "../trace/variant.ts";
import { WHOLE_STATE } from "./write.ts";

type Json = Record<string, unknown>;

/** Makes a value of a JSON object that has no `#` tag, given its decoded fields. */
type RecordReader = (fields: Json, json: Json) => unknown;

/** ITF that rmc wrote. `whole` says that its one variable is the whole state. */
export function ownItf(file: Json, whole: boolean): OwnTrace {
  const nullOrRecord: RecordReader = (fields, { tag, value }) =>
    tag === "None" && JSON.stringify(value) === '{"#tup":[]}' ? null : fields;
  const [first, ...steps] = statesIn(file, nullOrRecord).map(({ values, ...step }): RecordedStep => {
    return { ...step, state: whole ? values[WHOLE_STATE] : values };
  });
  return { initial: first.state, steps, loop: file.loop };
}

/** ITF from another tool. What its variables stand for is settled later, by the model. */
export function foreignItf(file: Json): ForeignTrace {
  const states = statesIn(file, (fields) => variantOf(fields) ?? fields);
  const vars = namesIn(file, "vars");
  const names = file.params === undefined || file.params === null ? [] : namesIn(file, "params");
  const { values } = states[0];
  const constants = names.filter((name) => Object.hasOwn(values, name) && !vars.includes(name));
  return { states, constants: new Map(constants.map((name) => [name, values[name]])), loop: file.loop ?? undefined };
}

function statesIn(file: Json, record: RecordReader): ForeignTrace["states"] {
  const [vars, { states }] = [namesIn(file, "vars"), file];
  if (!Array.isArray(states) || states.length === 0) throw damaged("`states` must be an array of one state or more");
  return states.map((given, index) => {
    if (!isPlainObject(given)) throw damaged(`state ${index} is ${show(given)}, but must be an object`);
    const missing = vars.find((name) => !Object.hasOwn(given, name));
    if (missing !== undefined) throw damaged(`state ${index} lacks the variable ${show(missing)}`);
    const { "#meta": meta, ...values } = given;
    const { action, args } = isPlainObject(meta) ? meta : ({} as Json);
    const decodedArgs = decoded(args, record);
    return {
      action: typeof action === "string" ? action : undefined,
      args: isPlainObject(decodedArgs) ? decodedArgs : undefined,
      values: decodedFields(values, record),
    };
  });
}

function namesIn(file: Json, field: string): string[] {
  const names = file[field];
  if (Array.isArray(names) && names.every((name) => typeof name === "string")) return names;
  throw damaged(`\`${field}\` must be an array of names`);
}

function decodedFields(json: Json, record: RecordReader): Json {
  return Object.fromEntries(Object.entries(json).map(([name, item]) => [name, decoded(item, record)]));
}

function decoded(value: unknown, record: RecordReader): unknown {
  if (Array.isArray(value)) return value.map((item) => decoded(item, record));
  if (!isPlainObject(value)) return value;
  const [[tag, body] = []] = Object.entries(value);
  if (!tag?.startsWith("#")) return record(decodedFields(value, record), value);
  if (tag === "#bigint" && typeof body === "string" && /^-?\d+$/.test(body)) {
    return Number.isSafeInteger(Number(body)) ? Number(body) : BigInt(body);
  }
  if (tag === "#unserializable") {
    if (body === "undefined") return undefined;
    // Anything but a number, such as the set `Int`, stays as it is, and so equals nothing in a model.
    return String(Number(body)) === body ? Number(body) : value;
  }
  if (Array.isArray(body)) {
    const items = decoded(body, record) as unknown[];
    if (tag === "#tup") return items;
    if (tag === "#set") return new Set(items);
    const isPair = (entry: unknown): entry is [unknown, unknown] => Array.isArray(entry) && entry.length === 2;
    if (tag === "#map" && items.every(isPair)) return new Map(items);
  }
  throw damaged(`${show({ [tag]: body })} is not an ITF value`);
}
