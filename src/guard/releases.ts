// The releases of other packages that the guard has been tried with. It depends on how they behave inside, so any other
// is refused.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { unsupported } from "./errors.ts";

/**
 * The first release that is accepted, and the first that no longer is. As peer ranges, these would keep rmc out of a
 * project that has other releases and only wants the checker.
 */
export const RANGES = {
  "@langchain/langgraph": ["1.7.5", "1.8.0"],
  "@langchain/langgraph-checkpoint-postgres": ["1.1.0", "1.3.0"],
  "@langchain/langgraph-checkpoint-sqlite": ["1.0.4", "1.1.0"],
  langchain: ["1.6.7", "1.7.0"],
  pg: ["8.11.0", "9.0.0"],
} as const;

export type Package = keyof typeof RANGES;

/** As with an npm range, no prerelease is within it. */
export function accepts(name: Package, version: string): boolean {
  const [first, end] = RANGES[name];
  const isBefore = (other: string): boolean => version.localeCompare(other, "en", { numeric: true }) < 0;
  return !version.includes("-") && !isBefore(first) && isBefore(end);
}

/** `method` is one of the package's own. A bundle hides its version, and there `isOlder` decides. */
export function checkRelease(name: Package, method: unknown, isOlder = false): void {
  const version = versionOf(name, method);
  if (version === undefined ? !isOlder : accepts(name, version)) return;
  const [first, end] = RANGES[name];
  throw unsupported(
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
