// Where the running copy of rmc is.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import manifest from "../../package.json" with { type: "json" };

interface PackageManifest {
  readonly version: string;
  readonly dependencies: Readonly<Record<string, string>>;
}

/** Finds a package, or one of the `imports` in package.json, as rmc's own code would. */
export const ownRequire = createRequire(import.meta.url);

/** A path within the package. */
export function packagePath(...parts: string[]): string {
  return join(dirname(ownRequire.resolve("rmc/package.json")), ...parts);
}

export function packageManifest(): PackageManifest {
  return manifest;
}

/** The script that a thread or a child process starts with: one of those in workers/. */
export function workerScript(name: "search" | "sweep" | "watchdog" | "reference" | "database" | "solver"): string {
  return ownRequire.resolve(`#workers/${name}`);
}
