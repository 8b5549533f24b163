// A misspelt read gives `undefined`, which quietly switches a fault off or makes a condition false. But libraries read
// names that are not there on purpose, to learn what kind of value they have. This tells the two apart.
import { didYouMean, nearest, RmcError } from "../base/errors.ts";
import { show } from "../base/show.ts";
import { userLine } from "./model-error.ts";

/** What promises, JSON, collections, printers and the common tests of equality ask of any object. */
const PROBES = new Set([
  ...["then", "catch", "toJSON", "toJS", "length", "callee", "splice", "hashCode", "equals"],
  ...["inspect", "nodeType", "tagName", "asymmetricMatch", "prototype"],
]);

/** Whether a name is one that code asks of any object, whoever asks. Marks such as `$$typeof` and `@@iterator` are. */
export function isProbe(key: string | symbol): boolean {
  return typeof key === "symbol" || key in Object.prototype || PROBES.has(key) || /^(\$\$|@@|_)/.test(key);
}

/**
 * Whether a read was written by the user, as opposed to by a package, by Node or by rmc. `site` must be made in the
 * proxy's trap itself, so that the second frame of its stack is the reader's. A stack takes microseconds: ask `isProbe`
 * first.
 */
export function isReadByUser(site: Error): boolean {
  return readerOf(site) !== undefined;
}

/** The user's line that made such a read, if it was the user's. */
export function readerOf(site: Error): string | undefined {
  const reader = site.stack?.split("\n").filter((line) => /^\s+at /.test(line))[1];
  return userLine(Object.assign(new Error(), { stack: reader }));
}

/** Says that there is no such name. `kind` is a noun such as "fault". */
function noSuch(kind: string, key: string, known: readonly string[]): string {
  const others = known.length === 0 ? ` No ${kind} is declared.` : ` The ${kind}s are ${show(known)}.`;
  return `There is no ${kind} ${show(key)}.${didYouMean(nearest(key, known)) || others}`;
}

/**
 * A frozen copy in which the user's read of a name that is not `known` throws. The proxy is only its prototype, so that it stays
 * plain data, and a name that is there is read at full speed.
 */
export function strictCopy<T extends object>(
  values: T,
  kind: "fault" | "parameter" | "argument",
  known = Object.keys(values),
): T {
  const missing = new Proxy(Object.prototype, {
    get(target, key, receiver): unknown {
      if (isProbe(key) || known.includes(key as string) || !isReadByUser(new Error()))
        return Reflect.get(target, key, receiver);
      throw new RmcError(`unknown-${kind}`, noSuch(kind, String(key), known));
    },
  });
  return Object.freeze(Object.setPrototypeOf({ ...values }, missing));
}
