import { SpotCheckError } from "../../model/model-error.ts";

const MESSAGE = "The transition cache disagrees with a plain run of the model.";

/** The cache and a plain run disagree, so whatever was found with the cache may be wrong. */
export function cacheMismatch(): SpotCheckError {
  return new SpotCheckError("nondeterministic", MESSAGE);
}

/** Whether a search that threw this must be done again from the start, without the cache. It may have crossed threads. */
export function isCacheMismatch(error: unknown): boolean {
  return error instanceof SpotCheckError && error.message === MESSAGE;
}
