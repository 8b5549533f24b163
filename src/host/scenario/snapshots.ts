// Takes down the whole state of a service: its fields, its `#private` ones, and what its closures have captured.
import { types } from "node:util";
import { show } from "../../base/show.ts";
import { ModelError } from "../../model/model-error.ts";
import type { Plan } from "../../model/scenario/plan.ts";
import { brief } from "../../model/scenario/story.ts";
import { plainOf } from "./data.ts";
import { type Flat, flatIfData, flatten, isSameFlat, NotData, type Special } from "./flat.ts";
import { capturedBy, functionsOf, privatesOf, sourceOf } from "./hidden.ts";

export interface ServiceSnapshot {
  readonly flat: Flat;
  /** False if any of it is hidden. Then the only way to get another is to make the same calls on a new service. */
  readonly isCopyable: boolean;
}

export class Snapshots {
  /** Functions, classes and captured objects that every instance has in common, and that are therefore no part of one. */
  readonly shared = new Set<object>();
  private readonly name: string;
  private readonly site: Error;
  /** The text of each class that the factory declares anew each time. */
  private readonly localClasses = new Set<string>();

  /** The shared objects that hold only data, as they were at first. */
  private readonly constants = new Map<object, Flat>();
  /** False for an adapter's service, which is known to keep plain fields and to share none. */
  private readonly isUsers: boolean;

  /** Two results of one factory show what is shared. */
  constructor(name: string, one: object, twin: object, { site, adapter }: Plan) {
    this.name = name;
    this.site = site;
    this.isUsers = adapter === undefined;
    this.compare(one, twin, new Set());
    for (const value of this.isUsers ? this.shared : []) {
      const flat = flatIfData(value);
      if (flat) this.constants.set(value, flat);
    }
  }

  /** Throws if a call has changed an object from outside, which another service or a property may also hold. */
  checkConstants(call: string): void {
    for (const [value, flat] of this.constants) {
      if (isSameFlat(flat, flatIfData(value) ?? [])) continue;
      throw new ModelError(
        "nondeterministic",
        `The service ${show(this.name)} changes an object that was made outside its function: after ${call} it is ` +
          `${brief(plainOf(value))}. Make it inside, or copy it there with structuredClone, and read it as s.${this.name}.`,
        this.site,
      );
    }
  }

  of(instance: object): ServiceSnapshot {
    let isCopyable = true;
    // A compiler turns a `#private` field into a WeakMap, whose entry `privatesOf` gives.
    const isOwn = (value: unknown): boolean =>
      !this.shared.has(value as object) && !(types.isWeakMap(value) && value.has(instance));
    const capturedIn = (fn: object): unknown[] =>
      capturedBy(fn)
        .map(([, value]) => value)
        .filter(isOwn);
    const special: Special = (value) => {
      if (typeof value === "function" ? this.shared.has(value) : this.constants.has(value)) return { kept: value };
      const prototype = Object.getPrototypeOf(value);
      if (typeof value === "function") {
        isCopyable = false;
        return { kept: sourceOf(value), hidden: capturedIn(value) };
      }
      const isLocal = prototype !== null && this.isLocal(prototype);
      const privates = types.isNativeError(value) || value instanceof URL ? [] : privatesOf(value);
      const hidden = [...privates.map(([, field]) => field), ...(this.isUsers ? oddFieldsOf(value) : [])];
      if (hidden.length === 0 && !isLocal) return undefined;
      isCopyable = false;
      if (!isLocal) return { hidden };
      return {
        kept: sourceOf(prototype.constructor),
        hidden: [{ ...value }, ...hidden, ...functionsOf(prototype).flatMap(capturedIn)],
      };
    };
    try {
      const flat = flatten(instance, special, this.isUsers);
      return { flat, isCopyable };
    } catch (error) {
      if (!(error instanceof NotData)) throw error;
      const advice =
        "Keep data in it: objects, arrays, Maps, Sets, Dates and bytes. To make a process wait, use `until`.";
      throw new ModelError(
        "bad-state",
        `The service ${show(this.name)} has state that rmc cannot compare: ${error.about("a part of it")}. ${advice}`,
        this.site,
      );
    }
  }

  private isLocal({ constructor: type }: object): boolean {
    return this.localClasses.size > 0 && typeof type === "function" && this.localClasses.has(sourceOf(type));
  }

  private compare(one: unknown, twin: unknown, seen: Set<unknown>): void {
    if (Object(one) !== one || Object(twin) !== twin || seen.has(one)) return;
    const [ours, theirs] = [one as object, twin as object];
    seen.add(ours);
    if (ours === theirs) return void this.shared.add(ours);
    const [prototype, other] = [ours, theirs].map(Object.getPrototypeOf);
    const isLocal = prototype !== other && typeof ours !== "function";
    if (isLocal) this.localClasses.add(sourceOf(prototype.constructor));
    if (typeof ours === "function" && ours.prototype) this.localClasses.add(sourceOf(ours));
    const partsOf = (value: object): unknown[] => {
      if (typeof value === "function") return capturedBy(value).map(([, part]) => part);
      const members = types.isMap(value) || types.isSet(value) ? [...value.values()] : [];
      const methods = functionsOf(isLocal ? Object.getPrototypeOf(value) : null);
      return [...members, ...Object.values(value), ...privatesOf(value).map(([, part]) => part), ...methods];
    };
    const parts = partsOf(theirs);
    for (const [at, part] of partsOf(ours).entries()) this.compare(part, parts[at], seen);
  }
}

/** What a copy of an object would lose: its own accessors, and fields that are not enumerable or are keyed by symbols. */
function oddFieldsOf(value: object): unknown[] {
  const odd: unknown[] = [];
  if (Array.isArray(value) || Object.prototype.toString.call(value) !== "[object Object]") return odd;
  for (const key of Reflect.ownKeys(value)) {
    const { enumerable, value: field, get, set } = Object.getOwnPropertyDescriptor(value, key) as PropertyDescriptor;
    if (get || set || !enumerable || typeof key === "symbol") odd.push(field, get, set);
  }
  return odd;
}
