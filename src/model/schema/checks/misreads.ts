// A misspelt field reads as `undefined`, which quietly makes a condition false.
import { didYouMean, nearest } from "../../../base/errors.ts";
import { show } from "../../../base/show.ts";
import { SpotCheckError } from "../../model-error.ts";
import type { Shape } from "../../shape.ts";
import { isProbe, isReadByUser } from "../../strict-reads.ts";
import { type Callback, type Calls, isRule, ownerOf, type Rule } from "../calls.ts";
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
const [OBJECT, ARRAY, SET] = [Object.prototype, Object.create(Array.prototype), Object.create(Set.prototype)].map(
  (prototype: object) => new Proxy(prototype, TRAP),
);

/** Finds reads of a field that the schema has nowhere, and of an argument that no action has. */
export class Misreads {
  /** A name from elsewhere in the schema may be asked on purpose, as in `s.at[s.owner]` while there is no owner. */
  private readonly allowed = new Set(["null", "undefined", "true", "false", ""]);
  /** One function may serve several actions, and so ask one for the argument of another. */
  private readonly argumentNames: ReadonlySet<string>;
  private readonly armedRules = new Map<Callback, Rule>();
  private readonly armedArguments = new Set<object>();
  private found: Misread | undefined;

  constructor({ shape, rules }: Calls) {
    this.argumentNames = new Set(rules.flatMap(({ args }) => Object.keys(args)));
    for (const pending = [shape]; pending.length > 0; ) {
      const next = pending.pop() as Shape;
      if ("of" in next) pending.push(next.of);
      if (next.kind === "struct") for (const [, field] of next.fields) pending.push(field);
      const names =
        next.kind === "struct" ? next.fields.map(([name]) => name) : next.kind === "enum" ? next.values : [];
      for (const name of next.kind === "set" ? next.members : names) this.allowed.add(String(name));
    }
  }

  /** Whether reading this name, which `target` lacks, could be a slip. */
  isSuspect(target: object, key: string | symbol): key is string {
    if (this.armedArguments.has(target)) return !isProbe(key) && !this.argumentNames.has(key as string);
    if (target instanceof Set && key === "0") return true;
    if (typeof key === "symbol" || this.allowed.has(key) || !Number.isNaN(Number(key))) return false;
    return !isProbe(key) || (key === "length" && target instanceof Set);
  }

  /** Gives a state and its parts prototypes that report here. A field that is there is still read at full speed. */
  arm(state: object, parts: readonly Part[]): void {
    listener = this;
    Object.setPrototypeOf(state, OBJECT);
    for (const { value, place } of parts) {
      Object.setPrototypeOf(value, place.kind === "struct" ? OBJECT : place.kind === "set" ? SET : ARRAY);
    }
  }

  /** The same callback, with arguments that report here. */
  armed(callback: Callback): Callback {
    if (!isRule(callback)) return callback;
    const known = this.armedRules.get(callback);
    if (known) return known;
    const rule = { ...callback, args: Object.freeze(Object.setPrototypeOf({ ...callback.args }, OBJECT)) };
    this.armedRules.set(callback, rule);
    this.armedArguments.add(rule.args);
    return rule;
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
    if (found) throw (this.armedArguments.has(found.target) ? noSuchArgument : noSuchField)(callback, found);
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
  if (Array.isArray(target) || target instanceof Set) {
    const [kind, count, type] = Array.isArray(target) ? ["an array", "length", Array] : ["a Set", "size", Set];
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
