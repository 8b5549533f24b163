// A condition or a service is asked once, and its answer is kept for every equal state. So neither may depend on a
// variable outside the scenario that changes, such as `let charges = 0` at the top of a file.
import { ModelError } from "../../model/model-error.ts";
import { type Flat, flatten, NotData } from "./flat.ts";
import { capturedBy } from "./hidden.ts";

export class OuterState {
  private readonly watched = new Map<
    object,
    { readonly owner: string; readonly site: Error; readonly before: Map<string, Flat> }
  >();

  /** Notes the data that a function has captured. */
  watch(fn: object, owner: string, site: Error): void {
    if (!this.watched.has(fn)) this.watched.set(fn, { owner, site, before: dataOf(fn) });
  }

  /** Throws if any of it has changed since. */
  check(): void {
    for (const [fn, { owner, site, before }] of this.watched) {
      const now = dataOf(fn);
      const isSame = (flat: Flat, other: Flat = []): boolean =>
        flat.length === other.length && flat.every((token, at) => Object.is(token, other[at]));
      const [name] = [...before].find(([key, flat]) => !isSame(flat, now.get(key))) ?? [];
      if (name === undefined) continue;
      const advice = "rmc runs the code many times over, and in no one order. Make it a field of a service.";
      throw new ModelError(
        "nondeterministic",
        `${owner} uses \`${name}\`, which is outside the scenario and has changed. ${advice}`,
        site,
      );
    }
  }
}

/** The captured variables that hold only data. A function or a library's object is left to the audit. */
function dataOf(fn: object): Map<string, Flat> {
  const data = new Map<string, Flat>();
  for (const [name, value] of capturedBy(fn)) {
    try {
      data.set(
        name,
        flatten(value, () => undefined),
      );
    } catch (error) {
      if (!(error instanceof NotData)) throw error;
    }
  }
  return data;
}
