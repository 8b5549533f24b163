// The releases that the guard has been tried with. It depends on how they behave inside, so any other is refused.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { GuardError } from "../errors.ts";
import type { CompiledGraph } from "./internals.ts";
import type { Saver } from "./types.ts";

/**
 * The first release that is accepted, and the first that no longer is. As peer ranges, these would keep rmc out of a
 * project that has other releases and only wants the checker.
 */
export const RANGES = {
  "@langchain/langgraph": ["1.7.5", "1.8.0"],
  "@langchain/langgraph-checkpoint-postgres": ["1.1.0", "1.3.0"],
  "@langchain/langgraph-checkpoint-sqlite": ["1.0.4", "1.1.0"],
  langchain: ["1.6.7", "1.7.0"],
} as const;

type Package = keyof typeof RANGES;

const SAVERS: Readonly<Record<string, Package | undefined>> = {
  PostgresSaver: "@langchain/langgraph-checkpoint-postgres",
  SqliteSaver: "@langchain/langgraph-checkpoint-sqlite",
};

const checked = new WeakSet<object>();

/** `pregel` is the prototype of LangGraph's own class. */
export function checkLangGraph(pregel: CompiledGraph | undefined): asserts pregel is CompiledGraph {
  if (pregel && checked.has(pregel)) return;
  const version = pregel && versionOf("@langchain/langgraph", Reflect.get(pregel, "validate"));
  // A bundle has no package.json. There, a release before the range is still known by what it lacks.
  const isOlder = !pregel || !("_ownCheckpointConfig" in pregel && "_resolveCheckpointer" in pregel);
  check("@langchain/langgraph", version, isOlder);
  checked.add(pregel as CompiledGraph);
}

export function checkLangChain(agent: object): void {
  const type = Object.getPrototypeOf(agent);
  if (checked.has(type)) return;
  check("langchain", versionOf("langchain", type.withConfig), false);
  checked.add(type);
}

export function checkSaver(saver: Saver): void {
  for (let type = Object.getPrototypeOf(saver); type; type = Object.getPrototypeOf(type)) {
    const name =
      Object.hasOwn(type, "getTuple") && Object.hasOwn(SAVERS, type.constructor.name) && SAVERS[type.constructor.name];
    if (!name || checked.has(type)) continue;
    // Before 1.1.0, two branches of a thread could give one version to different values, and then shared the first.
    check(name, versionOf(name, type.getTuple), "SQL_STATEMENTS" in saver && !Object.hasOwn(type, "getNextVersion"));
    checked.add(type);
  }
}

/** As with an npm range, no prerelease is within it. */
export function accepts(name: Package, version: string): boolean {
  const [first, end] = RANGES[name];
  const isBefore = (other: string): boolean => version.localeCompare(other, "en", { numeric: true }) < 0;
  return !version.includes("-") && !isBefore(first) && isBefore(end);
}

function check(name: Package, version: string | undefined, isOlder: boolean): void {
  if (version === undefined ? !isOlder : accepts(name, version)) return;
  const [first, end] = RANGES[name];
  throw new GuardError(
    "unsupported",
    `The guard needs ${name} from ${first} to before ${end}, and this is ${version ?? "an older one"}. ` +
      `Run: npm install "${name}@>=${first} <${end}"`,
  );
}

/**
 * The version of the package that `method` was loaded from. A project can have several copies under several names,
 * and none of them exports its version. So the method is made to throw, and its file is read off the stack.
 */
function versionOf(name: Package, method: unknown): string | undefined {
  let stack = "";
  const get = (): never => {
    const trace = new Error();
    Error.captureStackTrace(trace, get);
    stack ||= String(trace.stack);
    throw trace;
  };
  const tripwire = new Proxy({}, { get });
  (async () => (method as (config: object) => unknown).call(tripwire, tripwire))().catch(() => {});
  const [, place] = /^\s*at (?:.*? \()?(.+?):\d+:\d+\)?$/m.exec(stack) ?? [];
  if (place === undefined) return undefined;
  const file = place.startsWith("file:") ? fileURLToPath(place) : place;
  for (let folder = dirname(file); folder !== dirname(folder); folder = dirname(folder)) {
    const manifest = join(folder, "package.json");
    if (!existsSync(manifest)) continue;
    const found = JSON.parse(readFileSync(manifest, "utf8")) as { name?: string; version?: string };
    return found.name === name ? found.version : undefined;
  }
  return undefined;
}

export const otherCopy = (): GuardError =>
  new GuardError(
    "unsupported",
    "A subgraph was built with another copy of @langchain/langgraph than the guarded graph. Make sure that " +
      '"npm ls @langchain/langgraph" shows one version, and that both load it by import or both by require.',
  );
