// A misspelt field reads as `undefined`, which quietly makes a condition false.

import { isBag } from "../../../base/bags.ts";
import { didYouMean, nearest } from "../../../base/errors.ts";
import { isPlainObject, show } from "../../../base/show.ts";
import { SpotCheckError } from "../../model-error.ts";
import { type Shape, shapesIn } from "../../shape.ts";
import { isProbe, isReadByUser } from "../../strict-reads.ts";
import { copiesIn } from "../../values/collections.ts";
import type { MemberTest } from "../../values/member-tests.ts";
import { Universe } from "../../values/universe.ts";
import { type Callback, type Calls, isRule, ownerOf } from "../calls.ts";
import type { CollectionLayout } from "../layout.ts";
import type { Rule } from "../rules.ts";
import type { Part } from "./parts.ts";

interface Misread {
  readonly target: object;
  readonly key: string;
  readonly site: Error;
}

/** The one whose state is being read. The traps are shared by all models, so that V8 meets few kinds of object. */
let listener: Misreads | undefined;

const TRAP: ProxyHandler<object> = {
  get(prototype, key, target: object): unknown {
    if (key in prototype || !listener?.isSuspect(target, key)) return Reflect.get(prototype, key, target);
    listener.note({ target, key, site: new Error() });
    return undefined;
  },
};
const [OBJECT, ARGUMENTS] = [new Proxy(Object.prototype, TRAP), new Proxy(Object.prototype, TRAP)];
const traps = new WeakMap<object, object>([[Object.prototype, OBJECT]]);

/** Gives an object a prototype that reports. A field that is there is still read at full speed. */
function trap<T extends object>(value: T): T {
  const prototype = Object.getPrototypeOf(value);
  if (!traps.has(prototype)) traps.set(prototype, new Proxy(Object.create(prototype), TRAP));
  return Object.setPrototypeOf(value, traps.get(prototype) as object);
}

/** A member of a collection is frozen, so it takes a copy. */
function trappedCopy(value: unknown): unknown {
  if (Array.isArray(value)) return Object.freeze(trap(value.map(trappedCopy)));
  if (!isPlainObject(value)) return value;
  return Object.freeze(trap(Object.fromEntries(Object.entries(value).map(([key, part]) => [key, trappedCopy(part)]))));
}

function isArguments(target: object): boolean {
  return Object.getPrototypeOf(target) === ARGUMENTS;
}

function isSet(target: object): boolean {
  return target instanceof Set || isBag(target);
}

/** Finds reads of a field that the schema has nowhere, and of an argument that no action has. */
export class Misreads {
  /** A name from elsewhere in the schema may be asked on purpose, as in `s.at[s.owner]` while there is no owner. */
  private readonly allowed = new Set(["null", "undefined", "true", "false", ""]);
  /** One function may serve several actions, and so ask one for the argument of another. */
  private readonly argumentNames: ReadonlySet<string>;
  private readonly armedRules = new Map<Callback, Rule>();
  private readonly armedUniverses = new Map<Shape, Universe>();
  private readonly armedMembers = new Map<unknown, unknown>();
  private found: Misread | undefined;

  constructor({ shape, rules }: Calls) {
    this.argumentNames = new Set(rules.declared.flatMap(({ source }) => source.argumentNames));
    for (const next of shapesIn(shape)) {
      const names =
        next.kind === "struct" ? next.fields.map(([name]) => name) : next.kind === "enum" ? next.values : [];
      for (const name of next.kind === "set" ? next.members : names) this.allowed.add(String(name));
    }
  }

  /** Whether reading this name, which `target` lacks, could be a slip. */
  isSuspect(target: object, key: string | symbol): key is string {
    if (isArguments(target)) return !isProbe(key) && !this.argumentNames.has(key as string);
    if (key === "0" && isSet(target)) return true;
    if (typeof key === "symbol" || this.allowed.has(key) || !Number.isNaN(Number(key))) return false;
    return !isProbe(key) || (key === "length" && isSet(target));
  }

  /** Gives a state and its parts prototypes that report here. */
  arm(state: object, parts: readonly Part[]): void {
    listener = this;
    trap(state);
    for (const { holder, key, value, place } of parts) {
      holder[key] = trap(place.kind === "collection" ? this.withArmedMembers(place, value) : value);
    }
  }

  /** The same callback, with arguments that report here. */
  armed(callback: Callback): Callback {
    if (!isRule(callback)) return callback;
    const known = this.armedRules.get(callback);
    if (known) return known;
    const args = { ...callback.args };
    for (const { name } of callback.picks ? callback.source.sources : []) args[name] = trappedCopy(args[name]);
    const rule = { ...callback, args: Object.freeze(Object.setPrototypeOf(args, ARGUMENTS)) };
    this.armedRules.set(callback, rule);
    return rule;
  }

  /** Runs a query's test on an armed copy of a member. Throws if it misreads that. */
  tryTest(callback: Callback, test: MemberTest, member: unknown): void {
    if (!this.armedMembers.has(member)) this.armedMembers.set(member, trappedCopy(member));
    listener = this;
    try {
      test(this.armedMembers.get(member));
    } catch {
      // It may well throw for a member that is not there.
    }
    this.requireNone(callback);
  }

  /** A stack is slow, so a name that a library asks for is not looked into again. */
  note(misread: Misread): void {
    if (isReadByUser(misread.site)) this.found ??= misread;
    else if (misread.key !== "length") this.allowed.add(misread.key);
  }

  /** Call after a callback has run on an armed state. */
  requireNone(callback: Callback): void {
    const { found } = this;
    this.found = undefined;
    if (found) throw (isArguments(found.target) ? noSuchArgument : noSuchField)(callback, found);
  }

  private withArmedMembers({ shape: { of, form } }: CollectionLayout, collection: object): object {
    const universe = this.armedUniverses.get(of) ?? new Universe(of, trap);
    this.armedUniverses.set(of, universe);
    return universe.collect(form, copiesIn(collection) ?? []);
  }
}

function noSuchArgument(callback: Callback, { target, key, site }: Misread): SpotCheckError {
  const names = Object.keys(target);
  const advice = didYouMean(nearest(key, names)) || ` It has ${names.length > 0 ? show(names) : "none"}.`;
  const problem = `${ownerOf(callback)} reads the argument ${show(key)}, which is not in its \`each\`.`;
  return new SpotCheckError("unknown-argument", problem + advice, site);
}

function noSuchField(callback: Callback, { target, key, site }: Misread): SpotCheckError {
  const problem = `${ownerOf(callback)} reads ${show(key)}`;
  if (Array.isArray(target) || isSet(target)) {
    const [kind, count] = Array.isArray(target) ? ["an array", "length"] : [isBag(target) ? "a bag" : "a Set", "size"];
    const type = Array.isArray(target) ? Array : Set;
    const isCount = ["length", "size", "count"].includes(key);
    const guess = isCount ? count : nearest(key, [count, ...Object.getOwnPropertyNames(type.prototype)]);
    const message = `${problem} of ${kind}, which has no such member.${didYouMean(guess)}`;
    return new SpotCheckError("unknown-field", message, site);
  }
  const fields = Object.keys(target);
  const optional = `If it may be absent, declare it with t.optional, or ask with \`${show(key)} in\` first.`;
  const advice = didYouMean(nearest(key, fields)) || ` The fields there are ${show(fields)}. ${optional}`;
  return new SpotCheckError("unknown-field", `${problem}, but the schema has no such field.${advice}`, site);
}
