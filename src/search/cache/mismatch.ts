import { SpotCheckError } from "../../model/model-error.ts";

const CODE = "cache-mismatch";

/** The cache and a plain run disagree, so whatever was found with the cache may be wrong. */
export function cacheMismatch(): SpotCheckError {
  return new SpotCheckError(CODE, "The cache of transitions disagrees with a plain run of the model.");
}

/** Whether a search that threw this must be done again from the start, without the cache. */
export function isCacheMismatch(error: unknown): boolean {
  return error instanceof SpotCheckError && error.code === CODE;
}
