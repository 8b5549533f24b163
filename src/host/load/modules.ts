// Imports code into the realm that rmc runs in, whether that is an ES module's, a CommonJS module's or Jest's.
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { didYouMean, nearest } from "../../base/errors.ts";
import type { ModelScript } from "../../model/family.ts";
import { ownRequire } from "../package.ts";
import { mapStacks } from "./stacks.ts";

export type Exports = Record<string, unknown>;

/** Whether this is rmc's CommonJS build. That cannot use `import()`, which Jest forbids. */
export const IS_COMMONJS = import.meta.url.endsWith(".cjs");
/** After a file's URL, asks for its default export as tsc compiles that to CommonJS, and not as Node gives it. */
export const AS_TSC = "#as-tsc";

const started = new Map<string, Promise<Exports>>();

/** Runs a script, once on each thread. */
export function runScript(script: ModelScript, url: string): Promise<Exports> {
  const { name, code } = script;
  if (!started.has(name)) {
    mapStacks(script);
    const run = valueOfScript<(...given: unknown[]) => Promise<Exports>>(code, name);
    started.set(name, run(importNames, createRequire(url), {}));
  }
  return started.get(name) as Promise<Exports>;
}

/** The value of an expression, which stacks show under this name. */
export function valueOfScript<T>(code: string, name: string): T {
  // biome-ignore lint/security/noGlobalEval: `vm` would leave Jest's realm, and `new Function` would move the lines.
  return globalThis.eval(`${code}\n//# sourceURL=${name.replace(/[\s"']/g, encodeURIComponent)}`);
}

/** Imports a URL, a module of Node's, or an entry of the copy of rmc that is running. */
export async function importModule(id: string, asTsc: boolean): Promise<Exports> {
  const path = pathOf(id);
  if (IS_COMMONJS) return asNamespace(ownRequire(path), asTsc);
  const namespace: Exports = await import(id);
  const commonJs = ownRequire.cache[path];
  return commonJs && commonJs.exports === namespace.default ? asNamespace(commonJs.exports, asTsc) : namespace;
}

export function pathOf(id: string): string {
  return id.startsWith("file:") ? fileURLToPath(id) : id;
}

async function importNames(given: string | URL, names: readonly string[]): Promise<Exports> {
  const [id, ...marks] = String(given).split(AS_TSC);
  const namespace = await importModule(id, marks.length > 0);
  const missing = names.find((name) => !(name in namespace));
  if (missing === undefined) return namespace;
  const guess = didYouMean(nearest(missing, Object.keys(namespace)));
  throw new SyntaxError(`${pathOf(id)} has no export named "${missing}".${guess}`);
}

/** Node finds only the exports that it can read in a CommonJS module's text. This has them all. */
export function asNamespace(exports: Exports, asTsc: boolean): Exports {
  const namespace: Exports = Object.create(Object(exports));
  const offer = (name: string, get: () => unknown): unknown =>
    Object.defineProperty(namespace, name, { get, enumerable: true, configurable: true });
  for (const name of Object.keys(Object(exports))) offer(name, () => exports[name]);
  const hasOwnDefault = asTsc && exports?.__esModule && "default" in exports;
  if (!hasOwnDefault) offer("default", () => exports);
  return namespace;
}
