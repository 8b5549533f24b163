// A condition or a service is asked once, and its answer is kept for every equal state. So neither may depend on a
// variable outside the scenario that changes, such as `let charges = 0` at the top of a file.
import { ModelError } from "../../model/model-error.ts";
import { type Flat, flatIfData, isSameFlat } from "./flat.ts";
import { capturedBy, sourceOf } from "./hidden.ts";

const MOST_DEPTH = 3;

export class OuterState {
  private readonly watched = new Map<
    object,
    { readonly owner: string; readonly site: Error; readonly before: Map<string, Flat> }
  >();
  /** The first closure of each `until`, by its text. */
  private readonly untils = new Map<string, object>();

  /** Notes the data that a function has captured. */
  watch(fn: object, owner: string, site: Error): void {
    if (!this.watched.has(fn)) this.watched.set(fn, { owner, site, before: dataOf(fn) });
  }

  /** An `until` also captures variables of its own life, so that life must not go on before `releaseUntils`. */
  watchUntil(fn: object, owner: string, site: Error): void {
    if (this.untils.has(sourceOf(fn))) return;
    this.untils.set(sourceOf(fn), fn);
    this.watch(fn, owner, site);
  }

  releaseUntils(): void {
    if (this.untils.size > 0) this.check();
    for (const fn of this.untils.values()) this.watched.delete(fn);
    this.untils.clear();
  }

  /** Throws if any of it has changed since. */
  check(): void {
    for (const [fn, { owner, site, before }] of this.watched) {
      const now = dataOf(fn);
      const [name] = [...before].find(([key, flat]) => !isSameFlat(flat, now.get(key) ?? [])) ?? [];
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

/**
 * The captured variables that hold only data. Of a class, a spy or a module it takes the fields that the function names,
 * and leaves the rest to the audit.
 */
function dataOf(fn: object): Map<string, Flat> {
  const data = new Map<string, Flat>();
  const keys = new Set(sourceOf(fn).match(/(?<=\.)[\p{ID_Start}_$][\p{ID_Continue}$]*/gu));
  const note = (name: string, value: unknown, depth: number): void => {
    const flat = flatIfData(value);
    if (flat) data.set(name, flat);
    else if (depth < MOST_DEPTH) {
      for (const key of keys) {
        if (Object.hasOwn(value as object, key)) note(`${name}.${key}`, Reflect.get(value as object, key), depth + 1);
      }
    }
  };
  for (const [name, value] of capturedBy(fn)) note(name, value, 0);
  return data;
}
