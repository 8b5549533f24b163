// Takes down the whole state of a service: its fields, its `#private` ones, and what its closures have captured.
import { types } from "node:util";
import { show } from "../../base/show.ts";
import { ModelError } from "../../model/model-error.ts";
import { type Flat, flatten, NotData, type Special } from "./flat.ts";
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

  /** Two results of one factory show what is shared. */
  constructor(name: string, one: object, twin: object, site: Error) {
    this.name = name;
    this.site = site;
    this.compare(one, twin, new Set());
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
      if (typeof value === "function" && this.shared.has(value)) return { kept: value };
      const prototype = Object.getPrototypeOf(value);
      if (typeof value === "function") {
        isCopyable = false;
        return { kept: sourceOf(value), hidden: capturedIn(value) };
      }
      const isLocal = prototype !== null && this.isLocal(prototype);
      const privates = types.isNativeError(value) || value instanceof URL ? [] : privatesOf(value);
      if (privates.length === 0 && !isLocal) return undefined;
      isCopyable = false;
      const hidden = privates.map(([, field]) => field);
      if (!isLocal) return { hidden };
      return {
        kept: sourceOf(prototype.constructor),
        hidden: [{ ...value }, ...hidden, ...functionsOf(prototype).flatMap(capturedIn)],
      };
    };
    try {
      const flat = flatten(instance, special);
      // An accessor of the object itself would be copied as its present value.
      const hasAccessor = Object.values(Object.getOwnPropertyDescriptors(instance)).some(({ get }) => get);
      return { flat, isCopyable: isCopyable && !hasAccessor };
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
