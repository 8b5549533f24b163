// What the functions that declare a model share in checking their arguments.
import type { Signature } from "../base/options.ts";
import { ModelError } from "./model-error.ts";

/** The signature of a declaration. Its errors point at the line in `site`. */
export function declaredAt(site: Error, owner: string): Required<Omit<Signature, "hint">> {
  return { owner, refuse: (message) => new ModelError("bad-model", message, site) };
}

/** Other names for `init`. */
export const INIT = { initial: "init", initialState: "init", start: "init" };

/** What other checkers take as options, and a model gets from its methods. */
export const PROPERTIES_CHAINED = Object.fromEntries(
  ["invariant", "invariants", "properties"].map((key) => [
    key,
    "Add each one by chaining, as in .invariant(id, test).",
  ]),
);
