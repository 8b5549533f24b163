// `.action` and the properties each give a new model. If nobody keeps it, the model that is checked lacks what the
// user wrote. Only the source tells that from a model which is kept for another check.
import { ModelError } from "./model-error.ts";

/** A call that gave a model which nothing has used yet. */
export interface Addition {
  /** The method that was called, and the name or id that it was given, if any. */
  readonly method: string;
  readonly name: string;
  /** Its stack has two frames of the model's own, and then the caller's. */
  readonly site: Error;
  use?: ResultUse;
}

/** What the caller did with a result. It is unknown where there is no source to read, as in a REPL. */
export type ResultUse = "kept" | "unknown" | { readonly thrownAwayAt: string };

let readUse = (_: Addition): ResultUse => "kept";

/** A host that can read source files says how. A page cannot, so its bundle marks each result that is thrown away. */
export function readUsesWith(reader: typeof readUse): void {
  readUse = reader;
}

/** Refuses a result that was thrown away. Gives those of which that cannot be told, and forgets those that were kept. */
export function refuseThrownAway(unused: Set<Addition>): Addition[] {
  for (const addition of unused) {
    addition.use ??= readUse(addition);
    if (addition.use === "kept") unused.delete(addition);
    else if (addition.use !== "unknown") throw thrownAway(addition, addition.use.thrownAwayAt);
  }
  return [...unused];
}

/** Such as `The action "pay"`. */
export function subjectOf({ method, name }: Addition): string {
  if (name === "") return `A call of \`.${method}\``;
  return `The ${method === "action" ? "action" : "property"} ${JSON.stringify(name)}`;
}

function thrownAway(addition: Addition, place: string): ModelError {
  const call = `.${addition.method}`;
  const problem = `${subjectOf(addition)} was thrown away: \`${call}\` gives a new model, and leaves the old one as it was.`;
  return new ModelError("thrown-away", `${problem} Keep the result, as in \`m = m${call}(…)\`.\n    at ${place}`);
}
