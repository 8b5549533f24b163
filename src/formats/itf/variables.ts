// Sorts the variables of another tool's trace into the model's state and that tool's own notes.
import { RmcError } from "../../base/errors.ts";
import { isPlainObject, nativeOf, show } from "../../base/show.ts";
import type { Args } from "../../model/definition.ts";
import type { ForeignTrace, RecordedStep } from "../trace/recording.ts";
import { isVariant } from "../trace/variant.ts";

type Values = Readonly<Record<string, unknown>>;

/** What `quint run --mbt` adds, under today's names and under those of early versions. */
const ACTION = ["mbt::actionTaken", "action_taken"];
const PICKS = ["mbt::nondetPicks", "nondet_picks"];
/** What Apalache adds for a temporal property: it is true from the state after the one where the loop starts. */
const IN_LOOP = ["__InLoop", "__loop_InLoop"];
/** How the names of both tools' other variables begin, as in `__saved_main::n`. */
const RESERVED = /^(mbt::|__)/;

export interface SortedVariables {
  /** One for each state, the first included. Their `args` are the picks, which may be of no concern to the action. */
  readonly records: readonly RecordedStep[];
  /** The state at which a loop was begun. It is a loop only if the trace also ends there. */
  readonly marked?: number;
}

/** `initial` are the model's initial states, which show its fields. */
export function readVariables({ states, constants }: ForeignTrace, initial: readonly unknown[]): SortedVariables {
  const names = [...new Set(states.flatMap(({ values }) => Object.keys(values)))];
  const paths = new Map(names.map((name) => [name, pathOf(name, initial)]));
  const spare = names.filter((name) => paths.get(name) === undefined);
  const [action, picks, inLoop] = [ACTION, PICKS, IN_LOOP].map((known) => known.find((name) => spare.includes(name)));
  const isNote = (name: string): boolean =>
    [action, picks].includes(name) || RESERVED.test(name) || (inLoop === IN_LOOP[1] && name.endsWith("_init"));
  for (const name of spare) {
    if (isNote(name) || constants.has(name)) paths.delete(name);
    else paths.set(name, [unqualified(name)]);
  }
  const fields = [...paths] as [string, string[]][];
  refuseClashes(fields);

  const isWhole = fields.length === 1 && !initial.some((state) => fieldsOf(state));
  const fixed = Object.fromEntries(constants);
  const records = states.map(({ values, ...told }): RecordedStep => {
    const taken = action === undefined ? undefined : values[action];
    const all = { ...fixed, ...values };
    return {
      action: told.action ?? (typeof taken === "string" ? taken : undefined),
      args: told.args ?? (picks === undefined ? undefined : picksIn(values[picks])),
      state: isWhole ? all[fields[0][0]] : stateOf(all, fields),
    };
  });
  const entered = inLoop === undefined ? -1 : states.findIndex(({ values }) => values[inLoop] === true);
  return { records, marked: entered < 0 ? undefined : Math.max(entered - 1, 0) };
}

/** `main::bank::n` without its modules. */
export function unqualified(name: string): string {
  return name.replace(/^.*::/s, "");
}

/** Where the model keeps a variable. For `a::b::n` the longest ending wins, as the field "b::n" or as `n` within `b`. */
function pathOf(name: string, initial: readonly unknown[]): string[] | undefined {
  const parts = name.split("::");
  const isIn = (path: string[]) => (state: unknown) => {
    const holder = path.slice(0, -1).reduce((outer, field) => fieldsOf(outer)?.get(field), state);
    return fieldsOf(holder)?.has(path[path.length - 1]);
  };
  const endings = RESERVED.test(name) ? [[name]] : parts.map((_, from) => parts.slice(from));
  return endings.flatMap((ending) => [[ending.join("::")], ending]).find((path) => initial.some(isIn(path)));
}

function fieldsOf(state: unknown): ReadonlyMap<unknown, unknown> | undefined {
  const value = nativeOf(state);
  return isPlainObject(value) ? new Map(Object.entries(value)) : value instanceof Map ? value : undefined;
}

function refuseClashes(fields: readonly (readonly [string, string[]])[]): void {
  const owners = new Map<string, string>();
  for (const [name, path] of [...fields].sort(([, a], [, b]) => a.length - b.length)) {
    const places = path.map((_, last) => path.slice(0, last + 1).join("."));
    const place = places.find((each) => owners.has(each));
    if (place !== undefined) {
      const problem = `The trace's ${show(owners.get(place))} and ${show(name)} would both be the field ${show(place)}.`;
      const advice = `Give the model a field for each, such as ${show(name.split("::").slice(-2).join("::"))}.`;
      throw new RmcError("ambiguous-trace", `${problem} ${advice}`);
    }
    owners.set(path.join("."), name);
  }
}

function stateOf(values: Values, fields: readonly (readonly [string, string[]])[]): Values {
  const state: Record<string, unknown> = Object.create(null);
  for (const [name, path] of fields) {
    if (!Object.hasOwn(values, name)) continue;
    let holder = state;
    for (const field of path.slice(0, -1)) {
      holder[field] ??= Object.create(null);
      holder = holder[field] as typeof state;
    }
    holder[path[path.length - 1]] = values[name];
  }
  return state;
}

/** Every `nondet` of the spec is listed, as `None` if this step did not reach it. */
function picksIn(record: unknown): Args {
  const all = isPlainObject(record) ? Object.entries(record) : [];
  return Object.fromEntries(
    all.flatMap(([name, pick]) => (isVariant(pick) && pick.tag === "Some" ? [[name, pick.value]] : [])),
  );
}
