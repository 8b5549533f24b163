// The rules that every callback of a model must keep.

import { isA } from "../base/realms.ts";
import { show } from "../base/show.ts";
import type { Predicate } from "./definition.ts";
import { ModelError, SpotCheckError, thrownBy } from "./model-error.ts";

/** Refuses anything but an ordinary function. `owner` is a phrase such as `The property "EO"`. */
export function requireFunction(value: unknown, owner: string, site: Error, advice = ""): void {
  if (typeof value !== "function") {
    throw new ModelError("bad-model", `${owner} must be a function; got ${show(value)}.${advice}`, site);
  }
  if (/Async|Generator/.test(value.constructor.name)) throw notSynchronous(owner, site);
}

/** Refuses a promise, which would otherwise count as true or as having done nothing. */
export function refusePromise(result: unknown, owner: string, site: Error): void {
  if (!isA(result, Promise)) return;
  result.catch(() => {});
  throw notSynchronous(owner, site);
}

/** The error for a condition that gave something other than true or false. */
export function notBoolean(result: unknown, owner: string, site: Error): ModelError {
  refusePromise(result, owner, site);
  const hint = result === undefined ? " Is a `return` missing?" : "";
  return new ModelError("not-boolean", `${owner} must return true or false, but gave ${show(result)}.${hint}`, site);
}

/** The error for code that changed a state which it may only read. */
export function mutatedBy(owner: string, site: Error): ModelError {
  return new ModelError("mutation", `${owner} changed the state, which it may only read.`, site);
}

/** The error for code that does not repeat itself. */
export function impure(owner: string, site?: Error): SpotCheckError {
  const advice = "A model must not use chance, the clock, or a variable that changes. Use `each` for a choice.";
  return new SpotCheckError("nondeterministic", `${owner} gave different results for the same state. ${advice}`, site);
}

/** Evaluates a predicate. Whether it changed the state is for the caller to check. */
export function evaluate({ test, owner, site }: Predicate, state: unknown): boolean {
  let result: unknown;
  try {
    result = test(state);
  } catch (thrown) {
    throw thrownBy(owner, thrown, site);
  }
  if (typeof result !== "boolean") throw notBoolean(result, owner, site);
  return result;
}

function notSynchronous(owner: string, site: Error): ModelError {
  const advice = "A model is synchronous: make each `await` the boundary between two actions.";
  return new ModelError("async-callback", `${owner} is async or a generator. ${advice}`, site);
}
