// The values that a function in `each` takes from a state.
import { keyOf } from "../../base/compare.ts";
import { flawIn } from "../../base/containers.ts";
import { show } from "../../base/show.ts";
import { grouped } from "../../base/text.ts";
import { refusePromise } from "../callbacks.ts";
import type { Action, Args, ArgumentSource } from "../definition.ts";
import { MAX_BINDINGS } from "../each.ts";
import { ModelError, SpotCheckError, thrownBy } from "../model-error.ts";
import { copiesIn, Selected } from "../values/collections.ts";
import { isInterned } from "../values/universe.ts";
import type { Cell } from "./layout.ts";

/** With a `cell`, it is given only in the states where that is not 0. */
interface GivenValue {
  readonly value: unknown;
  readonly cell?: Cell;
}

export interface ArgumentPick extends GivenValue {
  readonly valueKey: string;
  /** It is `valueKey`, and for a live value also which of the equal ones it is. */
  readonly key: string;
}

/** For the cache's stand-in for a collection: all that it may hold, each with the cell that says whether it does. */
export const possibleMembers = new WeakMap<object, () => readonly GivenValue[] | undefined>();

/** Any object but a collection's member may be, or may hold, a part of one copy of the state. */
export function isLive(value: unknown): boolean {
  return typeof value === "object" && value !== null && !isInterned(value);
}

/** Each choice of an action's arguments from the state. They are in the order of their values, whatever the state's is. */
export function choicesIn(action: Action, fixed: Args, view: unknown): ArgumentPick[][] {
  const { sources } = action;
  const choices: ArgumentPick[][] = [];
  const extend = (args: Args, earlier: readonly ArgumentPick[]): void => {
    const source = sources[earlier.length];
    const isLast = earlier.length === sources.length - 1;
    for (const pick of picksOf(action, source, view, args, isLast)) {
      if (!isLast) extend({ ...args, [source.name]: pick.value }, [...earlier, pick]);
      else if (choices.push([...earlier, pick]) > MAX_BINDINGS) throw tooManyBindings(action);
    }
  };
  extend(fixed, []);
  return choices;
}

/** With `mayDefer`, a stand-in gives all its possible members. */
export function picksOf(
  action: Action,
  source: ArgumentSource,
  view: unknown,
  args: Args,
  mayDefer = false,
): ArgumentPick[] {
  const picks = new Map<string, ArgumentPick>();
  const repeats = new Map<string, number>();
  for (const { value, cell } of givenBy(action, source, view, args, mayDefer)) {
    const valueKey = keyOfValue(value);
    if (valueKey === undefined) {
      const problem = `${ownerOf(action, source)} must give plain data, but ${flawIn(value, "a value")}.`;
      throw new ModelError("bad-state", problem, action.site);
    }
    const repeat = isLive(value) ? (repeats.get(valueKey) ?? 0) + 1 : 0;
    if (repeat > 0) repeats.set(valueKey, repeat);
    const key = repeat > 0 ? `${valueKey}#${repeat}` : valueKey;
    picks.set(key, { value, cell, valueKey, key });
  }
  return [...picks.values()].sort((a, b) => (a.key < b.key ? -1 : 1));
}

const internedKeys = new WeakMap<object, string>();

/** No key begins with another. It gives nothing for what is not data. */
export function keyOfValue(value: unknown): string | undefined {
  const known = internedKeys.get(value as object);
  if (known !== undefined) return known;
  const key = keyOf(value instanceof Selected ? copiesIn(value) : value);
  if (typeof key !== "string") return undefined;
  if (isInterned(value)) internedKeys.set(value, key);
  return key;
}

export function tooManyBindings({ name, site }: Action): ModelError {
  const problem = `With the values that \`each\` of the action ${show(name)} takes from the state`;
  return new SpotCheckError(
    "too-large",
    `${problem}, the model is past the limit of ${grouped(MAX_BINDINGS)} bindings.`,
    site,
  );
}

function givenBy(
  action: Action,
  source: ArgumentSource,
  view: unknown,
  args: Args,
  mayDefer: boolean,
): readonly GivenValue[] {
  let given: unknown;
  let found: readonly GivenValue[] | undefined;
  try {
    given = source.values(view, args);
    if (typeof given === "object" && given !== null) {
      found = (mayDefer ? possibleMembers.get(given)?.() : undefined) ?? listed(given as Partial<Iterable<unknown>>);
    }
  } catch (thrown) {
    throw thrownBy(ownerOf(action, source), thrown, action.site);
  }
  if (found && found.length > MAX_BINDINGS) throw tooManyBindings(action);
  if (found) return found;
  const owner = ownerOf(action, source);
  refusePromise(given, owner, action.site);
  throw new ModelError(
    "bad-model",
    `${owner} must give an array, a set or a bag, but gave ${show(given)}.`,
    action.site,
  );
}

/** It stops just past the limit, since a generator may never end. */
function listed(values: Partial<Iterable<unknown>>): GivenValue[] | undefined {
  if (typeof values[Symbol.iterator] !== "function") return undefined;
  const found: GivenValue[] = [];
  for (const value of values as Iterable<unknown>) if (found.push({ value }) > MAX_BINDINGS) break;
  return found;
}

function ownerOf(action: Action, { name }: ArgumentSource): string {
  return `\`each\` of the action ${show(action.name)}, for ${name},`;
}
